"""Cuts a table that would not fit in memory into shares, each of which is worked out alone."""

from duckdb import DuckDBPyConnection

from destination_warehouse.store.catalog.views import Table
from destination_warehouse.store.sql import fetch_value

PARTICIPANTS_IN_A_SHARE = 250_000


def sources_of(con: DuckDBPyConnection, table: Table) -> list[str]:
    """What to select from, in turn. A range is the one condition that DuckDB carries into every scan."""
    if not (column := table.grouped_by):
        return [table.source]
    count = (
        1 + fetch_value(con, "select count(*) from _store.message_participants") // PARTICIPANTS_IN_A_SHARE
    )
    fractions = [share / count for share in range(1, count)]
    query = f"select quantile_disc({column}, {fractions}) from _store.messages using sample 50000 rows"
    cuts = (fractions and fetch_value(con, query)) or []
    # Ids come from mail, so they go into the query as hex.
    bounds = [f"decode(unhex('{cut.encode().hex()}'))" for cut in cuts]
    lows = ["true", *(f"{column} >= {bound}" for bound in bounds)]
    highs = [*(f"{column} < {bound}" for bound in bounds), "true"]
    return [table.source_where(f"{low} and {high}") for low, high in zip(lows, highs, strict=True)]
