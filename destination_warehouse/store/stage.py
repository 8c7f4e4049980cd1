"""What every stage declares, and what the pipeline may ask of it.

Only landed records, files, sync state and what the user gave are original. All else belongs to one stage,
which alone writes it. A stage that also holds what the user gave, as categories do, must keep that in its own
`rebuild`. A stage's module is imported by every command, so it imports its work late.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from destination_warehouse.core.config import DestinationConfig
    from destination_warehouse.core.progress import Progress
    from destination_warehouse.store.database import Database

_CREATED_TABLE = re.compile(r"^create table (_store\.\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """What a stage works with. The pipeline holds `db.writer()` meanwhile."""

    db: "Database"
    config: "DestinationConfig"
    progress: "Progress"
    # Called by a slow stage after a commit, with no connection open, so that its work so far can be found.
    share: Callable[[], None] = lambda: None
    # A stage is only keeping pace with another, and will be called again when that one has finished.
    is_interim: bool = False
    # Called by such a stage when it has read what it needs, so that the other can go on beside it.
    done_reading: Callable[[], None] = lambda: None
    # A config that is there only for its secrets. They open the places that the warehouse already writes to.
    lender: "DestinationConfig | None" = None


@dataclass(frozen=True)
class LargeTable:
    """Lets an export avoid reading a stored table whole. One that is not declared is only slower."""

    name: str
    # The ascending column by which the rows of some mail are picked. `record_id`, `content_id` and `email_id`
    # need nothing more. For any other, `ids_query` gives its values for the messages in `$email_ids`.
    id_column: str
    ids_query: str | None = None
    # A row never changes and its id is never reused, so the ids alone tell whether the table has changed.
    is_immutable: bool = False
    # Columns of an immutable table that are too large to compare, and for which the id stands in.
    bulky_columns: tuple[str, ...] = ()


class Stage(ABC):
    """Beside a stage's module, `sql/stored.sql` creates its tables and `views/` holds a file for each view.

    A column that is added to `stored.sql` appears in existing warehouses, null until the stage fills it.
    """

    name: str
    # Raise it when the stage would now give other rows for the same input.
    version: int = 1
    reads: tuple[str, ...] = ()
    # Patterns of names in the warehouse's folder of side files. A purge deletes them.
    side_files: tuple[str, ...] = ()
    # Quick enough to catch up after every batch of the stages whose tables it reads.
    keeps_pace: bool = False
    # Whether Parquet and `publish` get its public views.
    is_exported: bool = True
    large_tables: tuple[LargeTable, ...] = ()
    # Its public views that show bulky columns, and are exported a slice of the mail at a time. Each row must
    # be made from one copy, or from the message of which that is the surviving copy, and belong to the month
    # in which it was sent. Which rows there are must not depend on a bulky column's value.
    views_by_copy: tuple[str, ...] = ()
    # Its public views in which each row is made from one thread, so that a publish can pass over the others.
    views_by_thread: tuple[str, ...] = ()
    # The stored tables of which those read only that thread's rows, each with its column of `placements`.
    stored_by_thread: tuple[tuple[str, str], ...] = ()

    @abstractmethod
    def catch_up(self, run: Run) -> None:
        """Does what is missing or outdated, in steps that the next run continues after any stop."""

    def do_slow_work(self, run: Run) -> bool:
        """What no other stage should wait for. Says whether it did any, so that the later ones go again."""
        return False

    @abstractmethod
    def forget(self, run: Run) -> None:
        """Drops all that was made from mail that is no longer held."""

    @abstractmethod
    def outdate(self, con: "DuckDBPyConnection") -> None:
        """Leaves all its work to be redone by `catch_up`, and readable until then."""

    def rebuild(self, con: "DuckDBPyConnection") -> None:
        """Leaves all its work to be redone by `catch_up`, trusting none of it."""
        for table in self.tables:
            con.execute(f"delete from {table}")

    def upgrade(self, con: "DuckDBPyConnection") -> None:  # noqa: B027
        """Does, once its tables are in place, what cannot wait for the next run. It may be called again."""

    def backlog(self, con: "DuckDBPyConnection") -> int | None:
        """How many things `catch_up` has left to do, or None if that cannot be told from the file."""
        return None

    @property
    def folder(self) -> Traversable:
        return files(type(self).__module__.rpartition(".")[0])

    @cached_property
    def stored_sql(self) -> str:
        script = self.folder / "sql" / "stored.sql"
        return script.read_text(encoding="utf-8") if script.is_file() else ""

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(_CREATED_TABLE.findall(self.stored_sql))
