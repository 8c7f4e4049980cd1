"""Brings messages and threads up to date with the copies that changed.

Copies that share any key form a cluster. Identity and threading are pure functions of a cluster, so
working out the touched clusters again gives what a rebuild would, and only rows that differ are written.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.landing.copies import CopyChange
from destination_warehouse.landing.copy_state import CopyState
from destination_warehouse.store.frugal import drop_cache
from destination_warehouse.store.hashing import hash_texts
from destination_warehouse.store.revisions import next_revision, note_removed
from destination_warehouse.store.sql import (
    delete_ids,
    fetch_column,
    fetch_dicts,
    fetch_rows,
    ids_filter,
    insert_rows,
    load_sql,
    registered,
)
from destination_warehouse.tables.evidence import Evidence, Groups, copies_by_group
from destination_warehouse.tables.identity import TextSource, identify
from destination_warehouse.tables.threading import thread


class Placement(NamedTuple):
    content_id: int
    cluster: int
    email_id: int
    message_id: str
    copy_rank: int
    thread_id: str
    parent_message_id: str | None
    depth: int


def remodel(con: DuckDBPyConnection, changes: Sequence[CopyChange], *, keep_deleted: bool) -> None:
    """For changes whose states and readings are already stored."""
    shown = {
        change.after.content_id
        for change in changes
        if change.after and change.after.content_id and (keep_deleted or not change.after.is_deleted)
    }
    earlier = {change.before.content_id for change in changes if change.before.content_id}
    placed = set(_content_ids(con, ids_filter("content_id", earlier)))
    relabelled = {
        change.before.content_id for change in changes if _shows_a_change(change.before, change.after)
    }
    arrived, left = shown - placed, placed - shown
    touched = left | (placed & relabelled)
    if not arrived and not touched:
        return

    linked = _linked_to(con, arrived)
    drop_cache(con)
    before = _placements_in_clusters_of(con, touched | linked)
    drop_cache(con)
    copies = _gather(con, (before.keys() | arrived) - left)
    drop_cache(con)
    after = {placement.content_id: placement for placement in place(copies, partial(_read_texts, con))}
    moved = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    delete_ids(con, "_store.placements", "content_id", moved & before.keys())
    insert_rows(con, "_store.placements", [after[key] for key in sorted(moved & after.keys())])

    altered = touched | {key for key in moved if before.get(key, ())[2:] != after.get(key, ())[2:]}
    stale = {side[key].email_id for side in (before, after) for key in altered if key in side}
    held = stale & {placement.email_id for placement in before.values()}
    _rewrite_messages(con, held, [placement for placement in after.values() if placement.email_id in stale])


def place(copies: Sequence[Evidence], read_texts: TextSource) -> list[Placement]:
    """For whole clusters."""
    links: Groups[int] = Groups()
    for copy in copies:
        links.join(
            copy.content_key, (copy.id_key, copy.relay_key, copy.gmail_thread_key, *copy.reference_keys)
        )
    clusters = {}
    for members in copies_by_group(links, copies):
        content_ids = [copy.content_id for copy in members]
        clusters.update(dict.fromkeys(content_ids, min(content_ids)))
    messages = identify(copies, read_texts)
    places = thread(messages)
    return [
        Placement(
            copy.content_id,
            clusters[copy.content_id],
            hash_texts(message.message_id),
            message.message_id,
            rank,
            *places[message.message_id],
        )
        for message in messages
        for rank, copy in enumerate(message.copies)
    ]


def _shows_a_change(before: CopyState, after: CopyState | None) -> bool:
    return after is None or (before.label_ids, before.is_deleted) != (after.label_ids, after.is_deleted)


def _content_ids(con: DuckDBPyConnection, condition: str) -> list[int]:
    if condition == "false":
        return []
    return fetch_column(con, f"select content_id from _store.placements where {condition}")


def _linked_to(con: DuckDBPyConnection, content_ids: Collection[int]) -> set[int]:
    if not content_ids:
        return set()
    query = load_sql(__package__, "linked_copies").format(arrived=ids_filter("content_id", content_ids))
    return set(fetch_column(con, query))


def _placements_in_clusters_of(con: DuckDBPyConnection, content_ids: Iterable[int]) -> dict[int, Placement]:
    clusters = f"select cluster from _store.placements where {ids_filter('content_id', content_ids)}"
    members = ids_filter("content_id", _content_ids(con, f"cluster in ({clusters})"))
    rows = fetch_dicts(con, f"select * from _store.placements where {members}")
    return {row["content_id"]: Placement(**row) for row in rows}


def _gather(con: DuckDBPyConnection, content_ids: Iterable[int]) -> list[Evidence]:
    """Also leaves the copies in the temporary table `gathered`, from which their messages are made."""
    con.execute(load_sql(__package__, "gather").format(wanted=ids_filter("content_id", content_ids)))
    return [Evidence(**row) for row in fetch_dicts(con, load_sql(__package__, "evidence"))]


def _read_texts(con: DuckDBPyConnection, content_ids: Collection[int]) -> dict[int, str]:
    query = load_sql(__package__, "compared_texts").format(wanted=ids_filter("content_id", content_ids))
    return dict(fetch_rows(con, query))


def _rewrite_messages(con: DuckDBPyConnection, held: set[int], placements: Sequence[Placement]) -> None:
    if not held and not placements:
        return
    revision = next_revision(con)
    current = {placement.email_id for placement in placements}
    if gone := held - current:
        note_removed(con, ids_filter("email_id", gone), revision)
    for table, email_ids in (
        ("messages", held),
        ("message_participants", held),
        ("removed_messages", current),
    ):
        if email_ids:
            with registered(con, "stale", pa.table({"email_id": list(email_ids)})):
                con.execute(f"delete from _store.{table} where email_id in (select email_id from stale)")
    if placements:
        drop_cache(con)
        con.execute("create or replace temporary table placed as select * from _store.placements limit 0")
        insert_rows(con, "placed", placements)
        con.execute(load_sql(__package__, "insert_messages"), {"revision": revision})
        wanted = ids_filter("content_id", (placement.content_id for placement in placements))
        con.execute(load_sql(__package__, "insert_participants").format(wanted=wanted))
