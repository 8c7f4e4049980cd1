import os
import shutil

import duckdb
import pytest

from destination_warehouse.store import frugal, paths
from destination_warehouse.store.database import Database

# A list cannot be spilled to disk, and this one takes 16 MB at the least.
LONG_LIST = "select len(list(n)) from range(2000000) as numbers(n)"
LIMITS = "select current_setting('memory_limit'), current_setting('threads')"


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(frugal, "FIRST_LIMIT_MB", 8)


def test_a_query_that_cannot_spill_gets_more_memory_and_the_connection_is_left_as_it_was():
    with duckdb.connect() as con:
        before = con.sql(LIMITS).fetchall()
        assert frugal.fetch_frugally(con, LONG_LIST)[0].to_pylist() == [2_000_000]
        assert con.sql(LIMITS).fetchall() == before
        assert con.sql(LONG_LIST.replace("2000000", "20000000")).fetchall() == [(20_000_000,)]


def test_where_nothing_can_be_written_a_query_gets_more_memory_instead_of_spilling(path, monkeypatch):
    # Permissions do not bind root, so a file stands where the folder would be made.
    shutil.rmtree(paths.lock_dir(path))
    paths.lock_dir(path).touch()
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    monkeypatch.setattr(frugal, "FIRST_LIMIT_MB", 160)
    with Database(path).read() as con:
        distinct = "select count(*) from (select distinct hash(n) from range(3000000) as numbers(n))"
        assert frugal.fetch_frugally(con, distinct)[0].to_pylist() == [3_000_000]


def test_no_more_is_taken_than_the_machine_has(monkeypatch):
    monkeypatch.setattr(frugal.machine, "memory_bytes", lambda: 10**7)
    with duckdb.connect() as con, pytest.raises(duckdb.OutOfMemoryException):
        frugal.fetch_frugally(con, LONG_LIST)


def test_dropping_the_cache_leaves_a_transaction_its_rows_and_its_room(tmp_path, monkeypatch):
    monkeypatch.setattr(frugal, "_KEPT_CACHE_MB", 2)
    cached = "select memory_usage_bytes from duckdb_memory() where tag = 'BASE_TABLE'"
    with duckdb.connect(tmp_path / "numbers.duckdb") as con:
        con.execute("create table numbers as select hash(n) as n from range(1000000) as each(n); checkpoint")
        con.execute("begin; insert into numbers values (7); select max(n % 9) from numbers").fetchall()
        assert con.sql(cached).fetchall() > [(6 * 10**6,)]
        frugal.drop_cache(con)
        assert con.sql(cached).fetchall() < [(3 * 10**6,)]
        assert con.sql(LONG_LIST).fetchall() == [(2_000_000,)]
        assert con.execute("commit; select count(*) from numbers").fetchall() == [(1_000_001,)]
