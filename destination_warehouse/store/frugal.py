"""Work over all the mail in a fixed amount of memory.

Left alone, DuckDB keeps what it has read and built until four fifths of the machine are full. Under a limit
it spills to disk, but a few aggregates cannot. So a limit is where work starts, and never why it fails.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.core import machine
from destination_warehouse.core.errors import OutOfMemory
from destination_warehouse.store.sql import Parameters, fetch_arrow, fetch_value

Result = TypeVar("Result")
Settings = Mapping[str, Any]

FIRST_LIMIT_MB = 400
_MOST_SHARE = 0.8
_KEPT_CACHE_MB = 32


def settings_for(limit_mb: int) -> Settings:
    # More threads would each need their own share.
    return {"threads": 2, "memory_limit": f"{limit_mb}MB"}


def frugally(work: Callable[[Settings], Result], first_mb: int | None = None) -> Result:
    """Does `work` again with twice the memory each time that it runs out, up to DuckDB's own limit."""
    limit_mb = first_mb or FIRST_LIMIT_MB
    while True:
        try:
            return work(settings_for(limit_mb))
        except (duckdb.OutOfMemoryException, OutOfMemory):
            if limit_mb >= (most_mb := int(_MOST_SHARE * machine.memory_bytes()) // 10**6):
                raise
            limit_mb = min(2 * limit_mb, most_mb)


def fetch_frugally(con: DuckDBPyConnection, query: str, params: Parameters = None) -> pa.Table:
    """For a connection that is in no transaction, which a failed attempt would end."""

    def fetch(settings: Settings) -> pa.Table:
        apply_settings(con, settings)
        return fetch_arrow(con, query, params)

    with _restoring_limits(con):
        return frugally(fetch, FIRST_LIMIT_MB // 4)


def drop_cache(con: DuckDBPyConnection) -> None:
    """Lets go of the blocks that scans have read, by a limit that is lifted before any query meets it."""
    usage = "select sum(memory_usage_bytes) // 1000000 from duckdb_memory() where tag != 'BASE_TABLE'"
    # In a session of its own, since a refusal would end the caller's transaction.
    with con.cursor() as session, _restoring_limits(session), suppress(duckdb.OutOfMemoryException):
        apply_settings(session, {"memory_limit": f"{fetch_value(session, usage) + _KEPT_CACHE_MB}MB"})


@contextmanager
def _restoring_limits(con: DuckDBPyConnection) -> Iterator[None]:
    """Not after a failure, which ends the connection."""
    usual = fetch_value(con, "select current_setting('memory_limit')")
    yield
    # After `reset` alone, DuckDB 1.4 shows its usual limit and still enforces ours.
    apply_settings(con, {"memory_limit": usual})
    con.execute("reset threads; reset memory_limit")


def apply_settings(con: DuckDBPyConnection, settings: Settings) -> None:
    for name, value in settings.items():
        con.execute(f"set {name} = ?", [value])
