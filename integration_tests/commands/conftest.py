import json
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from integration_tests.fake_gmail import FakeMailbox, compose


@pytest.fixture
def make_mailbox():
    """A mailbox with mails "Mail 0" and so on, one a day, each in its own thread."""

    def make(address="ada@example.com", count=6):
        box = FakeMailbox(address)
        for number in range(count):
            date = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number)
            box.deliver(compose(f"Mail {number}", f"Reading {number} for {address}.", date=date, to=address))
        return box

    return make


@pytest.fixture
def box(make_mailbox):
    return make_mailbox()


@pytest.fixture
def save(tmp_path):
    def write(content, name="source.json"):
        (tmp_path / name).write_text(json.dumps(content), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def held(tmp_path):
    """A mailbox's copies and their labels, as any DuckDB client sees them."""

    def read(mailbox="ada@example.com"):
        with duckdb.connect(tmp_path / "gmail.duckdb", read_only=True) as con:
            query = "select gmail_message_id, label_ids from gmail_messages_by_account where _account = ?"
            return {id: set(labels) for id, labels in con.execute(query, [mailbox]).fetchall()}

    return read
