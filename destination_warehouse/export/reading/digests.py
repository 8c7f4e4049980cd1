"""Digests that tell which tables may have changed, without reading a body."""

import hashlib
import uuid
from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from destination_warehouse.store.catalog.layout import Layout
from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.sql import fetch_rows, fetch_value

# Hashed twice: DuckDB combines the columns' hashes so simply that a sum of them can cancel out.
ROWS_SUM = "coalesce(sum(hash(hash({row}))), 0)"


def input_digests(
    con: DuckDBPyConnection, catalog: Layout, tables: Sequence[Table], without: Collection[str] = ()
) -> dict[str, str]:
    """For each table, a digest of its definition and of the stored tables that it reads, bar `without`."""
    catalog.recall_inputs(con)
    inputs = [(table, catalog.inputs_of(table)) for table in tables]
    stored = {name for _, each in inputs for name in each.tables}
    digests = {name: "" if name in without else _stored_digest(con, catalog, name) for name in stored}
    settings = dict(fetch_rows(con, "select key, value from _store.settings"))
    return {
        table.name: digest(
            definition(catalog, table),
            table.left_out,
            [digests[name] for name in sorted(each.tables)],
            [(key, settings.get(key)) for key in sorted(each.settings)],
            # Never the same twice, so that its rows are compared at every export.
            each.is_open_ended and uuid.uuid4(),
        )
        for table, each in inputs
    }


def definition(catalog: Layout, table: Table) -> str:
    return "".join(view.query for view in catalog.views_of(table))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def compared_row(catalog: Layout, name: str) -> str:
    """What to hash of a table that the query calls `stored`."""
    large = catalog.large_tables.get(name)
    return f"stored.{large.id_column}" if large and large.is_immutable else "stored"


def _stored_digest(con: DuckDBPyConnection, catalog: Layout, name: str) -> str:
    row = compared_row(catalog, name)
    return str(
        fetch_value(con, f"select count(*) || '-' || {ROWS_SUM.format(row=row)} from {name} as stored")
    )
