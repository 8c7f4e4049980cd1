"""Brings a database up to date: drafts the rows that differ, then has dlt merge them, a table at a time."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq

from destination_warehouse.core.errors import WarehouseError
from destination_warehouse.core.progress import Progress
from destination_warehouse.export.databases import differences, threads
from destination_warehouse.export.databases.columns import DIGEST, Column, columns_of
from destination_warehouse.export.databases.differences import Comparison
from destination_warehouse.export.databases.manifest import Manifest, PublishedTable, claim
from destination_warehouse.export.places import Place, remember_place
from destination_warehouse.export.reading.digests import input_digests
from destination_warehouse.export.reading.reader import Reader
from destination_warehouse.export.stage import WORKING_FOLDER
from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.database import Database
from destination_warehouse.store.paths import OWNER_ONLY_FOLDER

if TYPE_CHECKING:
    from destination_warehouse.export.databases.target import Target

_TASK = "Publishing"
# A comparison holds a whole table, and under a lower limit would spill most of it.
_LIMIT_MB = 1000


@dataclass(frozen=True)
class Published:
    tables: tuple[str, ...]
    written: int
    deleted: int


def require_library() -> None:
    if not find_spec("dlt"):
        raise WarehouseError("Publishing needs an extra: pip install 'gmail-warehouse[publish]'")


def check_login(place: Place) -> None:
    require_library()
    from destination_warehouse.export.databases.connecting import connect

    with tempfile.TemporaryDirectory() as folder, connect(place, Path(folder)) as target:
        target.read_manifest()


def publish(
    db: Database, place: Place, progress: Progress, *, take_over: bool = False, must_exist: bool = False
) -> Published:
    """Makes the place's schema equal to the chosen tables. The caller holds `db.writer()`."""
    require_library()
    from destination_warehouse.export.databases.connecting import connect

    if place.address == f"duckdb:///{db.path}":
        raise WarehouseError(f"{db.path} is the warehouse itself. Publish to another file.")
    with _working_folder(db) as folder, connect(place, folder) as target:
        found = target.read_manifest()
        if found is None and must_exist:
            raise WarehouseError("It is no longer there: it was renamed or dropped.")
        manifest = claim(db, place, found, take_over=take_over)
        held = _our_tables(db, place, target, manifest)
        target.write_manifest(manifest)
        remember_place(db, place, is_up_to_date=False)
        published = _bring_up_to_date(db, place, target, manifest, held, progress)
    remember_place(db, place, is_up_to_date=True)
    return published


@contextmanager
def _working_folder(db: Database) -> Iterator[Path]:
    """New each time: a load that a killed run left half done is out of date, and may hold erased mail."""
    folder = db.side_dir / WORKING_FOLDER
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(mode=OWNER_ONLY_FOLDER)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _our_tables(db: Database, place: Place, target: "Target", manifest: Manifest) -> dict[str, set[str]]:
    """The columns of each table there that a publish made. No other table is ever changed."""
    held = target.columns({*manifest.tables, *(table.name for table in db.layout.public_tables)})
    for table in place.choice.apply(db.layout):
        if table.name in held and DIGEST not in held[table.name]:
            raise WarehouseError(
                f"Nothing was published to {place.label}, which has a table {table.name} that no warehouse "
                "made. Choose another schema, or `tables` without that one."
            )
    return {name: columns for name, columns in held.items() if DIGEST in columns}


def _bring_up_to_date(
    db: Database,
    place: Place,
    target: "Target",
    manifest: Manifest,
    held: dict[str, set[str]],
    progress: Progress,
) -> Published:
    tables = place.choice.apply(db.layout)
    has_vectors = any("embedding" in table.columns.keys() - table.left_out for table in tables)
    has_vectors = has_vectors and target.enable_vectors()
    with Reader(db, _LIMIT_MB) as reader:
        with reader.connection() as con:
            columns = {
                table.name: columns_of(con, db.layout, table, has_vectors=has_vectors) for table in tables
            }
        reader.close()
        target.clear_staging(held.keys() | columns.keys())
        reshaped = _reshape(target, manifest, held, tables, columns)
        buckets = {name: target.buckets(name) if name in held else {} for name in columns}
        drafted = []
        for done, (table, only) in enumerate(_suspects(reader, manifest, tables, buckets)):
            progress.update(_TASK, done, len(tables) + 1)
            comparison = Comparison(table, columns[table.name], buckets[table.name], only)
            reader.frugally(partial(_draft, reader, target, comparison))
            manifest.tables[table.name].total = comparison.total
            if comparison.written or comparison.deleted or table.name in reshaped:
                drafted.append(comparison)
    progress.update(_TASK, len(tables), len(tables) + 1)
    if drafted:
        target.write_manifest(manifest.in_doubt())
        target.load(drafted)
        target.clear_staging(columns.keys())
    for table in tables:
        target.index(table, columns[table.name])
    target.write_manifest(manifest)
    progress.update(_TASK, len(tables) + 1, len(tables) + 1)
    return Published(
        tuple(columns), sum(each.written for each in drafted), sum(each.deleted for each in drafted)
    )


def _suspects(
    reader: Reader, manifest: Manifest, tables: list[Table], buckets: dict[str, differences.Buckets]
) -> list[tuple[Table, set[int] | None]]:
    """The tables that may differ, each with the buckets that may, or None for all. Updates the manifest."""
    layout = reader.db.layout
    by_thread = [table for table in tables if threads.thread_lookup(layout, table)]
    with reader.connection() as con:
        inputs = input_digests(con, layout, [table for table in tables if table not in by_thread])
        inputs |= input_digests(con, layout, by_thread, without=layout.stored_by_thread)
        digests = threads.bucket_digests(con, layout) if by_thread else {}
    changed = {bucket for bucket, _ in digests.items() ^ manifest.threads.items()}
    manifest.threads = digests
    suspects: list[tuple[Table, set[int] | None]] = []
    for table in tables:
        noted = manifest.tables[table.name]
        if (noted.inputs, noted.total) != (inputs[table.name], differences.total_of(buckets[table.name])):
            suspects.append((table, None))
        elif changed and table in by_thread:
            suspects.append((table, changed))
        noted.inputs = inputs[table.name]
    return suspects


def _reshape(
    target: "Target",
    manifest: Manifest,
    held: dict[str, set[str]],
    tables: list[Table],
    columns: dict[str, list[Column]],
) -> set[str]:
    """Drops what is no longer chosen. Returns the tables that are new, or whose every row must go."""
    target.drop_tables(held.keys() - columns.keys())
    before, manifest.tables, reshaped = manifest.tables, {}, set()
    for table in tables:
        name = table.name
        shape, noted = _shape(columns[name]), before.get(name, PublishedTable())
        # A column that somebody added there is theirs.
        shown = held.get(name, set()) & {*table.columns, *shape, *noted.shape}
        if not noted.is_trusted or noted.shape != shape or shown != shape.keys():
            if name in held:
                target.disown_rows(name)
                retyped = {column for column, kind in noted.shape.items() if shape.get(column) != kind}
                target.drop_columns(name, (shown - shape.keys()) | (shown & retyped))
            noted = PublishedTable(shape=shape)
            reshaped.add(name)
        manifest.tables[name] = noted
    if reshaped:
        target.write_manifest(manifest)
    return reshaped


def _shape(columns: Sequence[Column]) -> dict[str, str]:
    return {column.name: column.shape for column in columns}


def _draft(reader: Reader, target: "Target", comparison: Comparison) -> None:
    rows = comparison.rows(reader, target)
    marks = next(rows)
    with pq.ParquetWriter(target.draft_path(comparison.table.name), marks.schema) as file:
        for batch in chain([marks], rows):
            if batch.num_rows:
                file.write_table(batch.cast(marks.schema))
