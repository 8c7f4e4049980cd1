"""One connection for many short queries, given up often enough that other programs get their turn."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.core.machine import release_free_memory
from destination_warehouse.store import frugal
from destination_warehouse.store.database import Database

_TURN_SECONDS = 1.0


class Reader(ExitStack):
    """Opening the file costs more than most of an export's queries. `close` lets go of it until the next."""

    def __init__(self, db: Database, limit_mb: int | None = None) -> None:
        super().__init__()
        self.db = db
        self._limit_mb = limit_mb or frugal.FIRST_LIMIT_MB
        self._settings = frugal.settings_for(self._limit_mb)
        self._con: DuckDBPyConnection | None = None
        self._opened_at = 0.0

    @contextmanager
    def connection(self) -> Iterator[DuckDBPyConnection]:
        if self._con is None:
            settings = {**self._settings, "preserve_insertion_order": False}
            self._con, self._opened_at = self.enter_context(self.db.read(settings)), time.monotonic()
        yield self._con
        if time.monotonic() - self._opened_at > _TURN_SECONDS:
            self.close()
        else:
            self._con.execute("use gmail_warehouse")

    def frugally(self, work: Callable[[], frugal.Result]) -> frugal.Result:
        """For work that can start again, if it runs out of memory."""

        def attempt(settings: frugal.Settings) -> frugal.Result:
            if settings != self._settings:
                self.close()
                self._settings = settings
            with self.db.explaining():
                return work()

        return frugal.frugally(attempt, self._limit_mb)

    def close(self) -> None:
        self._con = None
        super().close()
        pa.default_memory_pool().release_unused()
        release_free_memory()


def stream_arrow(con: DuckDBPyConnection, query: str, batch_rows: int) -> Iterator[pa.RecordBatch]:
    """DuckDB streams only the result of a query that has no parameters."""
    result: Any = con.sql(query)
    # DuckDB renamed the method after 1.4, the version that PyAirbyte pins.
    stream = result.to_arrow_reader if hasattr(result, "to_arrow_reader") else result.fetch_arrow_reader
    yield from stream(batch_rows)
