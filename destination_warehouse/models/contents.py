"""Reads a landed record into its rows of `_store.copy_facts` and `_store.copy_bodies`."""

import html
import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from destination_warehouse.mail.addresses import canonical_email
from destination_warehouse.mail.parse import has_content, parse_copies
from destination_warehouse.mail.types import ParsedCopy
from destination_warehouse.models.keys import copy_keys
from destination_warehouse.models.press import press_title
from destination_warehouse.store.landing.copies import CopyChange
from destination_warehouse.store.landing.copy_state import CopyKey
from destination_warehouse.store.settings import take_numbers
from destination_warehouse.store.sql import delete_ids, fetch_column, insert_rows

_GROUP_BYTES = 2**20
_USUAL_REFERENCES = (("&gt;", ">"), ("&lt;", "<"), ("&#39;", "'"), ("&quot;", '"'))

_own_address = lru_cache(maxsize=4096)(canonical_email)


class Reading(NamedTuple):
    facts: tuple[Any, ...] = ()
    bodies: tuple[str | None, ...] = ()
    error: str | None = None


_WITHOUT_CONTENT = Reading(error="The record has no payload object.")


class Unread(NamedTuple):
    record: dict[str, Any]
    mailbox: str
    gmail_thread_id: str | None


class Readings:
    """Reads records in small groups, which `parse_copies` does faster than one at a time."""

    def __init__(self) -> None:
        self._read: dict[CopyKey, Reading] = {}
        self._waiting: dict[CopyKey, Unread] = {}
        self._waiting_bytes = 0

    def add(self, key: CopyKey, unread: Unread, size: int) -> None:
        self._waiting[key] = unread
        self._waiting_bytes += size
        if self._waiting_bytes >= _GROUP_BYTES:
            self._read_waiting()

    def finished(self) -> dict[CopyKey, Reading]:
        self._read_waiting()
        return self._read

    def _read_waiting(self) -> None:
        self._read.update(zip(self._waiting, read_records(list(self._waiting.values())), strict=True))
        self._waiting, self._waiting_bytes = {}, 0


def read_records(group: Sequence[Unread]) -> list[Reading]:
    try:
        return _read_all(group)
    # Whatever one copy does to the parser must not stop the others. An exception's text may quote the mail.
    except Exception as error:
        if len(group) == 1:
            return [Reading(error=f"The record is not a readable Gmail message ({type(error).__name__}).")]
    return [read_records([unread])[0] for unread in group]


def _read_all(group: Sequence[Unread]) -> list[Reading]:
    copies = list(zip(group, parse_copies([unread.record for unread in group]), strict=True))
    facts = [_facts(unread.record, parsed, unread.mailbox) for unread, parsed in copies]
    keys = [copy_keys(parsed, unread.mailbox, unread.gmail_thread_id) for unread, parsed in copies]
    bodies = [(parsed.body_text, parsed.body_html, parsed.new_text) for _, parsed in copies]
    readings = map(Reading, map(operator.add, facts, keys), bodies)
    return [
        reading if has_content(unread.record) else _WITHOUT_CONTENT
        for unread, reading in zip(group, readings, strict=True)
    ]


def save_readings(
    con: DuckDBPyConnection, changes: Sequence[CopyChange], readings: Mapping[CopyKey, Reading]
) -> None:
    """Stores the reading of each copy that lacks one, notes it in its state, and drops what it replaces."""
    outdated = [
        change.before.content_id
        for change in changes
        if change.before.content_id and not (change.after and change.after.content_id)
    ]
    delete_ids(con, "_store.copy_facts", "content_id", outdated)
    delete_ids(con, "_store.copy_bodies", "content_id", outdated)
    states = [change.after for change in changes if change.after]
    _note_mailboxes(con, {state.mailbox for state in states})
    unread = [s for s in states if s.record_hash is not None and s.content_id is None and s.key in readings]
    if not unread:
        return
    facts, bodies = [], []
    for content_id, state in enumerate(unread, take_numbers(con, "content_id", len(unread))):
        reading = readings[state.key]
        state.parse_error = reading.error
        if not reading.error:
            state.content_id = content_id
            facts.append((content_id, *reading.facts))
            bodies.append((content_id, *reading.bodies))
    insert_rows(con, "_store.copy_facts", facts)
    insert_rows(con, "_store.copy_bodies", bodies)


def _note_mailboxes(con: DuckDBPyConnection, mailboxes: set[str]) -> None:
    unknown = mailboxes - set(fetch_column(con, "select mailbox from _store.mailboxes"))
    insert_rows(con, "_store.mailboxes", [(mailbox, _own_address(mailbox)) for mailbox in sorted(unknown)])


def _facts(record: Mapping[str, Any], parsed: ParsedCopy, mailbox: str) -> tuple[Any, ...]:
    history_id, snippet = record.get("historyId"), record.get("snippet")
    return (
        None if history_id is None else str(history_id),
        _unescaped(snippet) if isinstance(snippet, str) else None,
        _size(record.get("sizeEstimate")),
        parsed.message_id_header,
        parsed.in_reply_to,
        parsed.sent_at or parsed.received_at,
        parsed.received_at,
        parsed.subject,
        parsed.raw_subject,
        parsed.sender_email,
        parsed.sender_name,
        parsed.from_header_email,
        parsed.auto_submitted_header,
        parsed.precedence_header,
        parsed.list_id_header,
        parsed.list_unsubscribe_header,
        parsed.x_auto_response_suppress_header,
        parsed.x_autoreply_header,
        parsed.x_autorespond_header,
        parsed.is_forward,
        parsed.is_list,
        parsed.is_automated,
        parsed.is_marketing,
        parsed.is_encrypted,
        parsed.is_truncated,
        parsed.sender_email == _own_address(mailbox),
        press_title(parsed.body_text, parsed.new_text),
        parsed.participants,
        [file._replace(size=_size(file.size) or 0) for file in parsed.attachments],
        *parsed.fingerprints,
    )


def _unescaped(snippet: str) -> str:
    """The library takes a call for each reference, and a snippet of quoted mail is full of these."""
    for reference, character in _USUAL_REFERENCES:
        snippet = snippet.replace(reference, character)
    return html.unescape(snippet)


def _size(value: Any) -> int | None:
    """Airbyte's own connector sent sizes as floats before its version 1."""
    try:
        size = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return size if 0 <= size < 2**63 else None
