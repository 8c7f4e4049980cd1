"""Reads from the warehouse what the keyword index holds of each message."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import orjson
from duckdb import DuckDBPyConnection

from destination_warehouse.enrich.attachments.storage import read_texts
from destination_warehouse.search.index.documents import Content, Entry, File, Summary
from destination_warehouse.store.database import Database
from destination_warehouse.store.frugal import fetch_frugally
from destination_warehouse.store.sql import (
    Parameters,
    fetch_column,
    fetch_dicts,
    fetch_value,
    ids_filter,
    load_sql,
)

_JSON_COLUMNS = ("gmail_ids", "label_ids", "people")
_TEXTS_AT_A_TIME = 100


class Attached(NamedTuple):
    """A `File` whose text has yet to be fetched."""

    name: str
    members: list[str]
    text_id: int


def read_summaries(con: DuckDBPyConnection, query: str, params: Parameters = None) -> list[Summary]:
    summaries = []
    for row in _fetch_after_long_scan(con, query, params):
        for column in _JSON_COLUMNS:
            row[column] = orjson.loads(row[column])
        summaries.append(Summary(**row))
    return summaries


def read_contents(con: DuckDBPyConnection, content_ids: Collection[int]) -> dict[int, Content]:
    query = load_sql(__package__, "contents").format(wanted=ids_filter("content_id", content_ids))
    return {row.pop("content_id"): Content(**row) for row in fetch_dicts(con, query)}


def read_attached(con: DuckDBPyConnection, email_ids: Collection[int]) -> dict[int, list[Attached]]:
    if not email_ids or fetch_value(con, "select 1 from _store.attachment_texts limit 1") is None:
        return {}
    return _by_email_id(
        con, load_sql(__package__, "attached").format(wanted=ids_filter("email_id", email_ids))
    )


def with_files(db: Database, entries: list[Entry], attached: dict[int, list[Attached]]) -> Iterator[Entry]:
    """Empties `entries`. A small file may hold a vast text, so only a few are read at a time."""
    waiting: list[Entry] = []
    text_ids: set[int] = set()
    while entries:
        entry = entries.pop()
        if files := attached.get(entry.summary.email_id):
            waiting.append(entry)
            text_ids.update(file.text_id for file in files)
        else:
            yield entry
        if waiting and (len(text_ids) >= _TEXTS_AT_A_TIME or not entries):
            with db.read() as con:
                texts = read_texts(con, text_ids)
            for each in waiting:
                files = attached[each.summary.email_id]
                yield each._replace(
                    files=[File(one.name, one.members, texts.get(one.text_id, "")) for one in files]
                )
            waiting, text_ids = [], set()


def deleted_content_ids(con: DuckDBPyConnection) -> list[int]:
    """Of the copies that are marked as deleted, and so are part of no message."""
    return fetch_column(con, load_sql(__package__, "deleted_copies"))


def read_copies(db: Database, content_ids: Collection[int]) -> Iterator[Entry]:
    """Each copy as if it were a message, with its `content_id` for an `email_id`."""
    wanted = ids_filter("content_id", content_ids)
    with db.read() as con:
        contents = read_contents(con, content_ids)
        summaries = read_summaries(con, load_sql(__package__, "copy_summaries").format(wanted=wanted))
        attached = _by_email_id(con, load_sql(__package__, "copy_attached").format(wanted=wanted))
    return with_files(db, [Entry(each, contents[each.content_id]) for each in summaries], attached)


def _by_email_id(con: DuckDBPyConnection, query: str) -> dict[int, list[Attached]]:
    found: dict[int, list[Attached]] = {}
    for row in _fetch_after_long_scan(con, query):
        found.setdefault(row.pop("email_id"), []).append(Attached(**row))
    return found


def _fetch_after_long_scan(
    con: DuckDBPyConnection, query: str, params: Parameters = None
) -> list[dict[str, Any]]:
    """An `email_id` is a hash, so finding the people or the files of a few messages reads those of all."""
    rows: list[dict[str, Any]] = fetch_frugally(con, query, params).to_pylist()
    return rows
