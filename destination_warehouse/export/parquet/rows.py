"""Reads the rows of chosen months once, in the order in which they are stored, and regroups them by month."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from destination_warehouse.export.parquet import layout
from destination_warehouse.export.parquet.shares import sources_of
from destination_warehouse.export.reading.reader import Reader, stream_arrow
from destination_warehouse.export.reading.slices import read_in_slices
from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.sql import fetch_arrow, quote_text

MONTH = pa.field("month", pa.string())
_BATCH_ROWS = 32_768


@dataclass(frozen=True)
class MonthlyRows:
    schema: pa.Schema
    spool: Any
    positions: dict[str, list[int]]

    def batches(self, months: Iterable[str], *, with_month: bool) -> Iterator[pa.RecordBatch]:
        for month in months:
            for batch in map(self.spool.get_batch, self.positions.get(month, ())):
                yield batch.append_column(MONTH, pa.repeat(month, len(batch))) if with_month else batch


@contextmanager
def read_months(
    reader: Reader, table: Table, months: list[str], advance: Callable[[int], None]
) -> Iterator[MonthlyRows]:
    """Mail is not stored by date, so a query for each month would read most bodies once for every month."""
    with reader.connection() as con:
        schema = fetch_arrow(con, f"select * from {table.source} limit 0").schema
    read = _read_in_slices if table.name in reader.db.layout.views_by_copy else _read_at_once
    positions: dict[str, list[int]] = defaultdict(list)
    # A file with no name, so that a kill leaves no mail behind.
    with tempfile.TemporaryFile(dir=reader.db.path.parent) as file:
        with pa.ipc.new_file(file, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as spool:
            for position, (month, batch) in enumerate(_split_by_month(read(reader, table, months))):
                spool.write_batch(batch.cast(schema))
                positions[month].append(position)
                advance(batch.num_rows)
        yield MonthlyRows(schema, pa.ipc.open_file(file), positions)


def _split_by_month(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, pa.RecordBatch]]:
    for batch in batches:
        runs = pc.run_end_encode(batch.column("_month"))
        rows, start = batch.drop_columns("_month"), 0
        for month, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            yield month, rows.slice(start, end - start)
            start = end


def _listed(months: list[str]) -> str:
    return ", ".join(map(quote_text, months)) or "null"


def _select(table: Table, source: str, months: list[str]) -> str:
    month = layout.month_of(table)
    return f"select *, {month} as _month from {source} where {month} in ({_listed(months)})"


def _read_at_once(reader: Reader, table: Table, months: list[str]) -> Iterator[pa.RecordBatch]:
    with reader.connection() as con:
        for source in sources_of(con, table):
            for batch in stream_arrow(con, _select(table, source, months), _BATCH_ROWS):
                yield batch.sort_by("_month")


def _read_in_slices(reader: Reader, table: Table, months: list[str]) -> Iterator[pa.RecordBatch]:
    dated = (
        f"strftime({time}, '%Y-%m') in ({_listed(months)})" for time in ("copy_sent_at", "message_sent_at")
    )
    is_undated = layout.WHOLE in months or layout.UNKNOWN_MONTH in months
    copies = "true" if is_undated else " or ".join(dated)
    for rows in read_in_slices(reader, table, _select(table, table.source, months), copies):
        yield from rows.sort_by("_month").to_batches()
