"""Reads a landed record into its rows of `_store.copy_facts` and `_store.copy_bodies`."""

import html
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from destination_warehouse.mail.addresses import canonical_email
from destination_warehouse.mail.parse import parse_copy
from destination_warehouse.mail.types import ParsedCopy
from destination_warehouse.models.keys import copy_keys
from destination_warehouse.models.press import press_title
from destination_warehouse.store.landing.copies import CopyChange
from destination_warehouse.store.landing.copy_state import CopyKey
from destination_warehouse.store.settings import take_numbers
from destination_warehouse.store.sql import delete_ids, fetch_column, insert_rows

_own_address = lru_cache(maxsize=4096)(canonical_email)


class Reading(NamedTuple):
    facts: tuple[Any, ...] = ()
    bodies: tuple[str | None, ...] = ()
    error: str | None = None


def read_record(record: dict[str, Any], mailbox: str, gmail_thread_id: str | None) -> Reading:
    try:
        parsed = parse_copy(record)
        facts = (*_facts(record, parsed, mailbox), *copy_keys(parsed, mailbox, gmail_thread_id))
    # Whatever one copy does to the parser must not stop the others. An exception's text may quote the mail.
    except Exception as error:
        return Reading(error=f"The record is not a readable Gmail message ({type(error).__name__}).")
    return Reading(facts, (parsed.body_text, parsed.body_html, parsed.new_text))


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
        html.unescape(snippet) if isinstance(snippet, str) else None,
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


def _size(value: Any) -> int | None:
    """Airbyte's own connector sent sizes as floats before its version 1."""
    try:
        size = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return size if 0 <= size < 2**63 else None
