"""Opening a DuckDB file, always with the same settings. The caller has taken its turn."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from destination_warehouse.core.errors import WarehouseError
from destination_warehouse.store import diagnosis, paths
from destination_warehouse.store.access.locks import can_lock
from destination_warehouse.store.sql import ROW_GROUP_SIZE, quote_text

# DuckDB 1.4, which PyAirbyte pins, cannot open the default format of later versions. Small row groups keep
# the cost of a commit flat.
_WRITE_OPTIONS = f"storage_version 'v1.4.0', row_group_size {ROW_GROUP_SIZE}"
# Each long column of a row group ends in a block that is half empty. The size is fixed when a file is made.
_NEW_FILE_OPTIONS = f"{_WRITE_OPTIONS}, block_size 65536"


class FileHeld(Exception):
    """A connection that did not take a turn has the file."""


def check_name(path: Path, *, read_only: bool) -> None:
    """Refuses a path that DuckDB would misread. On Windows neither character can be in a name."""
    if path.is_dir():
        raise WarehouseError(f"{path} is a folder. Give the path of a file, such as mail.duckdb.")
    if os.name == "nt":
        return
    if "\\" in str(path) and not duckdb.__version__.startswith("1.4."):
        raise WarehouseError(
            f"DuckDB {duckdb.__version__} cannot open a path that holds a backslash: {path}. "
            "Write / between folders, or rename the file or folder."
        )
    # DuckDB would look for the log in another folder.
    if "?" in str(path.parent) and (not read_only or paths.wal_path(path).exists()):
        raise WarehouseError(
            f"DuckDB cannot work below a folder with a ? in its name: {path}. Rename the folder."
        )


@contextmanager
def attach(path: Path, *, read_only: bool, file: Path | None = None) -> Iterator[DuckDBPyConnection]:
    """Opens the warehouse at `path`, or the `file` that is to become it."""
    check_name(path, read_only=read_only)
    if not read_only:
        # A writer is alone, so these were left by killed queries.
        for leftover in paths.lock_dir(path).glob("spill*"):
            shutil.rmtree(leftover, ignore_errors=True)
    # DuckDB gives its temporary files fixed names, so readers cannot share a folder.
    spill = paths.lock_dir(path) / f"spill-{uuid.uuid4().hex}"
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        # Where nothing can be written, a query stays in memory.
        "temp_directory": str(spill) if can_lock(path) else "",
        # What DuckDB has freed counts toward no limit, and by default up to 512 MB of it is kept.
        "allocator_bulk_deallocation_flush_threshold": "32MB",
    }
    with duckdb.connect(config=settings) as con:
        options = "read_only" if read_only else _NEW_FILE_OPTIONS if file else _WRITE_OPTIONS
        try:
            con.execute(f"attach {quote_text(str(file or path))} as gmail_warehouse (type duckdb, {options})")
        except duckdb.Error as error:
            raise (FileHeld() if diagnosis.is_held(error) else diagnosis.cannot_open(error, path)) from None
        begin_session(con)
        yield con


def begin_session(con: DuckDBPyConnection) -> None:
    con.execute("use gmail_warehouse; set timezone = 'UTC'")
    # In a notebook without ipywidgets, DuckDB draws no bar and refuses this setting.
    with suppress(duckdb.InvalidInputException):
        con.execute("set enable_progress_bar = false")


def copy_into(con: DuckDBPyConnection, file: Path) -> None:
    """Writes the live rows, and nothing that was deleted, to a new file."""
    # A log left beside the old file would be replayed into the new one.
    con.execute("checkpoint gmail_warehouse")
    con.execute(f"attach {quote_text(str(file))} as compacted ({_NEW_FILE_OPTIONS})")
    con.execute("copy from database gmail_warehouse to compacted")
    con.execute("checkpoint compacted")


@contextmanager
def replacement(path: Path) -> Iterator[Path]:
    """Where to build a file that takes the name `path` if the block ends well."""
    draft = paths.draft_path(path)
    leftovers = (draft, paths.wal_path(draft))
    try:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        yield draft
        draft.chmod(path.stat().st_mode if path.is_file() and path.stat().st_size else paths.OWNER_ONLY_FILE)
        draft.replace(path)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
