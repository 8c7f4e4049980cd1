"""Format 1's mail is packed a batch at a time, and reads the same before, meanwhile and after."""

import lzma
import shutil

import pytest

from destination_warehouse import Warehouse
from destination_warehouse.core.errors import DiskFull
from destination_warehouse.landing import packing
from destination_warehouse.tables import updating
from destination_warehouse.tables.parsing import readings
from integration_tests.formats.freeze import FOLDER
from integration_tests.warehouses import load_records

MAIL = """
    select copies.gmail_message_id, copies._account, copies.raw_record, body_text, body_html
    from gmail_messages_by_account as copies join gmail_messages using (message_id) order by all
"""


@pytest.fixture
def warehouse(tmp_path):
    path = tmp_path / "gmail.duckdb"
    path.write_bytes(lzma.decompress((FOLDER / "format-1.xz").read_bytes()))
    return Warehouse(path)


def unpacked(warehouse):
    return len(warehouse.sql("select record_id from _store.unpacked_records"))


def test_it_goes_on_after_a_stop_and_ends_in_a_smaller_file(warehouse, monkeypatch):
    before, count, size = warehouse.sql(MAIL), unpacked(warehouse), warehouse.path.stat().st_size
    read_records, batches = readings.read_records, []

    def stopping_at_the_second_batch(copies):
        batches.append(len(copies))
        if len(batches) == 2:
            raise KeyboardInterrupt
        return read_records(copies)

    monkeypatch.setattr(updating, "_MOST_COPIES", count - 3)
    monkeypatch.setattr(readings, "_GROUP_BYTES", 2**30)
    monkeypatch.setattr(readings, "read_records", stopping_at_the_second_batch)
    with pytest.raises(KeyboardInterrupt):
        load_records(warehouse.path, [])
    assert unpacked(warehouse) == 3
    assert warehouse.sql(MAIL) == before

    load_records(warehouse.path, [])
    assert batches == [count - 3, 3, 3]
    assert unpacked(warehouse) == 0
    assert warehouse.sql(MAIL) == before
    assert warehouse.path.stat().st_size < size


def test_it_does_not_begin_without_room(warehouse, monkeypatch):
    before, count = warehouse.sql(MAIL), unpacked(warehouse)
    usage = shutil.disk_usage(warehouse.path)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(DiskFull, match="of free space"):
        load_records(warehouse.path, [])
    assert (warehouse.sql(MAIL), unpacked(warehouse)) == (before, count)


def test_a_record_that_would_not_come_back_exactly_stays_as_it_was(warehouse, monkeypatch):
    before = warehouse.sql(MAIL)
    monkeypatch.setattr(packing, "_template", lambda *_: b"Lanother text")
    with pytest.raises(Exception, match="left as it was"):
        load_records(warehouse.path, [])
    assert warehouse.sql(MAIL) == before
