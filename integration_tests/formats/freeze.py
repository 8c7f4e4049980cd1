"""Freezes a warehouse of the sample in the current format, with a record of what it holds.

    python -m integration_tests.formats.freeze

Run it once, when a format is released, and on the newest DuckDB: the tests then also change it with the
oldest. Files of released formats never change.
"""

import json
import lzma
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from destination_warehouse import Warehouse
from destination_warehouse.demo.sample import SampleGmail
from destination_warehouse.demo.sample.gmail import ADDRESSES
from destination_warehouse.landing.sync_states import saved_states
from destination_warehouse.pipeline.stages import open_database, public_tables
from destination_warehouse.store.schema import FORMAT_VERSION
from integration_tests.warehouses import load_records, tombstone

FOLDER = Path(__file__).parent
# What only Gmail or the user could give again, and the ids that other programs keep.
HELD = {
    "copies": "select _account, gmail_message_id, message_id, label_ids from gmail_messages_by_account",
    "messages": "select message_id, thread_id, subject, md5(body_text) from gmail_messages",
    "ids": "select id, gmail_id from classified_emails",
    "examples": "select gmail_id, category from classified_emails where method = 'example'",
}


def held(warehouse):
    """Rows as text, one to a line in the record."""
    return {
        name: sorted(" | ".join(map(str, row.values())) for row in warehouse.sql(query).to_pylist())
        for name, query in HELD.items()
    }


def columns(warehouse, table):
    described = warehouse.sql(f"describe {table}").to_pylist()
    return [f"{column['column_name']} {column['column_type']}" for column in described]


def fill(warehouse):
    """The sample with vectors, categories, one example, and one copy that was deleted in Gmail."""
    settings = {"internal_domains": ["example.com"]}
    with SampleGmail() as gmail, patch.dict(os.environ, gmail.env):
        warehouse.sync(gmail.source_config(), destination_config=settings)
        mailbox = gmail.mailboxes[ADDRESSES[0]]
        deletion = tombstone(max(mailbox.copies), mailbox.history_id + 1, mailbox.address)
    load_records(warehouse.path, [deletion], embed=True, **settings)
    sheet = warehouse.path.with_name("examples.csv")
    sheet.write_text("message_id,category\nroaster-1@example.com,equipment\n", encoding="utf-8")
    warehouse.classify(examples=sheet)


def main():
    frozen = FOLDER / f"format-{FORMAT_VERSION}.xz"
    if frozen.exists():
        raise SystemExit(f"{frozen.name} exists. A changed format needs a new number and a migration.")
    with TemporaryDirectory() as folder:
        db = open_database(Path(folder) / "mail.duckdb")
        warehouse = Warehouse(db.path)
        fill(warehouse)
        state = {each["stream"]["stream_descriptor"]["name"]: each for each in saved_states(db)}
        record = {
            "held": held(warehouse),
            "columns": {table.name: columns(warehouse, table.name) for table in public_tables()},
            "cursors": {
                mailbox: entry["cursor"]
                for mailbox, entry in state["messages_details"]["stream"]["stream_state"]["mailboxes"].items()
            },
        }
        frozen.write_bytes(lzma.compress(db.path.read_bytes()))
    text = json.dumps(record, indent=1, ensure_ascii=False)
    frozen.with_suffix(".json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
