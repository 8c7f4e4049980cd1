"""A warehouse that is moved, replaced, damaged or restored. Each case is named, and loses nothing."""

import os
import shutil
from threading import Event

import duckdb
import pytest

from destination_warehouse import Warehouse
from destination_warehouse.connector.loader import load
from destination_warehouse.core.config import parse_config
from destination_warehouse.core.errors import (
    DiskFull,
    OutOfMemory,
    WarehouseDamaged,
    WarehouseError,
    WarehouseReplaced,
)
from destination_warehouse.core.progress import QuietProgress
from destination_warehouse.search.index import keyword_writer
from destination_warehouse.search.index.folders import IndexHome
from destination_warehouse.store import paths
from destination_warehouse.store.access import locks
from destination_warehouse.store.database import Database
from destination_warehouse.store.files import FileStore
from destination_warehouse.store.settings import put_setting
from integration_tests.destination.protocol import copy_ids, own_state
from integration_tests.warehouses import load_records, mail, record_message

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names and limits")


def found(path, query):
    return sorted(hit.message_id[1] for hit in Warehouse(path).search_emails(query, mode="keyword"))


def leave_a_log(path):
    """As a run does that is killed after a commit."""
    with Database(path).write() as con:
        con.execute("pragma disable_checkpoint_on_shutdown")
        put_setting(con, "note", "only in the log")
    return paths.wal_path(path)


@pytest.mark.parametrize(
    "mishap",
    [
        pytest.param(lambda path, _: path.parent.rename(path.parent.with_name("moved")), marks=posix_only),
        lambda path, _: path.unlink(),
        lambda path, backup: shutil.copyfile(backup, path),
    ],
    ids=["folder renamed", "file deleted", "backup put back"],
)
def test_a_run_stops_when_its_file_is_no_longer_there(path, tmp_path, mishap):
    backup = shutil.copy(path, tmp_path / "backup")
    is_acknowledged = Event()

    def source():
        yield from (record_message(mail("b")), own_state("messages_details"))
        assert is_acknowledged.wait(60)
        yield from (record_message(mail("c")), own_state("messages_details"))

    run = load(parse_config({"path": str(path), "embed": False}), {"streams": []}, source())
    next(run)
    with locks.turn(path):
        mishap(path, backup)
    is_acknowledged.set()

    with pytest.raises(WarehouseReplaced, match="moved, deleted or replaced"):
        next(run)
    assert not path.exists() or copy_ids(path) == ["a"]


def test_an_attachment_does_not_make_a_renamed_folder_again(path):
    files = FileStore(path)
    path.parent.rename(path.parent.with_name("moved"))
    with pytest.raises(WarehouseReplaced):
        files.put(b"A lease.")
    assert not path.parent.exists()


@posix_only
def test_a_commit_to_a_file_that_was_replaced_under_it_is_not_reported_as_done(path, tmp_path):
    backup = shutil.copy(path, tmp_path / "backup")
    with pytest.raises(WarehouseReplaced), Database(path).write() as con:
        put_setting(con, "note", "lost")
        backup.replace(path)
    assert copy_ids(path) == ["a"] and not paths.wal_path(path).exists()


@pytest.mark.parametrize("start", [0, 4096, 3 * 4096], ids=["first header", "other headers", "blocks"])
def test_a_corrupt_file_is_called_that_and_left_as_it_is(path, start):
    damaged = path.read_bytes()[:start].ljust(path.stat().st_size, b"\x5a")
    path.write_bytes(damaged)
    with pytest.raises(WarehouseDamaged, match="restore a backup"):
        Warehouse(path).sql("from gmail_messages")
    with pytest.raises(WarehouseDamaged):
        load_records(path, [mail("b")])
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("is_restored", [True, False], ids=["backup restored", "file deleted"])
def test_the_log_of_another_file_is_named_and_never_deleted(path, tmp_path, is_restored):
    backup = shutil.copy(path, tmp_path / "backup")
    load_records(path, [mail("b")])
    log = leave_a_log(path)
    logged = log.read_bytes()
    shutil.copyfile(backup, path) if is_restored else path.unlink()

    with pytest.raises(WarehouseDamaged, match=r"duckdb\.wal does not fit.*move it"):
        load_records(path, [mail("c")])
    assert log.read_bytes() == logged

    log.rename(tmp_path / "kept.wal")
    load_records(path, [mail("c")])
    assert found(path, "hello") == (["a", "c"] if is_restored else ["c"])


@posix_only
def test_a_disk_that_fills_while_indexing_is_named(path):
    import resource

    shutil.rmtree(paths.side_dir(path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    to_document = keyword_writer.Checkpoint.to_document

    def fill_disk(checkpoint):
        # No test may fill a real disk. Past this limit, a write fails in the same place.
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
        return to_document(checkpoint)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(DiskFull, match="Free some space"):
        patch.setattr(keyword_writer.Checkpoint, "to_document", fill_disk)
        try:
            found(path, "hello")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert found(path, "hello") == ["a"]


@posix_only
def test_an_index_folder_that_is_deleted_while_it_is_written_is_named(path, monkeypatch):
    class Deleting(QuietProgress):
        def update(self, *_):
            shutil.rmtree(paths.side_dir(path), ignore_errors=True)

    load_records(path, [mail("b")])
    shutil.rmtree(paths.side_dir(path))
    monkeypatch.setattr(keyword_writer, "_PAGE_MESSAGES", 1)
    with pytest.raises(WarehouseError, match="was deleted while it was in use"):
        keyword_writer.update_keyword_index(Database(path), Deleting())
    assert found(path, "hello") == ["a", "b"]


def test_it_is_named_too_where_the_error_does_not_name_the_folder(path):
    with (
        pytest.raises(WarehouseError, match="was deleted while it was in use"),
        IndexHome(path, "keywords").updating(Database(path)) as update,
    ):
        shutil.rmtree(update.start_afresh())
        raise ValueError("Failed to open file for write: 7839da12.fieldnorm")


def test_running_out_of_memory_is_named(path):
    tight = {"memory_limit": "10MB", "temp_directory": ""}
    with pytest.raises(OutOfMemory, match="not enough memory"), Database(path).read(tight) as con:
        con.sql("select list(range) from range(50_000_000)").fetchall()
    with pytest.raises(OutOfMemory), Database(path).writer():
        bytearray(1 << 62)


def test_mail_that_a_failed_query_quotes_is_not_taken_for_a_diagnosis(path):
    with pytest.raises(duckdb.ConversionException), Database(path).read() as con:
        con.sql("select 'IO Error: corrupt, no space left, out of memory'::int").fetchall()


@posix_only
@pytest.mark.parametrize("name", ["why?.duckdb", "a\\b/c\\d.duckdb", "why?/mail.duckdb"])
def test_a_name_that_duckdb_misreads_works_or_is_refused_before_anything_is_made(tmp_path, name):
    path = tmp_path / name
    if "?/" in name or ("\\" in name and not duckdb.__version__.startswith("1.4.")):
        with pytest.raises(WarehouseError, match=r"a \? in its name|a backslash"):
            load_records(path, [mail("a")])
        assert list(tmp_path.iterdir()) == []
    else:
        load_records(path, [mail("a")])
        assert leave_a_log(path).exists()
        assert found(path, "hello") == ["a"]
