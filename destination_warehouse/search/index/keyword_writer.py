"""Brings the keyword index up to date with the warehouse."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from destination_warehouse.core.progress import Progress
from destination_warehouse.search.index.documents import Entry, to_document
from destination_warehouse.search.index.entries import (
    read_attached,
    read_contents,
    read_summaries,
    with_files,
)
from destination_warehouse.search.index.folders import IndexHome
from destination_warehouse.search.index.keyword_index import (
    CHECKPOINT_TAG,
    Checkpoint,
    KeywordIndex,
    create_folder,
    open_folder,
    with_ids,
)
from destination_warehouse.search.index.mapped_pages import releasing_pages
from destination_warehouse.store.database import Database
from destination_warehouse.store.frugal import fetch_frugally
from destination_warehouse.store.settings import get_setting
from destination_warehouse.store.sql import fetch_column, fetch_rows, load_sql
from destination_warehouse.tables.stage import count_missing_copies
from destination_warehouse.tables.weights import BYTES_PER_PARTICIPANT

# A page holds one of the loader's batches, and the heap turns it into one segment, which spares merges.
_PAGE_MESSAGES = 6000
_PAGE_BYTES = 80_000_000
_WRITER_HEAP_BYTES = 64_000_000
# Between the batches of a run. Reading them takes several scans of all mail.
_SECONDS_BETWEEN_WARNINGS = 60


class _Span(NamedTuple):
    first: int
    last: int
    messages: int


class _Page(NamedTuple):
    entries: Iterator[Entry]
    held_ids: list[int]  # those of the entries that the index already has


class _Backlog(NamedTuple):
    since: int
    removed_ids: list[int]
    spans: list[_Span]


def update_keyword_index(
    db: Database,
    progress: Progress,
    *,
    is_interim: bool = False,
    done_reading: Callable[[], None] = lambda: None,
) -> None:
    """Indexes what changed since the last call, or everything if there is no index of this warehouse."""
    with IndexHome(db.path, "keywords").updating(db) as update:
        held = KeywordIndex.open(update.folder)
        with db.read() as con:
            warehouse_id = get_setting(con, "warehouse_id")
            if not (update.begin(con) and held and held.checkpoint.warehouse_id == warehouse_id):
                held = None
            goal = _checkpoint(con, held.checkpoint if held else None, is_interim=is_interim)
            backlog = _backlog(con, held.checkpoint.revision if held else -1)
            # Most calls have one page, and so open the database once.
            pages = [_read_page(db, con, held, backlog.since, span) for span in backlog.spans[:1]]
        done_reading()
        folder = held.folder if held else update.start_afresh()
        if held is None:
            create_folder(folder)
        if held is None or held.checkpoint != goal:
            with releasing_pages(folder):
                _write(folder, _pages(db, held, backlog, pages, progress), backlog.removed_ids, goal)
        update.finish(folder)


def _checkpoint(con: DuckDBPyConnection, held: Checkpoint | None, *, is_interim: bool) -> Checkpoint:
    revision = get_setting(con, "revision")
    is_recent = held and is_interim and abs(time.time() - held.warnings_time) < _SECONDS_BETWEEN_WARNINGS
    if held and (is_recent or held.warnings_revision == revision):
        warnings, warnings_revision, warnings_time = (
            held.sender_warnings,
            held.warnings_revision,
            held.warnings_time,
        )
    else:
        rows = fetch_frugally(
            con, "select sender_warning, list(email_id) from _store.sender_warnings group by all"
        )
        warnings = dict(zip(rows[0].to_pylist(), rows[1].to_pylist(), strict=True))
        warnings_revision, warnings_time = revision, time.time()
    return Checkpoint(
        warehouse_id=get_setting(con, "warehouse_id"),
        revision=revision,
        labels=[list(label) for label in fetch_rows(con, load_sql(__package__, "label_names"))],
        missing_copies=count_missing_copies(con),
        sender_warnings=warnings,
        warnings_revision=warnings_revision,
        warnings_time=warnings_time,
    )


def _backlog(con: DuckDBPyConnection, since: int) -> _Backlog:
    removed = fetch_column(con, "select email_id from _store.removed_messages where revision > ?", [since])
    params = {"revision": since, "bytes_per_participant": BYTES_PER_PARTICIPANT}
    changed = fetch_frugally(con, load_sql(__package__, "changed_messages"), params)
    spans: list[_Span] = []
    first = messages = weight = 0
    for batch in changed.to_batches(_PAGE_MESSAGES):
        for content_id, size in zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True):
            first = first if messages else content_id
            messages += 1
            weight += size
            if messages == _PAGE_MESSAGES or weight >= _PAGE_BYTES:
                spans.append(_Span(first, content_id, messages))
                messages = weight = 0
    if messages:
        spans.append(_Span(first, content_id, messages))
    return _Backlog(since, removed, spans)


def _pages(
    db: Database, held: KeywordIndex | None, backlog: _Backlog, read: list[_Page], progress: Progress
) -> Iterator[_Page]:
    """A message that changes meanwhile takes a revision past the goal, so the next update sees to it."""
    done, total = 0, sum(span.messages for span in backlog.spans)
    for span in backlog.spans:
        if not read:
            with db.read() as con:
                read.append(_read_page(db, con, held, backlog.since, span))
        yield read.pop()
        done += span.messages
        if len(backlog.spans) > 1:
            progress.update("Indexing words", done, total)


def _read_page(
    db: Database, con: DuckDBPyConnection, held: KeywordIndex | None, since: int, span: _Span
) -> _Page:
    bounds = {"revision": since, "first": span.first, "last": span.last}
    summaries = read_summaries(con, load_sql(__package__, "summaries"), bounds)
    # A label or category changes far more often than a text. The index has the text at hand, whereas the
    # database would decompress a whole row group for each message.
    hits = held.best(with_ids(each.email_id for each in summaries), len(summaries)) if held else []
    contents = {old.summary.content_id: old.content for old in map(held.entry, hits)} if held else {}
    contents |= read_contents(con, {each.content_id for each in summaries} - contents.keys())
    # A reply is stored beside what it quotes, which then compresses to nothing.
    summaries.sort(key=lambda each: (each.thread_id, each.sent_at or 0, each.email_id))
    entries = [Entry(each, contents[each.content_id]) for each in summaries]
    attached = read_attached(con, [each.email_id for each in summaries])
    return _Page(with_files(db, entries, attached), [hit.email_id for hit in hits])


def _write(folder: Path, pages: Iterator[_Page], removed_ids: list[int], goal: Checkpoint) -> None:
    writer = open_folder(folder).writer(_WRITER_HEAP_BYTES, num_threads=1)
    try:
        # Removals come first: a message may have left and come back.
        if removed_ids:
            writer.delete_documents_by_query(with_ids(removed_ids))
        for number, page in enumerate(pages):
            # Tantivy queues 10,000 documents whatever their size, and only a commit waits for them.
            if number:
                writer.commit()
            if page.held_ids:
                writer.delete_documents_by_query(with_ids(page.held_ids))
            for entry in page.entries:
                writer.add_document(to_document(entry))
        writer.delete_documents_by_term("tags", CHECKPOINT_TAG)
        writer.add_document(goal.to_document())
        writer.commit()
    finally:
        # This also lets go of tantivy's lock, and discards whatever was not committed.
        writer.wait_merging_threads()
