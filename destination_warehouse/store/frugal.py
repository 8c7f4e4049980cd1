"""Work over all the mail in a fixed amount of memory.

Left alone, DuckDB keeps what it has read and built until four fifths of the machine are full. Under a limit
it spills to disk, but a few aggregates cannot. So a limit is where work starts, and never why it fails.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.core import machine
from destination_warehouse.core.errors import OutOfMemory
from destination_warehouse.store.sql import Parameters, fetch_arrow

Result = TypeVar("Result")
Settings = Mapping[str, Any]

FIRST_LIMIT_MB = 400


def settings_for(limit_mb: int) -> Settings:
    # More threads would each need their own share.
    return {"threads": 2, "memory_limit": f"{limit_mb}MB"}


def frugally(work: Callable[[Settings], Result], first_mb: int | None = None) -> Result:
    """Does `work` again with twice the memory each time that it runs out, while the machine has as much."""
    limit_mb = first_mb or FIRST_LIMIT_MB
    while True:
        try:
            return work(settings_for(limit_mb))
        except (duckdb.OutOfMemoryException, OutOfMemory):
            limit_mb *= 2
            if limit_mb * 10**6 > machine.memory_bytes():
                raise


def fetch_frugally(con: DuckDBPyConnection, query: str, params: Parameters = None) -> pa.Table:
    """For a connection that is in no transaction, which a failed attempt would end."""

    def fetch(settings: Settings) -> pa.Table:
        apply_settings(con, settings)
        return fetch_arrow(con, query, params)

    rows = frugally(fetch, FIRST_LIMIT_MB // 2)
    con.execute("reset threads; reset memory_limit")
    return rows


def apply_settings(con: DuckDBPyConnection, settings: Settings) -> None:
    for name, value in settings.items():
        con.execute(f"set {name} = ?", [value])
