"""Reads a table that shows bodies, a slice of the mail at a time."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.export.reading import stand_ins
from destination_warehouse.export.reading.reader import Reader
from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.sql import fetch_arrow, load_sql, registered

SLICE_BYTES = 16 << 20


def read_in_slices(
    reader: Reader, table: Table, query: str, copies: str, lookups: Mapping[str, pa.Table] | None = None
) -> Iterator[pa.Table]:
    """The rows of `query` over the table. `copies` is a condition on those that they are made from.

    Both may read the `lookups` by name.
    """
    sizes = {"slice_bytes": SLICE_BYTES, "least_bytes": 8 << 10}
    with reader.connection() as con:
        slices = _fetch(con, load_sql(__package__, "slices").format(wanted=copies), lookups, sizes)
    for number in range(slices.num_rows):
        with reader.connection() as con:
            [ids], catalog = slices.slice(number, 1).to_pylist(), reader.db.layout
            stand_ins.redirect(con, catalog, table, stand_ins.one_slice(con, catalog, table, ids))
            rows = _fetch(con, query, lookups)
        yield rows


def _fetch(
    con: DuckDBPyConnection, query: str, lookups: Mapping[str, pa.Table] | None, parameters: Any = None
) -> pa.Table:
    with ExitStack() as names:
        for name, rows in (lookups or {}).items():
            names.enter_context(registered(con, name, rows))
        return fetch_arrow(con, query, parameters)
