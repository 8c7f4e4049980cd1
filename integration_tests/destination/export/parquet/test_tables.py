"""Every table, made from the sample mailboxes, as each kind of reader sees it."""

import os
import shutil
import subprocess
from pathlib import Path

import duckdb
import orjson
import pandas
import polars
import pytest

from destination_warehouse import Warehouse
from destination_warehouse.demo.sample import SampleGmail
from destination_warehouse.demo.sample.methods import message_resource
from destination_warehouse.export.parquet import changes, shares
from destination_warehouse.export.reading import slices
from destination_warehouse.pipeline.stages import layout, open_database, public_tables
from destination_warehouse.store import frugal
from integration_tests.destination.export.parquet.checks import (
    assert_export_is_current,
    export,
    in_month,
    stamps,
)
from integration_tests.warehouses import load_records, mail, padded, relabel, tombstone

DBT_EXAMPLE = Path(__file__).parents[4] / "examples" / "dbt"
SETTINGS = {"embed": True, "internal_domains": ["example.com"], "parquet_layout": "monthly"}


def sample_records():
    with SampleGmail() as gmail:
        for mailbox in gmail.mailboxes.values():
            for copy in mailbox.copies.values():
                resource = orjson.loads(orjson.dumps(message_resource(copy, "full")))
                yield {**resource, "mailbox": mailbox.address, "_version": padded(1)}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    undated = {**mail("undated", date=None), "internalDate": None}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slices, "SLICE_BYTES", 400_000)
        patch.setattr(shares, "PARTICIPANTS_IN_A_SHARE", 100)
        records = [*sample_records(), undated, mail("old", date=in_month(1))]
        load_records(folder / "mail.duckdb", records, parquet_path=str(folder / "parquet"), **SETTINGS)
    return folder


def test_every_table_equals_the_warehouse_though_it_is_read_in_slices_or_shares(sample):
    assert_export_is_current(sample / "mail.duckdb", sample / "parquet")
    months = {path.name for path in (sample / "parquet" / "gmail_messages").iterdir()}
    assert {"month=2026-01", "month=2026-03", "month=unknown"} < months


def test_the_shares_of_a_grouped_table_split_its_rows_and_keep_its_digests(sample, monkeypatch):
    grouped = [table for table in public_tables() if table.grouped_by]
    with open_database(sample / "mail.duckdb").read() as con:
        whole = [changes.partitions(con, layout(), table) for table in grouped]
        monkeypatch.setattr(shares, "PARTICIPANTS_IN_A_SHARE", 100)
        assert whole and [changes.partitions(con, layout(), table) for table in grouped] == whole
        for table in grouped:
            sizes = [len(con.sql(f"from {source}")) for source in shares.sources_of(con, table)]
            assert max(sizes) < sum(sizes) == len(con.sql(f"from {table.name}"))


def test_an_export_that_outgrows_its_memory_limit_takes_more(sample, tmp_path, monkeypatch):
    shutil.copy(sample / "mail.duckdb", tmp_path)
    monkeypatch.setattr(frugal, "FIRST_LIMIT_MB", 12)
    tried = []
    monkeypatch.setattr(frugal.machine, "memory_bytes", lambda: tried.append(1) or 10**10)
    Warehouse(tmp_path / "mail.duckdb").export(tmp_path / "parquet")
    assert tried
    assert_export_is_current(tmp_path / "mail.duckdb", tmp_path / "parquet")


def test_only_the_tables_that_are_read_in_slices_touch_bodies():
    bodies = {"_store.copy_bodies", "_store.landed_copies", "_store.vectors"}
    wide = {table.name for table in public_tables() if bodies & layout().inputs_of(table).tables}
    assert wide == layout().views_by_copy


def test_duckdb_pandas_and_polars_read_each_table_with_one_line(sample):
    each = " union all ".join(f"select '{t.name}', count(*) from {t.name}" for t in public_tables())
    counts = dict(zip(*Warehouse(sample / "mail.duckdb").sql(each).to_pydict().values(), strict=True))
    assert 0 in counts.values(), "an empty table is among them"
    for table, count in counts.items():
        folder = sample / "parquet" / table
        assert len(duckdb.sql(f"from '{folder}/**/*.parquet'").df()) == count
        assert len(pandas.read_parquet(folder)) == count
        assert len(polars.read_parquet(folder)) == count


def test_a_filter_on_month_gives_that_month(sample):
    files = sample / "parquet" / "gmail_messages"
    found = duckdb.sql(f"select message_id from '{files}/**/*.parquet' where month = '2026-01'").fetchall()
    assert found == [("<old@example.org>",)]


def test_a_sync_with_nothing_new_queries_no_table_and_touches_no_file(sample, monkeypatch):
    before = stamps(sample / "parquet")
    monkeypatch.setattr(changes, "partitions", None)
    load_records(sample / "mail.duckdb", [], parquet_path=str(sample / "parquet"), **SETTINGS)
    assert stamps(sample / "parquet") == before


def test_changes_reach_every_table_and_rewrite_only_their_months(sample, tmp_path):
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True)
    path, folder = tmp_path / "mail.duckdb", tmp_path / "parquet"
    before = stamps(folder)
    news = [mail("new", date=in_month(2)), tombstone("undated", 2), relabel("old", ["STARRED"], 2)]
    load_records(path, news, **SETTINGS)
    export(path, folder)

    assert_export_is_current(path, folder)
    written = {name for name, stamp in stamps(folder).items() if before.get(name) != stamp}
    assert {name.split("/")[1] for name in written if "month=" in name} == {"month=2026-01", "month=2026-02"}
    assert not (folder / "gmail_messages" / "month=unknown").exists()


@pytest.mark.skipif(not shutil.which("dbt"), reason="needs dbt-duckdb")
def test_the_dbt_example_joins_the_export_to_a_crm_sheet(sample, tmp_path):
    project = shutil.copytree(DBT_EXAMPLE, tmp_path / "dbt")
    environment = os.environ | {"MAIL_PARQUET": str(sample / "parquet")}
    result = subprocess.run(
        ["dbt", "build"], cwd=project, env=environment, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stdout

    with duckdb.connect(project / "crm.duckdb", read_only=True) as con:
        sent = dict(con.sql("select address, count_messages_from from contact_activity").fetchall())
    senders = Warehouse(sample / "mail.duckdb").sql("select sender_email from gmail_messages")[0].to_pylist()
    assert len(sent) == 6
    assert sent == {address: senders.count(address) for address in sent}
    assert sent["elise@hotel-du-parc.example.org"] > 0, "the sheet spells it with capitals"
    assert sent["tomas@corner-deli.example.org"] == 0
