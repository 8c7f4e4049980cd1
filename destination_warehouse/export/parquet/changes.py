"""Digests that tell which months changed since the last export, without reading a body."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from destination_warehouse.export.parquet import layout
from destination_warehouse.export.parquet.shares import sources_of
from destination_warehouse.export.reading import stand_ins
from destination_warehouse.export.reading.digests import ROWS_SUM, definition, digest
from destination_warehouse.store.catalog.layout import Layout
from destination_warehouse.store.catalog.views import Table


@dataclass(frozen=True)
class Partition:
    months: tuple[str, ...]
    row_count: int
    digest: str


def partitions(con: DuckDBPyConnection, catalog: Layout, table: Table) -> dict[str, Partition]:
    """The table's rows as they are now, by month. An empty table has one empty partition."""
    # A change of columns rewrites every file; a change of comments or of method, only those that differ.
    described = con.execute(f"describe select * from {table.source}").fetchall()
    columns: list[object] = [column[:2] for column in described]
    if table.name in catalog.views_by_copy:
        stand_ins.redirect(con, catalog, table, stand_ins.ids_for_text(catalog))
        # What the query does to a body cannot be seen in its stand-in.
        columns.append(definition(catalog, table))
    counts, sums = Counter[str](), Counter[str]()
    for source in sources_of(con, table):
        query = (
            f"select {layout.month_of(table)}, count(*), {ROWS_SUM.format(row='exported')} "
            f"from {source} as exported group by all"
        )
        for month, row_count, rows_sum in con.execute(query).fetchall():
            counts[month] += row_count
            sums[month] += rows_sum
    months = [(month, counts[month], f"{counts[month]}-{sums[month]}") for month in sorted(counts)]
    return {
        month: Partition((month,), row_count, digest(columns, rows_digest))
        for month, row_count, rows_digest in months or [(layout.empty_month(table), 0, "")]
    }


def joined(by_month: Mapping[str, Partition], months: list[str]) -> Partition:
    """What a file of these months holds."""
    parts = [by_month[month] for month in months]
    if len(parts) == 1:
        return parts[0]
    digests = [part.digest for part in parts]
    return Partition(tuple(months), sum(part.row_count for part in parts), digest(digests))
