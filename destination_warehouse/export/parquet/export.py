"""Brings an export up to date: drafts every file that differs, then swaps them all in."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from destination_warehouse.core.config import ParquetLayout
from destination_warehouse.core.errors import WarehouseError
from destination_warehouse.core.progress import Progress
from destination_warehouse.export.parquet import changes, files, layout, ownership, rows
from destination_warehouse.export.parquet.manifest import (
    MANIFEST,
    ExportedFile,
    ExportedTable,
    Manifest,
    read_manifest,
    write_manifest,
)
from destination_warehouse.export.places import Place, remember_place
from destination_warehouse.export.reading.digests import input_digests
from destination_warehouse.export.reading.reader import Reader
from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.database import Database
from destination_warehouse.store.remote.folders import Folder, S3Folder, open_folder

_TASK = "Writing Parquet"
# The warehouse is not held while more than this is written.
_QUICKLY_WRITTEN_ROWS = 2000


@dataclass
class _Update:
    """What must happen to one table's files."""

    table: Table
    live: set[str]
    # What the manifest says afterwards. It starts with the files that are already right.
    exported: ExportedTable
    stale: dict[str, changes.Partition] = field(default_factory=dict)  # by file
    vanished: list[str] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return sum(partition.row_count for partition in self.stale.values())


def check_parquet_path(db: Database, parquet_path: str | os.PathLike[str]) -> None:
    """Refuses a place that cannot be written to, or that holds the export of another warehouse."""
    folder = open_folder(parquet_path)
    with folder.explaining():
        manifest = read_manifest(folder)
        if db.exists():
            ownership.claim(db, folder, manifest)
        elif ownership.holds_export(db, folder):
            raise ownership.not_ours(folder)
        if manifest is None:
            folder.probe(f"{MANIFEST}.check")


def export_parquet(
    db: Database,
    place: Place,
    progress: Progress,
    *,
    layout_if_new: ParquetLayout = "sized",
    take_over: bool = False,
    must_exist: bool = False,
) -> None:
    """Makes the Parquet files equal to the chosen tables. The caller holds `db.writer()`.

    With `take_over`, a folder that another warehouse wrote becomes this one's.
    """
    folder = open_folder(place.location)
    with folder.explaining():
        if must_exist and not ownership.holds_export(db, folder):
            raise WarehouseError(
                "It is no longer there: it was moved or deleted, or its disk is not attached."
            )
        found = read_manifest(folder)
        manifest = ownership.claim(db, folder, found, take_over=take_over, layout_if_new=layout_if_new)
        if found is None or not _is_claimed(found, manifest):
            write_manifest(folder, manifest)
        remember_place(db, place, is_up_to_date=False)
        _bring_up_to_date(db, folder, manifest, place.choice.apply(db.layout), progress)
    remember_place(db, place, is_up_to_date=True)


def _is_claimed(found: Manifest, claimed: Manifest) -> bool:
    """An export with nothing to do touches no file, even from a container that has a new name."""
    homes = {each.home and (each.home.path, each.home.export) for each in (found, claimed)}
    return len(homes) == 1 and (found.owner, found.tables) == (claimed.owner, claimed.tables)


def _bring_up_to_date(
    db: Database, folder: Folder, manifest: Manifest, tables: list[Table], progress: Progress
) -> None:
    _clear_staging(folder)
    try:
        with Reader(db) as reader:
            updates = _plan(reader, folder, manifest, tables, progress)
            swaps = _draft(reader, folder, manifest, updates, progress)
        known = manifest.tables.keys() | {table.name for table in db.layout.public_tables}
        unchosen = known - {table.name for table in tables}
        retired = {
            name for name in unchosen if name in manifest.tables or ownership.exported_sizes(folder, name)
        }
        _publish(folder, manifest, updates, swaps, retired)
    finally:
        with suppress(OSError):
            _clear_staging(folder)


def _plan(
    reader: Reader, folder: Folder, manifest: Manifest, tables: list[Table], progress: Progress
) -> list[_Update]:
    listings = [(table, folder.sizes(table.name)) for table in tables]
    with reader.connection() as con:
        inputs = input_digests(con, reader.db.layout, tables)
    updates = []
    for table, sizes in listings:
        live = {name for name in sizes if layout.is_exported(table.name, name)}
        if strays := sorted(name for name in sizes.keys() - live if name.endswith(".parquet")):
            progress.warn(
                f"{folder.label}/{strays[0]} is not part of the export, but readers will take it in."
            )
        before = manifest.tables.get(table.name, ExportedTable())
        intact = {name: file for name, file in before.files.items() if sizes.get(name) == file.size}
        if before.inputs != inputs[table.name] or not before.files.keys() == intact.keys() == live:
            update = _Update(table, live, ExportedTable(inputs=inputs[table.name]))
            reader.frugally(partial(_compare, reader, update, intact, manifest.layout))
            updates.append(update)
    return updates


def _compare(reader: Reader, update: _Update, intact: dict[str, ExportedFile], kind: ParquetLayout) -> None:
    table, catalog = update.table, reader.db.layout
    with reader.connection() as con:
        by_month = changes.partitions(con, catalog, table)
    if kind == "monthly":
        wanted = layout.monthly_files(table.name, by_month)
    else:
        most_rows = layout.MOST_ROWS_WITH_BODIES if table.name in catalog.views_by_copy else layout.MOST_ROWS
        row_counts = {month: partition.row_count for month, partition in by_month.items()}
        wanted = layout.sized_files(table.name, row_counts, update.live, most_rows)
    update.vanished = sorted(update.live - wanted.keys())
    for name, months in wanted.items():
        partition = changes.joined(by_month, months)
        if name in intact and intact[name].digest == partition.digest:
            update.exported.files[name] = intact[name]
        else:
            update.stale[name] = partition


def _draft(
    reader: Reader, folder: Folder, manifest: Manifest, updates: list[_Update], progress: Progress
) -> list[files.Swap]:
    # Each row counts twice: when it is read, and when it is written.
    total = sum(update.row_count for update in updates)
    steps = 0

    def advance(row_count: int) -> None:
        nonlocal steps
        steps += row_count
        progress.update(_TASK, steps // 2, total)

    def draft(update: _Update, steps_before: int) -> list[files.Swap]:
        nonlocal steps
        steps = steps_before
        months = [month for each in update.stale.values() if each.row_count for month in each.months]
        with rows.read_months(reader, update.table, months, advance) as monthly:
            if isinstance(folder, S3Folder) or update.row_count > _QUICKLY_WRITTEN_ROWS:
                reader.close()
            # Explained here, or the open connection would blame the warehouse's disk.
            with folder.explaining():
                return _draft_table(folder, manifest, update, monthly, advance)

    due = (update for update in updates if update.stale or update.vanished)
    return [swap for update in due for swap in reader.frugally(partial(draft, update, steps))]


def _draft_table(
    folder: Folder,
    manifest: Manifest,
    update: _Update,
    monthly: rows.MonthlyRows,
    advance: Callable[[int], None],
) -> list[files.Swap]:
    # Readers get this column from the names of a monthly layout's folders.
    with_month = manifest.layout == "sized" and update.table.month is not None
    schema = monthly.schema.append(rows.MONTH) if with_month else monthly.schema
    schema = schema.with_metadata({files.OWNER_KEY: manifest.owner})
    for name, partition in update.stale.items():
        batches = monthly.batches(partition.months, with_month=with_month)
        size = files.write_draft(folder, layout.draft_name(name), schema, batches)
        update.exported.files[name] = ExportedFile(digest=partition.digest, size=size)
        advance(partition.row_count)
    # Emptied first and deleted last, so that a table is never without a file.
    for name in update.vanished:
        files.write_draft(folder, layout.draft_name(name), schema, ())
    return files.order_swaps(folder, update.table.key, [*update.stale, *update.vanished], update.live)


def _publish(
    folder: Folder, manifest: Manifest, updates: list[_Update], swaps: list[files.Swap], retired: set[str]
) -> None:
    if not updates and not retired:
        return
    if swaps:
        # A kill among the swaps must leave no file described by the digest of another.
        swapped = {swap.name for swap in swaps}
        for update in updates:
            kept = {name: file for name, file in update.exported.files.items() if name not in swapped}
            manifest.tables[update.table.name] = ExportedTable(files=kept)
        write_manifest(folder, manifest)
    # A new file is open to whoever the user has let read the table's others.
    models = {update.table.name: max(update.live) for update in updates if update.live}
    live = {name for update in updates for name in update.live}
    for swap in swaps:
        model = swap.name if swap.name in live else models.get(swap.name.partition("/")[0])
        folder.move(swap.draft, swap.name, like=model)
    unwanted = [name for update in updates for name in update.vanished]
    for name in unwanted + [name for table in retired for name in ownership.exported_sizes(folder, table)]:
        folder.delete(name)
        folder.drop_if_empty(name.rpartition("/")[0])
    manifest.tables.update({update.table.name: update.exported for update in updates})
    manifest.tables = {name: table for name, table in manifest.tables.items() if name not in retired}
    write_manifest(folder, manifest)


def _clear_staging(folder: Folder) -> None:
    for name in folder.sizes(layout.STAGING):
        folder.delete(name)
    folder.drop_if_empty(layout.STAGING)
