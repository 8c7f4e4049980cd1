"""Takes out of a batch whatever is forgotten or expired, before any of it is written."""

from collections.abc import Collection, Mapping

from duckdb import DuckDBPyConnection

from destination_warehouse.landing.copy_files import note_release
from destination_warehouse.landing.copy_state import CopyKey
from destination_warehouse.landing.packing import unpack
from destination_warehouse.landing.removal import forgettings, left_out
from destination_warehouse.landing.removal.erasure import note_dropped, request_sweep
from destination_warehouse.landing.removal.left_out import LeftOut
from destination_warehouse.landing.removal.retention import EARLIEST_CREDIBLE_MS, held_cutoff_ms
from destination_warehouse.landing.removal.traces import traces_among
from destination_warehouse.landing.sync_states import without_mailboxes
from destination_warehouse.pipeline.batch import Batch
from destination_warehouse.pipeline.erasing.barring import bar_twins
from destination_warehouse.tables.reading import Reading, Row


def screen(con: DuckDBPyConnection, batch: Batch) -> None:
    if forgettings.has_marks(con) or held_cutoff_ms(con):
        _drop_forgotten_mailboxes(con, batch)
        _drop_barred(con, batch)
        readings = {key: each for key, each in batch.readings.finished().items() if key in batch.claims}
        if barred := _expired(con, batch, readings) | _forgotten(con, batch, readings):
            left_out.note_left_out(con, list(barred.values()))
            # A file or a stub may have come before its copy.
            request_sweep(con, at_once=any(copy.cause == "forgotten" for copy in barred.values()))
            _drop_copies(con, batch, barred)
        traces = traces_among(con, batch.other_records)
        batch.other_records = [each for place, each in enumerate(batch.other_records) if place not in traces]
    left_out.note_left_out(con, batch.left_out)
    left_out.drop_left_out(con, batch.readings.keys & batch.claims.keys())


def _drop_forgotten_mailboxes(con: DuckDBPyConnection, batch: Batch) -> None:
    listed = (batch.inventories, batch.rosters, batch.other_records, batch.files, batch.left_out)
    named = {row.mailbox for rows in (*listed, batch.claims.values()) for row in rows if row.mailbox}
    named.update(mailbox for state in batch.states.values() for mailbox in state["mailboxes"])
    if gone := forgettings.forgotten_mailboxes(con, named):
        _drop_copies(con, batch, {key for key in _copies_named(batch) if key[0] in gone})
        batch.inventories = [each for each in batch.inventories if each.mailbox not in gone]
        batch.rosters = [each for each in batch.rosters if each.mailbox not in gone]
        batch.other_records = [each for each in batch.other_records if each.mailbox not in gone]
        batch.states = without_mailboxes(batch.states, gone)


def _drop_barred(con: DuckDBPyConnection, batch: Batch) -> None:
    _drop_copies(con, batch, left_out.barred_among(con, _copies_named(batch)))


def _copies_named(batch: Batch) -> set[CopyKey]:
    return {*batch.claims, *(file.key[:2] for file in batch.files), *(copy.key for copy in batch.left_out)}


def _drop_copies(con: DuckDBPyConnection, batch: Batch, keys: Collection[CopyKey]) -> None:
    if dropped := sum(key in batch.claims and key in batch.readings.keys for key in keys):
        note_dropped(con, dropped)
    batch.claims = {key: claim for key, claim in batch.claims.items() if key not in keys}
    batch.left_out = [copy for copy in batch.left_out if copy.key not in keys]
    if any(file.key[:2] in keys for file in batch.files):
        batch.files = [file for file in batch.files if file.key[:2] not in keys]
        note_release(con)  # a file goes to disk as it arrives


def _expired(
    con: DuckDBPyConnection, batch: Batch, readings: Mapping[CopyKey, Reading]
) -> dict[CopyKey, LeftOut]:
    cutoff_ms = held_cutoff_ms(con)
    times = {
        key: round(reading.facts["received_at"].timestamp() * 1000)
        for key, reading in readings.items()
        if cutoff_ms and reading.facts and reading.facts["received_at"]
    }
    return {
        key: LeftOut(*key, batch.claims[key].gmail_thread_id, "expired", received_at_ms=received_at_ms)
        for key, received_at_ms in times.items()
        if EARLIEST_CREDIBLE_MS <= received_at_ms < cutoff_ms
    }


def _forgotten(
    con: DuckDBPyConnection, batch: Batch, readings: Mapping[CopyKey, Reading]
) -> dict[CopyKey, LeftOut]:
    if not forgettings.has_marks(con):
        return {}
    facts = {key: reading.facts for key, reading in readings.items() if reading.facts}
    people = {
        key: forgettings.traits_of_people(
            _emails_of(facts[key]) if key in facts else forgettings.emails_in(unpack(reading.packed).decode())
        )
        for key, reading in readings.items()
    }
    by_person = _matches(con, people)
    # Only the sender's copy has Bcc, so what one copy shows must go for the others too.
    bar_twins(con, [(number, facts[key]) for key, number in by_person.items() if key in facts])
    by_message = _matches(con, {key: forgettings.traits_of_message(row) for key, row in facts.items()})
    return {
        key: LeftOut(*key, batch.claims[key].gmail_thread_id, "forgotten", number)
        for key, number in (by_message | by_person).items()
    }


def _emails_of(facts: Row) -> set[str]:
    emails = {person.email for person in facts["participants"]} | {facts["from_header_email"]}
    emails.update((facts["reply_to"] or "").split(", "))
    return set(filter(None, emails))


def _matches(con: DuckDBPyConnection, traits: Mapping[CopyKey, set[str]]) -> dict[CopyKey, int]:
    """The copies with a forgotten trait, each with the forgetting."""
    found = forgettings.forgotten_among(con, (each for some in traits.values() for each in some))
    numbers = {key: [found[each] for each in some if each in found] for key, some in traits.items()}
    return {key: max(each) for key, each in numbers.items() if each}
