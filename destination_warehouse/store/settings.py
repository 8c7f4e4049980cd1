"""Named JSON values that the warehouse keeps about itself."""

import json
from typing import Any

from duckdb import DuckDBPyConnection

from destination_warehouse.store.sql import fetch_value


def get_setting(con: DuckDBPyConnection, key: str, default: Any = None) -> Any:
    value = fetch_value(con, "select value from _store.settings where key = ?", [key])
    return default if value is None else json.loads(value)


def put_setting(con: DuckDBPyConnection, key: str, value: Any) -> bool:
    """Stores a value, and says whether that changed anything."""
    text = json.dumps(value, sort_keys=True)
    held = fetch_value(con, "select value from _store.settings where key = ?", [key])
    if held is None:
        con.execute("insert into _store.settings (value, key) values (?, ?)", [text, key])
    elif held != text:
        con.execute("update _store.settings set value = ? where key = ?", [text, key])
    return bool(held != text)


def take_numbers(con: DuckDBPyConnection, counter: str, count: int = 1) -> int:
    """Reserves `count` consecutive numbers of a counter that starts at 1, and returns the first."""
    last = int(get_setting(con, counter, 0))
    put_setting(con, counter, last + count)
    return last + 1
