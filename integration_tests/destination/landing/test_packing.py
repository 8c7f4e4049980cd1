"""A stored record and its bodies come back to the byte, in plain DuckDB, whatever a source put in them."""

import base64
import random

import duckdb
import orjson
import pytest

from destination_warehouse.landing.copy_state import CopyState
from destination_warehouse.landing.packed_copies import drop_copies, store_copies
from destination_warehouse.landing.packing import Bodies, pack, unpack
from destination_warehouse.pipeline.stages import open_database
from destination_warehouse.store.database import Database
from destination_warehouse.store.sql import ROW_GROUP_SIZE
from integration_tests.destination.tables.checks import violations
from integration_tests.warehouses import load_records, mail, tombstone

PIECES = [
    "a",
    "Dear all",
    "\n",
    "\r\n",
    "\r",
    " ",
    "é",
    "e\u0301",
    "語",
    "👩‍👧",
    "\ufeff",
    "C",
    "???>>>",
    '"',
    "\\",
]
RARE_PIECES = ["\0", "\x01", "\x02", "\x03", '"data":"QQ=="']


def encoded(content):
    return base64.urlsafe_b64encode(content).decode()


def record_of(*values):
    return orjson.dumps({"payload": {"parts": [{"body": {"data": value}} for value in values]}})


def any_text(chance):
    pieces = PIECES + RARE_PIECES if chance.random() < 0.2 else PIECES
    return "".join(chance.choices(pieces, k=chance.randrange(8)))


def any_data(chance, bodies):
    body = chance.choice([bodies.body_text, bodies.body_html or "", any_text(chance)])
    text = chance.choice([body, any_text(chance) + body + any_text(chance)])
    content = chance.choice([text, text.replace("\n", "\r\n")]).encode()
    data = encoded(content)
    odd = [data.rstrip("="), f"{data}==", data[:-3], data.replace("-", "+"), f"{data}\n{data}", "QR==", 7]
    return chance.choice([data] * 8 + odd + [encoded(content[1:]), encoded(content + b"\xff")])


def any_copy(chance):
    text = any_text(chance)
    new_text = chance.choice([text, text[2:-1], any_text(chance)])
    bodies = Bodies(text, chance.choice([None, any_text(chance)]), new_text, chance.choice([None, text]))
    return record_of(*(any_data(chance, bodies) for _ in range(chance.randrange(4)))), bodies


def state(number):
    return CopyState("me@example.com", str(number), record_id=number, content_id=number)


@pytest.fixture
def db(tmp_path):
    return Database(tmp_path / "mail.duckdb")


def plain_rows(db, query):
    with duckdb.connect(db.path, read_only=True, config={"autoload_known_extensions": False}) as con:
        return con.sql(query).fetchall()


def test_any_record_and_any_bodies_come_back_as_they_were(db):
    chance = random.Random(1)
    copies = {number: any_copy(chance) for number in range(1, 5000)}
    with db.write() as con:
        store_copies(con, [(state(number), pack(*copy)) for number, copy in copies.items()])

    records = plain_rows(db, "select record_id, record from _store.landed_copies where record_id > 0")
    bodies = plain_rows(db, "from _store.copy_bodies where content_id > 0")
    assert dict(records) == {number: record.decode() for number, (record, _) in copies.items()}
    assert {row[0]: row[1:] for row in bodies} == {number: copy[1] for number, copy in copies.items()}
    assert all(unpack(pack(*copy)) == unpack(pack(copy[0])) == copy[0] for copy in copies.values())


def test_a_body_is_stored_once():
    text, html = "Hello, ünd\nwelcome.\n> Earlier", "<p>Hello,\nwelcome.</p>\n"
    parts = (encoded(body.replace("\n", "\r\n").encode()) for body in (f"{text}\n", html))
    packed = pack(record_of(*parts), Bodies(text, html, "ünd\nwelcome.", None))
    assert (packed.texts, packed.body_html) == (text.encode(), html.encode())
    assert len(packed.shell) < len(record_of("", "")) + 16


def test_large_mail_is_spread_over_row_groups_and_leaves_no_padding_behind(db):
    html = "<p>A long newsletter.</p>" * 8000
    packed = pack(record_of(encoded(html.encode())), Bodies("", html, "", None))
    states = [state(number) for number in range(1, 201)]
    with db.write() as con:
        store_copies(con, [(each, packed) for each in states])
    sizes = f"select sum(strlen(body_html)) from _store.packed_copies group by rowid // {ROW_GROUP_SIZE}"
    assert max(plain_rows(db, sizes)) < (17 * 2**20,)

    with db.write() as con:
        drop_copies(con, states)
    assert plain_rows(db, "select count(*) from _store.packed_copies") == [(0,)]


def test_a_mail_to_thousands_counts_once_and_leaves_nothing_when_purged(tmp_path):
    path, to = tmp_path / "mail.duckdb", ", ".join(f"member{number}@example.org" for number in range(500))
    warehouse = load_records(path, [mail("circular", "Notice", to=to), mail("other", "Lunch")])
    assert len(warehouse.sql("from gmail_messages")) == 2
    assert len(warehouse.sql("from gmail_message_participants where email like 'member%'")) == 500
    with open_database(path).read() as con:
        assert violations(con) == []

    load_records(path, [tombstone("circular", 2)], deleted_mail="purge")
    assert warehouse.sql("select subject from _store.copy_facts").to_pylist() == [{"subject": "Lunch"}]
