"""Commits a batch: its records, its effect on the tables, and its states."""

from collections.abc import Collection

from duckdb import DuckDBPyConnection

from destination_warehouse.core.config import DeletedMail
from destination_warehouse.landing import listings
from destination_warehouse.landing.copies import merge_claims
from destination_warehouse.landing.copy_files import land_files
from destination_warehouse.landing.fragments import drop_fragments
from destination_warehouse.landing.other_records import land_other_records
from destination_warehouse.landing.packing import unpack
from destination_warehouse.landing.removal.erasure import purge_late_files
from destination_warehouse.landing.sync_states import save_states
from destination_warehouse.pipeline.batch import Batch, in_steps
from destination_warehouse.pipeline.erasing.screening import screen
from destination_warehouse.store.settings import get_setting, put_setting
from destination_warehouse.store.sql import fetch_column
from destination_warehouse.store.stage import Run
from destination_warehouse.tables.updating import commit_changes


def commit_batch(
    con: DuckDBPyConnection, batch: Batch, deleted_mail: DeletedMail, other_rows: Collection[int] = ()
) -> None:
    """`other_rows` are stored copies to judge again, by `row_id`."""
    screen(con, batch)
    land_other_records(con, batch.other_records)
    land_files(con, batch.files)
    rows = {
        *other_rows,
        *listings.land_inventories(con, batch.inventories),
        *listings.land_rosters(con, batch.rosters),
    }
    if batch.claims or rows:
        changes = merge_claims(con, batch.claims, rows, purge=deleted_mail == "purge")
        readings = batch.readings.take()
        changes = drop_fragments(con, changes, lambda key: unpack(readings[key].packed))
        readings = {each.before.key: readings[each.before.key] for each in changes if each.needs_record}
        commit_changes(con, changes, deleted_mail, readings)
    if deleted_mail == "purge":
        purge_late_files(con, batch.files)
    save_states(con, batch.states)


def apply_deleted_mail(run: Run) -> None:
    """Shows, hides or erases the copies that were deleted under another setting."""
    db, deleted_mail = run.db, run.config.deleted_mail
    with db.read() as con:
        if get_setting(con, "deleted_mail", "mark") == deleted_mail:
            return
        row_ids = fetch_column(con, "select row_id from _store.copy_states where is_deleted order by row_id")
    for some in in_steps(row_ids):
        with db.write() as con:
            put_setting(con, "deleted_mail", "changing")
            commit_batch(con, Batch(), deleted_mail, some)
    with db.write() as con:
        put_setting(con, "deleted_mail", deleted_mail)
