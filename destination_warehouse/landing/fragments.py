"""Drops what is left of a cut message once the whole one is held, where ids cannot tell that they are one.

An id from an ordinary mbox is a hash of the message, so cutting the message changes it. The fragment is
known by its time of arrival, and by holding nothing that the other copy does not begin with.
"""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.landing.copies import CopyChange, held_copies
from destination_warehouse.landing.copy_state import CopyKey, CopyState, Rank
from destination_warehouse.store.sql import fetch_column, fetch_rows, ids_filter, load_sql, registered

# A cut just after a message leaves the start of the next one's separator, which is read as part of the first.
_STRAY_SEPARATOR = re.compile(rb"\n\r?\nFrom [^\n]*+(?:\n[^\n:]*+)?\Z")

_Headers = tuple[tuple[str, str], ...]


class _Content(NamedTuple):
    change: CopyChange
    state: CopyState
    extent: tuple[int, int]  # its rank and size
    headers: _Headers
    text: bytes


def drop_fragments(
    con: DuckDBPyConnection, changes: Sequence[CopyChange], record_of: Callable[[CopyKey], bytes]
) -> list[CopyChange]:
    """The changes, with those that drop a fragment. It may be stored, or arriving: see `record_of`."""
    arrivals = [c.after for c in changes if c.after and c.needs_record and c.after.received_at_ms is not None]
    if not arrivals:
        return list(changes)
    known = {change.before.key: change for change in [*_stored_rivals(con, arrivals), *changes]}
    by_moment = defaultdict(list)
    for change in known.values():
        if change.after and change.after.received_at_ms is not None:
            by_moment[change.after.mailbox, change.after.received_at_ms].append(change)
    for group in by_moment.values():
        if len(group) > 1 and any(change.after and _may_be_fragment(change.after) for change in group):
            for fragment in list(_fragments(list(_contents(con, group, record_of)))):
                fragment.change.after = None
    return list(known.values())


def _may_be_fragment(state: CopyState) -> bool:
    return state.record_rank in (Rank.CUT, Rank.MAY_BE_CUT)


def _stored_rivals(con: DuckDBPyConnection, arrivals: Sequence[CopyState]) -> list[CopyChange]:
    columns = {
        "mailbox": [state.mailbox for state in arrivals],
        "received_at_ms": [state.received_at_ms for state in arrivals],
        "record_rank": [state.record_rank for state in arrivals],
    }
    with registered(con, "arrivals", pa.table(columns)):
        row_ids = fetch_column(con, load_sql(__package__, "rivals_of_fragments"), [Rank.WHOLE.value])
    return held_copies(con, row_ids)


def _contents(
    con: DuckDBPyConnection, group: Sequence[CopyChange], record_of: Callable[[CopyKey], bytes]
) -> Iterator[_Content]:
    wanted = ids_filter("record_id", (c.after.record_id for c in group if c.after and c.after.record_id))
    stored = dict(fetch_rows(con, f"select record_id, record from _store.landed_copies where {wanted}"))
    for change in group:
        assert change.after
        record = orjson.loads(stored.get(change.after.record_id) or record_of(change.after.key))
        try:
            headers = tuple((h["name"], h["value"]) for h in record["payload"].get("headers") or ())
            text = b"\n".join(_texts(record["payload"]))
            extent = change.after.record_rank, int(record["sizeEstimate"])
            yield _Content(change, change.after, extent, headers, text)
        except (AttributeError, LookupError, TypeError, ValueError):
            continue  # not in the shape that the source gives, so it is kept


def _texts(part: Mapping[str, Any]) -> Iterator[bytes]:
    body = part.get("body") or {}
    if body.get("data"):
        yield base64.urlsafe_b64decode(body["data"] + "==").strip()
    elif body.get("size") and not part.get("parts"):
        yield f"{part.get('filename')!a} {body['size']}".encode()  # all that a record has of a file
    for child in part.get("parts") or ():
        yield from _texts(child)


def _fragments(contents: Sequence[_Content]) -> Iterator[_Content]:
    # The cut may lie in the last header, so only those before it must be equal.
    by_opening = defaultdict(list)
    for content in contents:
        if _may_be_fragment(content.state):
            by_opening[content.headers[:-1]].append(content)
    lengths = set(map(len, by_opening))
    for whole in contents:
        for length in lengths:
            candidates = by_opening.get(whole.headers[:length], ())
            yield from (part for part in candidates if part.extent < whole.extent and _begins(whole, part))


def _begins(whole: _Content, part: _Content) -> bool:
    if part.headers == whole.headers and _STRAY_SEPARATOR.sub(b"", part.text).rstrip() == whole.text:
        return True
    if part.state.record_rank != Rank.CUT:
        return part.headers == whole.headers and whole.text.startswith(part.text)
    # The line with the cut may decode to anything: it may end inside a character, an escape or a boundary.
    sure_text = part.text.rstrip(b"\0").rpartition(b"\n")[0].rstrip()
    if part.headers == whole.headers:
        return whole.text.startswith(sure_text)
    # Where the cut lies in the headers, only a last line that lacks its colon is read as text.
    count = len(part.headers)
    if sure_text or len(whole.headers) < count:
        return False
    if part.text or not count:
        return part.headers == whole.headers[:count]
    (name, value), (whole_name, whole_value) = part.headers[-1], whole.headers[count - 1]
    return name == whole_name and whole_value.startswith(value.rstrip("\0").partition("=?")[0])
