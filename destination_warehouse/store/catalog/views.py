"""The public tables: one view per file in a stage's `views/`, documented by its own comments.

A file starts with a description, then these fields:

    -- key: a, b
    -- month: column                  if rows belong to a month
    -- grouped by: column             an id in `_store.messages`, if DuckDB cannot spill the view's aggregates
    -- content: a, b                  what holds mail's text, and `export_content: false` leaves out
    -- log: of what                   if rows tell what happened, so that the same mail can give other rows
    -- references: a, b -> table      once for each; add `(x, y)` unless it is that table's key

A comment at the end of a line of the last select describes that output column. A file whose name starts
with an underscore is a private view in the `_store` schema.
"""

import re
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from itertools import takewhile

from duckdb import DuckDBPyConnection

from destination_warehouse.store.sql import quote_text

_FIELD = re.compile(r"-- (key|month|grouped by|content|log|references): *(.*)")
_REFERENCE = re.compile(r"(.+) -> (\w+)(.*)")
_COLUMN = re.compile(r'(\w+)"?,? +-- (.+)$', re.MULTILINE)


@dataclass(frozen=True)
class Reference:
    columns: tuple[str, ...]
    table: str
    target_columns: tuple[str, ...]  # empty for that table's key


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    month: str | None
    content: tuple[str, ...]
    is_log: bool
    references: tuple[Reference, ...]
    columns: dict[str, str]
    query: str
    grouped_by: str | None = None
    # By an export's choice.
    left_out: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        """What to select from, to get the columns that are not left out."""
        return self.source_where("true") if self.left_out else self.name

    def source_where(self, condition: str) -> str:
        names = ", ".join(f'"{column}"' for column in self.left_out)
        return f"(select * {names and f'exclude ({names})'} from {self.name} where {condition})"

    @property
    def is_public(self) -> bool:
        return "." not in self.name


def read_views(folder: Traversable) -> list[Table]:
    scripts = (
        [script for script in folder.iterdir() if script.name.endswith(".sql")] if folder.is_dir() else []
    )
    return [
        _parse(script.name.removesuffix(".sql"), script.read_text(encoding="utf-8")) for script in scripts
    ]


def create_view(con: DuckDBPyConnection, table: Table) -> None:
    con.execute(f"create or replace view {table.name} as {table.query}")
    if table.is_public:
        comments = [f"comment on view {table.name} is {quote_text(table.description)}"] + [
            f'comment on column {table.name}."{column}" is {quote_text(description)}'
            for column, description in table.columns.items()
        ]
        con.execute(";".join(comments))


def _parse(stem: str, query: str) -> Table:
    header = list(takewhile(lambda line: line.startswith("--"), query.splitlines()))
    fields = [(match[1], match[2]) for match in map(_FIELD.match, header) if match]
    last_select = query[query.rfind("\nselect") :]
    return Table(
        name=f"_store.{stem[1:]}" if stem.startswith("_") else stem,
        description=" ".join(line[2:].strip() for line in header if not _FIELD.match(line)),
        key=_names(dict(fields).get("key", "")),
        month=dict(fields).get("month"),
        content=_names(dict(fields).get("content", "")),
        is_log="log" in dict(fields),
        references=tuple(
            Reference(_names(columns), table, _names(targets))
            for field, value in fields
            if field == "references"
            for columns, table, targets in _REFERENCE.findall(value)
        ),
        columns=dict(_COLUMN.findall(last_select)),
        query=query,
        grouped_by=dict(fields).get("grouped by"),
    )


def _names(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))
