"""Short-lived connections to the warehouse file."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from destination_warehouse.core.errors import WarehouseBusy, WarehouseError, no_warehouse_at
from destination_warehouse.core.progress import Progress, QuietProgress
from destination_warehouse.store import diagnosis, history, paths, schema
from destination_warehouse.store.access import connections, lingering, locks
from destination_warehouse.store.access.connections import FileHeld
from destination_warehouse.store.catalog.layout import Layout
from destination_warehouse.store.frugal import Settings, apply_settings, frugally

# How long to wait for a program that opened the file without queueing, such as a notebook.
WAIT_VARIABLE = "GMAIL_WAREHOUSE_WAIT_SECONDS"
WRITE_WAIT_SECONDS = 600.0
READ_WAIT_SECONDS = 15.0
_RETRY_SECONDS = 0.2


def write_wait_seconds() -> float:
    """How long a sync or any other change waits for an outside program."""
    try:
        seconds = float(os.environ.get(WAIT_VARIABLE, "").strip() or WRITE_WAIT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise WarehouseError(f"{WAIT_VARIABLE} must be a number of seconds, such as 600.")
    return seconds


class Database:
    """A warehouse file. Holds nothing open between uses, so other programs can have it."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        layout: Layout | None = None,
        *,
        progress: Progress | None = None,
        wait_seconds: float | None = None,
    ) -> None:
        """`progress` hears of each wait. Without `wait_seconds`, a lone read waits less than a change."""
        self.path = Path(path).expanduser().resolve()
        self.layout = layout or Layout(())  # installed at the first use
        self.progress = progress or QuietProgress()
        self._wait_seconds = wait_seconds
        self._is_checked = False
        self._is_in_run = False
        # The latest transaction that the run is sure of. A file that lacks it is not the run's warehouse.
        self._run_position: str | None = None

    @property
    def side_dir(self) -> Path:
        folder = paths.side_dir(self.path)
        folder.mkdir(mode=paths.OWNER_ONLY_FOLDER, exist_ok=True)
        return folder

    def exists(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    def require_history(self, position: str | None) -> None:
        """Until the next run ends, refuses any file that has not passed that `history.position`."""
        self._run_position = position

    @contextmanager
    def read(self, config: Settings | None = None) -> Iterator[DuckDBPyConnection]:
        """A read-only connection. `config` holds DuckDB settings, applied in order once the file is open."""
        with self.explaining():
            if not self.exists():
                raise no_warehouse_at(self.path)
            self._bring_up_to_date(for_writing=False)
            with self._open(shared=True) if config else self._reading() as con:
                apply_settings(con, config or {})
                yield con

    @contextmanager
    def write(self, *, waits: bool = True) -> Iterator[DuckDBPyConnection]:
        """One transaction, committed when the block ends. Creates the file if there is none.

        Unless it `waits`, it gives up at once on a file that an outside program holds.
        """
        with self.explaining(), self._waiting(self._wait_seconds if waits else 0):
            self._make_folder()
            # Beside another's run the file is known to be ours, and a turn to check it would cost a batch.
            if (
                self._is_checked
                or self._is_in_run
                or not (self.exists() and locks.is_being_written(self.path))
            ):
                self._bring_up_to_date(for_writing=True)
            with self._transaction() as con:
                if not self._is_checked and not schema.is_current(con, self.path, self.layout):
                    schema.upgrade(con, self.path, self.layout)
                yield con

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For one call of the library: its failures are explained, and its reads may share a connection."""
        with self.explaining(), lingering.allowed():
            yield

    @contextmanager
    def writer(self) -> Iterator[None]:
        """Held for the whole of a run that changes the warehouse.

        It refuses a second run, and ends this one if the file is moved, deleted or replaced.
        """
        with diagnosis.explaining(self.path):
            self._make_folder()
            self.refuse_foreign_file(for_writing=True)
            with locks.sole_writer(self.path):
                self._is_in_run = True
                try:
                    with self.in_use():
                        yield
                        self._require_run_file()
                finally:
                    self._is_in_run, self._run_position = False, None

    def compact(self) -> None:
        """Rewrites the file. Deleted text survives DELETE and CHECKPOINT, but not this."""
        frugally(self._compact)

    def _compact(self, settings: Settings) -> None:
        with self.explaining(), ExitStack() as turn:
            with self._open(shared=False, for_writing=True, turn=turn) as con:
                opened = self.path.stat()
                apply_settings(con, settings)
                connections.copy_into(con, turn.enter_context(connections.replacement(self.path)))
            self._require_same_file(opened)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Gives any failure inside its cause and a next step, where those are known."""
        with diagnosis.explaining(self.path):
            try:
                yield
            except Exception:
                # A vanished folder shows as any of a dozen errors, in whichever step met it first.
                self._require_run_file()
                raise

    def refuse_foreign_file(self, *, for_writing: bool = False) -> None:
        """To be called before anything is made beside the file, so that a refusal leaves nothing there."""
        if self.exists() and not paths.lock_dir(self.path).exists():
            with self._open(shared=True, for_writing=for_writing) as con:
                schema.stored_format(con, self.path)

    @contextmanager
    def _waiting(self, seconds: float | None) -> Iterator[None]:
        before, self._wait_seconds = self._wait_seconds, seconds
        try:
            yield
        finally:
            self._wait_seconds = before

    def _make_folder(self) -> None:
        self._require_run_file()
        connections.check_name(self.path, read_only=False)
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def _bring_up_to_date(self, *, for_writing: bool) -> None:
        if not self.exists():
            self._create()
        if self._is_checked:
            return
        # Read-only first: opening for writing would already change a file that is not ours.
        with self._reading(for_writing=for_writing) as con:
            is_current = schema.is_current(con, self.path, self.layout)
        if not is_current:
            with self._transaction(for_writing=for_writing) as con:
                schema.upgrade(con, self.path, self.layout)
        self._is_checked = True

    def _create(self) -> None:
        with locks.turn(self.path):
            if self.exists():
                return
            if paths.wal_path(self.path).exists():
                raise diagnosis.mismatched_log(self.path)
            # Built under another name, so that a kill never leaves half a warehouse.
            with (
                connections.replacement(self.path) as draft,
                connections.attach(self.path, read_only=False, file=draft) as con,
            ):
                con.begin()
                schema.upgrade(con, self.path, self.layout)
                history.record_commit(con)
                con.commit()
                con.execute("checkpoint gmail_warehouse")
        self._is_checked = True

    @contextmanager
    def _transaction(self, *, for_writing: bool = True) -> Iterator[DuckDBPyConnection]:
        with ExitStack() as turn:
            with self._open(shared=False, for_writing=for_writing, turn=turn) as con:
                opened = self.path.stat()
                con.begin()
                yield con
                position, announcement = history.record_commit(con), history.announcement(con)
                self._require_same_file(opened)
                con.commit()
            self._require_same_file(opened)
            if self._is_in_run:
                self._run_position = position
            # After closing, which writes to the file once more: an announcement must be the later of the two.
            paths.revision_path(self.path).touch(mode=paths.OWNER_ONLY_FILE)
            paths.revision_path(self.path).write_text(announcement, encoding="utf-8")

    @contextmanager
    def _reading(self, *, for_writing: bool = False) -> Iterator[DuckDBPyConnection]:
        """A session of its own, on the connection that the last read left if there is one."""
        if not (lingering.is_allowed() and self._queues_readers()):
            with self._open(shared=True, for_writing=for_writing) as con:
                yield con
            return
        with ExitStack() as resources:
            if opening := lingering.take(self.path):
                resources.push(opening.resources.pop_all())
                self._follow_run(opening.con)
            else:
                con = resources.enter_context(self._open(shared=True, for_writing=for_writing))
                opening = lingering.Opening(self.path, con, resources)
            with opening.con.cursor() as session:
                connections.begin_session(session)
                yield session
            opening.resources = resources.pop_all()
        lingering.leave(opening)

    @contextmanager
    def _open(
        self, *, shared: bool, for_writing: bool = False, turn: ExitStack | None = None
    ) -> Iterator[DuckDBPyConnection]:
        """A connection in its turn. Given `turn`, that lasts until the stack is closed."""
        lingering.end()
        with ExitStack() as own_turn, ExitStack() as connection:
            for _ in self._attempts(for_writing or self._is_in_run):
                # The turn is given back after each attempt, so that our readers do not wait with us.
                with ExitStack() as attempt:
                    self._require_run_file()
                    if not shared or self._queues_readers():
                        attempt.enter_context(locks.turn(self.path, shared=shared, warn=self.progress.warn))
                    try:
                        con = connection.enter_context(connections.attach(self.path, read_only=shared))
                    except FileHeld:
                        continue
                    (own_turn if turn is None else turn).push(attempt.pop_all())
                    break
            self._follow_run(con)
            yield con

    def _queues_readers(self) -> bool:
        # Nothing is made beside a file until it is known to be a warehouse.
        return (self._is_checked or paths.lock_dir(self.path).exists()) and locks.can_lock(self.path)

    def _attempts(self, is_patient: bool) -> Iterator[None]:
        seconds = self._wait_seconds
        if seconds is None:
            seconds = write_wait_seconds() if is_patient else min(READ_WAIT_SECONDS, write_wait_seconds())
        yield
        cause = (
            f"Another program or connection, such as a notebook or the DuckDB shell, holds {self.path} open."
        )
        deadline = time.monotonic() + seconds
        if seconds:
            span = f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:g} seconds"
            self.progress.warn(f"{cause} Waiting up to {span} for it to close.")
        while time.monotonic() < deadline:
            time.sleep(_RETRY_SECONDS)
            yield
        raise WarehouseBusy(f"{cause} Close its connection, then run this again.")

    def _follow_run(self, con: DuckDBPyConnection) -> None:
        if self._run_position is None:
            if self._is_in_run and self._is_checked:
                self._run_position = history.position(con)
            return
        try:
            is_same = history.has_passed(con, self._run_position)
        except duckdb.CatalogException:
            is_same = False
        if not is_same:
            raise diagnosis.replaced(self.path)

    def _require_run_file(self) -> None:
        if self._run_position and not self.exists():
            raise diagnosis.replaced(self.path) from None

    def _require_same_file(self, opened: os.stat_result) -> None:
        if not self.exists() or not os.path.samestat(opened, self.path.stat()):
            raise diagnosis.replaced(self.path)
