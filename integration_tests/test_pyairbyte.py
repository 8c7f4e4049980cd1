"""Both connectors under PyAirbyte, as installed programs, and the example notebook."""

import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from integration_tests.destination.protocol import copy_ids, rows
from integration_tests.fake_gmail import FakeMailbox, compose

ab = pytest.importorskip("airbyte", reason="needs PyAirbyte, from the notebook extra")

NOTEBOOK = Path(__file__).parents[1] / "examples" / "gmail_to_duckdb.ipynb"
STREAMS = ["labels", "messages_details", "message_labels", "message_inventory"]


def program(name):
    return shutil.which(name, path=sysconfig.get_path("scripts"))


@pytest.fixture
def box():
    mails = [compose(f"Note {number}", f"Größe {number}") for number in range(3)]
    return FakeMailbox.from_messages("ada@example.com", mails)


@pytest.fixture
def gmail(box, serve_gmail):
    return serve_gmail(box)


@pytest.fixture
def source(gmail, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = gmail.oauth_config(quota_units_per_minute=10**9)
    return ab.get_source(
        "source-gmail", local_executable=program("source-gmail"), config=config, streams=STREAMS
    )


@pytest.fixture
def cache(tmp_path):
    return ab.DuckDBCache(db_path=tmp_path / "cache.duckdb", cache_dir=tmp_path / "cache")


def change(box, gmail):
    """Deletes one mail, stars one and adds one. Returns their ids."""
    deleted, starred, _ = box.copies
    box.delete(deleted)
    box.relabel(starred, add=["STARRED"])
    gmail.meter.reset()
    return deleted, starred, box.deliver(compose("New"))


def test_the_source_reads_into_a_cache_and_then_reads_only_changes(source, cache, box, gmail):
    assert sorted(source.read(cache)["messages_details"].to_pandas()["id"]) == sorted(box.copies)
    deleted, starred, new = change(box, gmail)
    result = source.read(cache)

    assert gmail.meter.gets == 1
    copies = result["messages_details"].to_pandas().set_index("id")
    assert list(copies.index[copies["_ab_cdc_deleted_at"].notna()]) == [deleted]
    assert "headers" in copies["payload"][new]
    assert "STARRED" in result["message_labels"].to_pandas().set_index("message_id")["labelids"][starred]


@pytest.mark.parametrize("through_cache", [False, True], ids=["directly", "through the cache"])
def test_the_destination_follows_the_mailbox(source, cache, box, gmail, tmp_path, through_cache):
    path = tmp_path / "mail.duckdb"
    destination = ab.get_destination(
        "destination-warehouse",
        local_executable=program("destination-warehouse"),
        config={"path": str(path), "embed": False},
    )
    options = {"cache": cache} if through_cache else {"cache": False, "state_cache": cache}
    destination.write(source, **options)
    assert copy_ids(path) == sorted(box.copies)
    _, starred, _ = change(box, gmail)
    destination.write(source, **options)

    assert gmail.meter.gets == 1
    assert copy_ids(path) == sorted(box.copies)
    starred_mail = "select gmail_message_id from gmail_messages_by_account where 'STARRED' in label_ids"
    assert rows(path, starred_mail) == [(starred,)]
    assert ("Größe 1",) in rows(path, "select trim(body_text, chr(10) || chr(13)) from gmail_messages")


@pytest.mark.skipif(os.name != "posix", reason="starts a script by its first line")
def test_the_source_feeds_a_destination_that_knows_nothing_of_gmail(source, cache, box, gmail, tmp_path):
    script = tmp_path / "destination-keyed"
    code = Path(__file__).with_name("keyed_destination.py").read_text(encoding="utf-8")
    script.write_text(f"#!{sys.executable}\n{code}", encoding="utf-8")
    script.chmod(0o700)
    store = tmp_path / "rows.json"
    destination = ab.get_destination(
        "destination-keyed", local_executable=script, config={"path": str(store)}
    )
    destination.write(source, cache=False, state_cache=cache)
    deleted, _, _ = change(box, gmail)
    destination.write(source, cache=False, state_cache=cache)

    assert gmail.meter.gets == 1
    copies = json.loads(store.read_bytes())["messages_details"].values()
    assert sorted(copy["id"] for copy in copies if "payload" in copy) == sorted(box.copies)
    assert [copy["id"] for copy in copies if copy.get("_ab_cdc_deleted_at")] == [deleted]


def test_the_notebook_runs_from_top_to_bottom(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    nbformat.write(notebook, tmp_path / "executed.ipynb")

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    (first_read, first_held), (second_read, second_held) = (
        map(int, counts) for counts in re.findall(r"(\d+) records read; the warehouse holds (\d+)", printed)
    )
    assert second_held == first_held + 1 and second_read < first_read
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert "roesttechnik" in outputs[-1]["data"]["text/html"], "the search finds the repair of the roaster"
