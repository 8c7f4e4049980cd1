"""Where an index lives, and how it knows that the warehouse has not changed.

An index is rebuilt into a new folder, never over the old one, because Windows cannot replace a file that a
running search has open. Readers take the newest folder.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Literal, get_args

from destination_warehouse.search.index import seals
from destination_warehouse.search.index.seals import Seal, file_stamp
from destination_warehouse.store import paths

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from destination_warehouse.store.database import Database

Kind = Literal["keywords", "vectors"]

# Raise this when the files or the analysis of text change: indexes of another format are rebuilt.
INDEX_FORMAT = 8


@dataclass(frozen=True)
class IndexHome:
    warehouse: Path
    kind: Kind

    def current(self) -> Path | None:
        return max(self._side_dir.glob(f"{self.kind}-{INDEX_FORMAT}-*"), default=None)

    def start_afresh(self) -> Path:
        self.clear()
        self._side_dir.mkdir(mode=paths.OWNER_ONLY_FOLDER, exist_ok=True)
        survivor = self.current()
        number = max(time_ns(), int(survivor.name.rpartition("-")[2]) + 1 if survivor else 0)
        folder = self._side_dir / f"{self.kind}-{INDEX_FORMAT}-{number:020}"
        folder.mkdir(mode=paths.OWNER_ONLY_FOLDER)
        return folder

    def clear(self, keep: Path | None = None) -> None:
        """Whatever Windows will not let go of now is removed by a later update."""
        if keep is None:
            self._stamp_file.unlink(missing_ok=True)
        for folder in self._side_dir.glob(f"{self.kind}-*"):
            if folder != keep:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def updating(self, db: "Database") -> Iterator["IndexUpdate"]:
        """Waits for any other process that is writing this index."""
        from destination_warehouse.store.access.locks import named_lock

        with db.explaining():
            db.refuse_foreign_file()
            with named_lock(self.warehouse, self.kind):
                update = IndexUpdate(self)
                try:
                    yield update
                except ValueError:
                    # Tantivy may name a lost file without its folder, or only the thread that missed it.
                    if update.folder:
                        update.folder.stat()
                    raise

    def mark_up_to_date(self, stamp: str, announcement: str) -> None:
        self._side_dir.mkdir(mode=paths.OWNER_ONLY_FOLDER, exist_ok=True)
        self._stamp_file.touch(mode=paths.OWNER_ONLY_FILE)
        self._stamp_file.write_text(f"{self._current_name()}\n{stamp}\n{announcement}", encoding="utf-8")

    def is_up_to_date(self) -> bool:
        """Whether neither the mail nor the index's folder has changed since the last update."""
        name, _, marks = _read(self._stamp_file).partition("\n")
        stamp, _, announcement = marks.partition("\n")
        if name != self._current_name():
            return False
        # Some writes change no mail, such as the last of every run, which logs its end.
        return stamp == warehouse_stamp(self.warehouse) or (
            announcement == announced_revision(self.warehouse) and _is_announcement_current(self.warehouse)
        )

    def _current_name(self) -> str:
        folder = self.current()
        return folder.name if folder else "none"

    @property
    def _side_dir(self) -> Path:
        return paths.side_dir(self.warehouse)

    @property
    def _stamp_file(self) -> Path:
        return self._side_dir / f"{self.kind}.stamp"


class IndexUpdate:
    """One update of an index: `begin` as the warehouse is read, then write, then `finish`."""

    def __init__(self, home: IndexHome) -> None:
        self._home = home
        folder = home.current()
        self._seal = seals.read_intact(folder)
        # What there is to build on. None if it is missing or damaged.
        self.folder = folder if self._seal else None
        self._stamp = self._position = self._announcement = ""

    def begin(self, con: "DuckDBPyConnection") -> bool:
        """Says whether the folder was made from this very file, and not from a copy that went its own way."""
        from destination_warehouse.store import history

        self._stamp = warehouse_stamp(self._home.warehouse)
        self._position, self._announcement = history.position(con), history.announcement(con)
        if self.folder is None or self._seal is None:
            return False
        if not history.has_passed(con, self._seal.position):
            # Neither index may be served in the meantime.
            for kind in get_args(Kind):
                seals.discard(IndexHome(self._home.warehouse, kind).current())
            return False
        self._open(self.folder, self._seal)
        return True

    def start_afresh(self) -> Path:
        self.folder = self._home.start_afresh()
        self._open(self.folder, Seal(self._position))
        return self.folder

    def finish(self, folder: Path | None) -> None:
        """`folder` holds the index. None if there is nothing to index."""
        if folder and self._seal:
            keep_private(folder)
            seals.close(folder, self._seal, self._announcement)
        self._home.clear(keep=folder)
        self._home.mark_up_to_date(self._stamp, self._announcement)

    def _open(self, folder: Path, seal: Seal) -> None:
        self._seal = seal.opened(self._position)
        seals.write(folder, self._seal)


def warehouse_stamp(warehouse: Path) -> str:
    return f"{tuple(file_stamp(warehouse))} {tuple(file_stamp(paths.wal_path(warehouse)))}"


def announced_revision(warehouse: Path) -> str:
    """`history.announcement` as of the last write that ran to its end."""
    return _read(paths.revision_path(warehouse))


def _is_announcement_current(warehouse: Path) -> bool:
    """False after a crash in a write, a write by another program, or a restore from a backup."""
    written_at = max(file_stamp(warehouse).changed_at, file_stamp(paths.wal_path(warehouse)).changed_at)
    return file_stamp(paths.revision_path(warehouse)).changed_at >= written_at


def keep_private(folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(FileNotFoundError):
            # Even a change to the same mode gives the file a new stamp.
            if os.name != "nt" and file.stat().st_mode & 0o077:
                file.chmod(paths.OWNER_ONLY_FILE)


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""
