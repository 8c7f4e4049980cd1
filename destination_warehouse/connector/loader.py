"""One run of the destination: land and model each batch, acknowledge it, then let the stages catch up."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection

from destination_warehouse.connector.intake.batcher import batches
from destination_warehouse.connector.intake.interpreter import Interpreter
from destination_warehouse.connector.intake.replacement import UNPROVEN_CLEAR
from destination_warehouse.connector.protocol import Message
from destination_warehouse.connector.replacing import replace_rows
from destination_warehouse.core.config import DestinationConfig
from destination_warehouse.core.progress import Progress, QuietProgress
from destination_warehouse.export.stage import check_places
from destination_warehouse.pipeline import running
from destination_warehouse.pipeline.commits import commit_batch
from destination_warehouse.pipeline.runs.log import RunLog, logging_refusal
from destination_warehouse.pipeline.settings import describe_changes
from destination_warehouse.pipeline.stages import TABLES, open_database
from destination_warehouse.pipeline.stopping import deferring_interrupts
from destination_warehouse.store.database import Database
from destination_warehouse.store.files import FileStore
from destination_warehouse.store.settings import get_setting, put_setting
from destination_warehouse.store.stage import Run
from mail_format.people.addresses import canonical_email


def load(
    config: DestinationConfig,
    catalog: Mapping[str, Any],
    messages: Iterable[Message],
    progress: Progress | None = None,
    *,
    skip_embedding: bool = False,
    stop_source: Callable[[], None] | None = None,
    continues: str | None = None,
) -> Iterator[Message]:
    """Yields each state message once everything before it is committed.

    `skip_embedding` holds for this run alone, whereas the warehouse remembers `config`. With `stop_source`,
    Ctrl-C ends the messages, and what has arrived is committed first. `continues` is the position of the
    warehouse whose states the source was given: in any other, its new states would pass over mail.
    """
    db = open_database(config.path, progress=progress)
    db.require_history(continues)
    with logging_refusal(db, config):
        check_inputs(db, config)
    for_this_run = config.model_copy(update={"embed": False}) if skip_embedding else config
    run = Run(db, for_this_run, db.progress)
    with db.writer():
        with db.write() as con:
            changes = describe_changes(get_setting(con, "config"), config)
            _remember(con, config)
            log = RunLog(con, config)
            log.begin(con)
        with log.ending(db):
            for change in changes:
                run.progress.warn(change)
            interpreter = Interpreter(catalog, config.default_mailbox, log.run_id, FileStore(db.path))
            running.prepare(run)
            with deferring_interrupts(stop_source):
                yield from _commit_all(run, log, interpreter, messages)
            _warn_of_doubts(interpreter, run.progress)
            replace_rows(db, list(interpreter.evidence.replacements()), config.deleted_mail)
            running.catch_up(run)


def check_inputs(db: Database, config: DestinationConfig) -> None:
    """Refuses now what would otherwise fail only after hours of loading."""
    check_places(db, config)
    if config.classification:
        from destination_warehouse.enrich.categories.classify import check_files

        check_files(config.classification)


def _warn_of_doubts(interpreter: Interpreter, progress: Progress) -> None:
    for stream, count in interpreter.misfits.items():
        progress.warn(
            f"{count:,} records of the stream {stream} lack a key or are not valid JSON. "
            "They are kept in the table raw_records."
        )
    if interpreter.evidence.may_be_unproven_clear:
        progress.warn(UNPROVEN_CLEAR)


def _commit_all(
    run: Run, log: RunLog, interpreter: Interpreter, messages: Iterable[Message]
) -> Iterator[Message]:
    with ThreadPoolExecutor(1, "indexer") as indexer:
        indexing: Future[None] | None = None
        for batch in batches(log.tally.counting(messages), interpreter.add):
            if batch.rows or batch.states:
                batch.readings.finished()  # before the file is taken, so that no reader waits for the parser
                with run.db.write() as con:
                    commit_batch(con, batch, run.config.deleted_mail)
                    log.save(con)
            yield from batch.acknowledgements
            has_mail = bool(batch.claims)
            # The next batch is already filling; holding this one too would double the memory.
            del batch
            if has_mail:
                if indexing:
                    indexing.result()
                indexing = _start_indexing(indexer, run)
        if indexing:
            indexing.result()


def _start_indexing(indexer: ThreadPoolExecutor, run: Run) -> Future[None]:
    """Mostly native code, so it can run beside the next commit, provided that it gets the file first."""
    has_read = threading.Event()
    beside = replace(run, progress=QuietProgress(), done_reading=has_read.set)
    indexing = indexer.submit(running.share, TABLES, beside)
    indexing.add_done_callback(lambda _: has_read.set())
    has_read.wait()
    return indexing


def _remember(con: DuckDBPyConnection, config: DestinationConfig) -> None:
    put_setting(con, "config", config.to_remember())
    put_setting(con, "internal_domains", config.internal_domains)
    put_setting(con, "test_emails", sorted({canonical_email(address) for address in config.test_emails}))
