"""A large load is parsed in other processes. Nothing but its speed may show that."""

import psutil
import pytest

from destination_warehouse import Warehouse
from destination_warehouse.tables.parsing import readings
from integration_tests.destination.protocol import every_table
from integration_tests.warehouses import load_records, mail

RECORDS = [
    *(
        mail(f"m{number}", f"Grüße {number}", attachments=[("a.pdf", "application/pdf", 9)])
        for number in range(12)
    ),
    mail("m7", "Written again", version=2),
]


def parsers():
    children = psutil.Process().children()
    return [
        child for child in children if child.status() != "zombie" and "parsing.worker" in str(child.cmdline())
    ]


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """The tables of a load that is parsed in this process. In later loads, each record fills a group."""
    load_records(tmp_path / "small.duckdb", RECORDS)
    monkeypatch.setattr(readings, "_GROUP_BYTES", 1)
    return every_table(tmp_path / "small.duckdb")


def test_other_processes_give_the_same_tables_and_end_with_the_load(path, expected, monkeypatch):
    # Only what is parsed in this process goes through this name.
    monkeypatch.setattr("destination_warehouse.tables.parsing.pool.read_records", None)
    load_records(path, RECORDS)
    assert every_table(path) == expected
    assert parsers() == []


def test_a_rebuild_is_parsed_in_them_too(tmp_path, expected, monkeypatch):
    read_here, read_records = [], readings.read_records
    monkeypatch.setattr(readings, "read_records", lambda group: read_here.append(1) or read_records(group))
    monkeypatch.setattr("destination_warehouse.tables.parsing.pool.read_records", None)
    Warehouse(tmp_path / "small.duckdb").rebuild()
    assert len(read_here) < len(RECORDS) / 2
    assert every_table(tmp_path / "small.duckdb") == expected
    assert parsers() == []


def test_a_parser_that_dies_costs_no_mail(path, expected, monkeypatch):
    killed, add = [], readings.Readings.add

    def add_and_kill(self, key, unread):
        add(self, key, unread)
        if key[1] == "m8":
            self.finished()
            killed.extend(parsers())
            for parser in killed:
                parser.kill()

    monkeypatch.setattr(readings.Readings, "add", add_and_kill)
    load_records(path, RECORDS)
    assert killed and every_table(path) == expected
