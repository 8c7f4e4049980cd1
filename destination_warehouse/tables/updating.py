"""Carries changes of landed copies into the tables, and reads stored copies again."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import duckdb
from duckdb import DuckDBPyConnection

from destination_warehouse.core.config import DeletedMail
from destination_warehouse.core.errors import WarehouseError
from destination_warehouse.core.machine import release_free_memory
from destination_warehouse.landing.copies import CopyChange, held_copies, merge_claims, save_changes
from destination_warehouse.landing.copy_state import CopyKey
from destination_warehouse.landing.removal.erasure import note_purge
from destination_warehouse.store.settings import get_setting
from destination_warehouse.store.sql import ROW_GROUP_SIZE, fetch_rows, ids_filter
from destination_warehouse.store.stage import Run
from destination_warehouse.tables.contents import save_readings
from destination_warehouse.tables.parsing.pool import ParserPool
from destination_warehouse.tables.parsing.readings import Readings
from destination_warehouse.tables.reading import RawCopy, Reading
from destination_warehouse.tables.remodel import remodel
from destination_warehouse.tables.weights import weight_of

_TASK = "Modelling"
_MOST_COPIES = ROW_GROUP_SIZE
_MOST_BYTES = 32 * 2**20


def commit_changes(
    con: DuckDBPyConnection,
    changes: Sequence[CopyChange],
    deleted_mail: DeletedMail,
    readings: dict[CopyKey, Reading],
) -> None:
    """Lands and models in one transaction, so that the tables never lag what was acknowledged.

    A reading replaces its copy's stored record with the one that it was made from. This empties `readings`,
    so that modelling can have their memory.
    """
    if deleted_mail == "purge":
        note_purge(con, changes)
    save_readings(con, changes, readings)
    save_changes(con, changes, {key: reading.packed for key, reading in readings.items()})
    readings.clear()
    release_free_memory()
    remodel(con, changes, keep_deleted=deleted_mail == "keep")


def restore_wrongly_deleted(con: DuckDBPyConnection, row_ids: Sequence[int]) -> None:
    """Judges these copies again, and erases none."""
    deleted_mail: DeletedMail = "keep" if get_setting(con, "deleted_mail") == "keep" else "mark"
    for start in range(0, len(row_ids), _MOST_COPIES):
        changes = merge_claims(con, {}, row_ids[start : start + _MOST_COPIES], purge=False)
        commit_changes(con, changes, deleted_mail, {})


def read_again(run: Run, row_ids: Sequence[int]) -> None:
    """Replaces what was read from these copies, a batch at a time. They come in record order."""
    done = 0
    with closing(ParserPool()) as parsers:
        while done < len(row_ids):
            run.progress.update(_TASK, done, len(row_ids))
            done += _read_batch_again(run, row_ids[done : done + _MOST_COPIES], parsers)
            run.progress.update(_TASK, done, len(row_ids))


def _read_batch_again(run: Run, row_ids: Sequence[int], parsers: ParserPool) -> int:
    """Says how many of them fitted."""
    with run.db.read() as con:
        changes, copies = _next_batch(con, row_ids)
    started = Readings(parsers.start_reading)
    for change, raw in zip(changes, copies, strict=True):
        assert change.after
        change.after.content_id = change.after.parse_error = None
        started.add(change.before.key, raw)
    readings = started.take()
    with run.db.write() as con:
        commit_changes(con, changes, run.config.deleted_mail, readings)
        _require_same_records(con, changes, copies)
    return len(changes)


def _next_batch(con: DuckDBPyConnection, row_ids: Sequence[int]) -> tuple[list[CopyChange], list[RawCopy]]:
    """As many of the copies as fit in a batch, from the first."""
    held = {change.before.record_id or 0: change for change in held_copies(con, row_ids)}
    sizes = f"select record_id, record_size from _store.landed_copies where {ids_filter('record_id', held)}"
    fitting, total = [], 0
    for record_id, size in sorted(fetch_rows(con, sizes)):
        fitting.append(record_id)
        if (total := total + size) >= _MOST_BYTES:
            break
    changes, copies, total = [], [], 0
    for record_id, record in _records(con, fitting).items():
        changes.append(change := held[record_id])
        copies.append(RawCopy(record, change.before.mailbox, change.before.gmail_thread_id))
        if (total := total + weight_of(record)) >= _MOST_BYTES:
            break
    return changes, copies


def _records(con: DuckDBPyConnection, record_ids: Iterable[int]) -> dict[int, bytes]:
    wanted = ids_filter("record_id", record_ids)
    query = f"select record_id, encode(record) from _store.landed_copies where {wanted}"
    return dict(sorted(fetch_rows(con, query)))


def _require_same_records(
    con: DuckDBPyConnection, changes: Sequence[CopyChange], copies: Sequence[RawCopy]
) -> None:
    """Reading again packs again what may be the only copy of a mail, so it is checked before the commit."""
    before = {change.before.record_id or 0: raw.record for change, raw in zip(changes, copies, strict=True)}
    if _records(con, before) != before:
        raise WarehouseError(
            f"DuckDB {duckdb.__version__} did not give stored mail back exactly, so it was left as it was. "
            "Please report this."
        )
