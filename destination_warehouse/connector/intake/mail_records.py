"""What a record of one of the four mail streams claims."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson

from destination_warehouse.connector.intake.streams import Stream
from destination_warehouse.connector.protocol import storable, to_json
from destination_warehouse.landing.copy_state import DERIVED_PREFIX, CopyState, Rank
from destination_warehouse.landing.listings import Inventory, Roster
from destination_warehouse.landing.removal.left_out import LeftOut
from destination_warehouse.landing.versions import FILE_VERSION, dated, is_from_gmail
from destination_warehouse.mail.parse import has_content
from destination_warehouse.pipeline.batch import Batch
from destination_warehouse.store.hashing import hash_bytes
from destination_warehouse.tables.reading import RawCopy
from destination_warehouse.tables.weights import weight_of

Record = dict[str, Any]

# A record with no more than these says that a copy exists and what labels it has.
_FIELDS_WITHOUT_CONTENT = frozenset({"id", "threadId", "labelIds", "historyId"})
# These are about the observation and not the mail, so they are not stored with it.
_ENVELOPE = frozenset(
    {"mailbox", "_version", "_observed_at", "_may_be_cut", "_ab_cdc_deleted_at", "_row_deleted"}
)
_BYTES_PER_LISTED_ID = 80


class Unkeyed(Exception):
    """The record does not say which mail it is about."""


class Arrival(NamedTuple):
    """How a record came."""

    stream: Stream
    mailbox: str
    run: int
    emitted_at_ms: int


def add_mail_record(batch: Batch, record: Record, arrival: Arrival) -> None:
    stream, version = arrival.stream, version_of(record)
    if not arrival.emitted_at_ms:
        arrival = arrival._replace(emitted_at_ms=time.time_ns() // 1_000_000)
    if stream.name == "message_inventory":
        _add_inventory(batch, record, arrival.mailbox, version)
    elif stream.name == "threads_details":
        _add_thread(batch, record, arrival, version)
    else:
        gmail_id = id_in(record, "message_id" if stream.name == "message_labels" else "id")
        if _is_tombstone(record):
            batch.add_claim(CopyState(arrival.mailbox, gmail_id, tombstone_version=version))
        elif stream.name == "message_labels":
            batch.add_claim(claim := _sighting(record, arrival, gmail_id, version))
            if isinstance(rule := record.get("_left_out"), str):
                batch.left_out.append(
                    LeftOut(*claim.key, claim.gmail_thread_id, "excluded", address_rule=rule)
                )
        else:
            claim = _sighting(record, arrival, gmail_id, version)
            claim.messages_generation, claim.messages_run = stream.generation, arrival.run
            _add_copy(batch, claim, record)


def _add_inventory(batch: Batch, record: Record, mailbox: str, version: str) -> None:
    ids, start, end = record.get("ids"), record.get("range_start") or "", record.get("range_end") or None
    if not isinstance(ids, list) or not all(isinstance(text, str) for text in (start, end or "", *ids)):
        raise Unkeyed
    if is_from_gmail(version):
        batch.inventories.append(Inventory(mailbox, version, start, end, ids))
        batch.size += _BYTES_PER_LISTED_ID * len(ids)


def _add_thread(batch: Batch, record: Record, arrival: Arrival, version: str) -> None:
    thread_id = id_in(record, "id")
    messages, members = record.get("messages") or [], record.get("_members") or []
    if not isinstance(messages, list) or not isinstance(members, list):
        raise Unkeyed
    keyed = [resource for resource in (*messages, *members) if _has_id(resource, "id")]
    for resource in keyed:
        gmail_id = id_in(resource, "id")
        # In a thread from files, each message has the date of its own export.
        is_shared = "_version" in record and is_from_gmail(version)
        own_version = version if is_shared else max(version, version_of(resource))
        claim = _sighting(resource, arrival, gmail_id, own_version)
        claim.gmail_thread_id = claim.gmail_thread_id or thread_id
        claim.threads_generation, claim.threads_run = arrival.stream.generation, arrival.run
        _add_copy(batch, claim, resource)
    if len(keyed) < len(messages) + len(members):
        raise Unkeyed
    # Scope may hide some of `messages`, so only `_members` tells what is gone. A file never does.
    if (members or _is_tombstone(record)) and is_from_gmail(version):
        ids = [id_in(member, "id") for member in members]
        batch.rosters.append(Roster(arrival.mailbox, thread_id, version, ids))


def _add_copy(batch: Batch, claim: CopyState, record: Record) -> None:
    resource = {name: value for name, value in record.items() if name not in _ENVELOPE and value is not None}
    if resource.keys() <= _FIELDS_WITHOUT_CONTENT:
        batch.add_claim(claim)
        return
    if claim.gmail_thread_id:
        resource["threadId"] = claim.gmail_thread_id
    try:
        text = orjson.dumps(resource)
    except orjson.JSONEncodeError:
        resource = {**storable(resource), "_row_truncated": True}
        text = to_json(resource)
    claim.record_hash = hash_bytes(text)
    _place_among_rivals(claim, resource, _rank(resource, may_be_cut=bool(record.get("_may_be_cut"))))
    if batch.add_claim(claim):
        # orjson's result keeps a buffer several times its length.
        text = memoryview(text).tobytes()
        batch.readings.add(claim.key, RawCopy(text, claim.mailbox, claim.gmail_thread_id))
        batch.size += weight_of(text)


def _rank(resource: Record, *, may_be_cut: bool) -> Rank:
    if not has_content(resource):
        return Rank.NOTHING
    if resource.get("_metadata_only"):
        return Rank.METADATA
    if resource.get("_row_truncated"):
        return Rank.CUT
    return Rank.MAY_BE_CUT if may_be_cut else Rank.WHOLE


def _place_among_rivals(claim: CopyState, resource: Record, rank: Rank) -> None:
    """Sets what decides between this record and others of the same copy."""
    claim.record_rank, claim.record_version = rank, claim.labels_version
    if claim.imported_at_ms is not None:
        claim.record_read_at_ms = claim.imported_at_ms
        if rank in (Rank.CUT, Rank.MAY_BE_CUT):
            claim.partial_size = _body_size(resource.get("payload"))
    if claim.gmail_id.startswith(DERIVED_PREFIX):
        claim.received_at_ms = _number(resource.get("internalDate"))


def _sighting(record: Record, arrival: Arrival, gmail_id: str, version: str) -> CopyState:
    labels, thread_id = record.get("labelIds"), record.get("threadId")
    is_from_file = not is_from_gmail(version)
    return CopyState(
        arrival.mailbox,
        gmail_id,
        gmail_thread_id=str(thread_id) if thread_id else None,
        labels_version=version,
        label_ids=sorted(set(map(str, labels))) if isinstance(labels, list) else [],
        seen_version=FILE_VERSION if is_from_file else version,
        imported_at_ms=arrival.emitted_at_ms if is_from_file else None,
    )


def _body_size(payload: Any) -> int:
    """Unlike `sizeEstimate`, this does not change with the labels that an export puts in a header."""
    size, parts = 0, [payload]
    while parts:
        if isinstance(part := parts.pop(), dict):
            body, children = part.get("body"), part.get("parts")
            size += (_number(body.get("size")) or 0) if isinstance(body, dict) else 0
            parts += children if isinstance(children, list) else []
    return min(size, 2**62)


def _number(value: Any) -> int | None:
    digits = str(value)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) <= 18 else None


def _has_id(record: Any, field: str) -> bool:
    return isinstance(record, dict) and isinstance(record.get(field), str | int) and record[field] != ""


def id_in(record: Any, field: str) -> str:
    if not _has_id(record, field):
        raise Unkeyed
    return str(record[field])


def version_of(record: Mapping[str, Any]) -> str:
    """Airbyte's own connector sends no `_version`, but a history id rises in the same way."""
    digits = str(record.get("_version") or record.get("historyId") or "")
    is_usable = digits.isascii() and digits.isdigit() and len(digits) <= 24
    return dated(digits.zfill(24) if is_usable else FILE_VERSION, _observed_at_ms(record))


def _observed_at_ms(record: Mapping[str, Any]) -> int | None:
    try:
        moment = datetime.fromisoformat(str(record["_observed_at"]))
    except (KeyError, ValueError):
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def _is_tombstone(record: Record) -> bool:
    return bool(record.get("_row_deleted") or record.get("_ab_cdc_deleted_at"))
