"""Give every message its chunks and vectors. The work queue is what is missing, so any stop is resumed."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.enrich import chunk_store
from destination_warehouse.enrich.chunk_store import Awaiting
from destination_warehouse.enrich.chunks import chunk_message
from destination_warehouse.enrich.encoder import Encoder, load_encoder
from destination_warehouse.enrich.model_cache import ModelUnavailable, export_folder, local_folder
from destination_warehouse.progress import Progress
from destination_warehouse.store.database import Database
from destination_warehouse.store.settings import get_setting, put_setting

TASK = "Embedding"
# Batches start small, so that the newest mail is soon searchable, and grow until a commit costs little
# beside them. A kill loses at most one.
FIRST_BATCH_MESSAGES = 64
MOST_BATCH_MESSAGES = 4096
BATCH_SECONDS = 10.0


def embed_missing(
    db: Database,
    model_name: str,
    progress: Progress,
    *,
    ray_address: str | None = None,
    on_batch: Callable[[], object] | None = None,
) -> int:
    """Embeds what awaits it, newest first, and returns how many texts went through the model.

    The caller holds `db.writer()`. A model that cannot be had is a warning, since mail does not need it.
    """
    model_name = str(local_folder(model_name) or model_name)
    with db.read() as con:
        goal = {"model": export_folder(model_name).name, "messages": _stamp_of_messages(con)}
        reached = get_setting(con, "embedded_through", {})
        if reached == goal:
            return 0
        awaiting = chunk_store.awaiting_messages(con)
        has_vectors = get_setting(con, "embedding") is not None

    embedded = 0
    if len(awaiting) or (has_vectors and reached.get("model") != goal["model"]):
        try:
            encoder = load_encoder(model_name, for_queries=bool(ray_address))
        except ModelUnavailable as error:
            progress.warn(str(error))
            return 0
        with db.write() as con:
            if _adopt_model(con, model_name, encoder, progress):
                awaiting = chunk_store.awaiting_messages(con)
        embedded = _embed_all(db, awaiting, encoder, progress, on_batch)

    # Last, so that a message that only changed its id, as in a rebuild, still finds its vectors.
    with db.write() as con:
        chunk_store.drop_unused(con)
        put_setting(con, "embedded_through", goal)
    return embedded


def _stamp_of_messages(con: DuckDBPyConnection) -> list[Any]:
    """Differs whenever a message has come, changed or left."""
    summary = con.execute("select count(*), max(revision) from _store.messages").fetchall()[0]
    return [get_setting(con, "warehouse_id"), *summary]


def _adopt_model(con: DuckDBPyConnection, model_name: str, encoder: Encoder, progress: Progress) -> bool:
    """Makes this the warehouse's model, and says whether the vectors of another had to go."""
    held = get_setting(con, "embedding")
    described = {"model": model_name, "fingerprint": encoder.fingerprint, "dimensions": encoder.dimensions}
    put_setting(con, "embedding", described)
    put_setting(con, "embedded_through", {})
    if held is None or held["fingerprint"] == encoder.fingerprint:
        return False
    progress.warn(f"The embedding model is now {model_name}, so all mail is embedded again.")
    chunk_store.drop_all(con)
    return True


def _embed_all(
    db: Database,
    awaiting: pa.Table,
    encoder: Encoder,
    progress: Progress,
    on_batch: Callable[[], object] | None,
) -> int:
    embedded = done = 0
    progress.update(TASK, 0, len(awaiting))
    for batch in _batches(awaiting):
        embedded += _embed_batch(db, batch, encoder)
        done += len(batch)
        progress.update(TASK, done, len(awaiting))
        if on_batch:
            on_batch()
    return embedded


def _batches(awaiting: pa.Table) -> Iterator[list[Awaiting]]:
    start, size = 0, FIRST_BATCH_MESSAGES
    while start < len(awaiting):
        began = time.monotonic()
        yield [Awaiting(**row) for row in awaiting.slice(start, size).to_pylist()]
        start += size
        if time.monotonic() - began < BATCH_SECONDS:
            size = min(2 * size, MOST_BATCH_MESSAGES)


def _embed_batch(db: Database, batch: Sequence[Awaiting], encoder: Encoder) -> int:
    with db.read() as con:
        texts = chunk_store.read_texts(con, batch)
    chunked = {message: chunk_message(text, encoder.fits) for message, text in zip(batch, texts, strict=True)}
    distinct = dict.fromkeys(chunk.text for chunks in chunked.values() for chunk in chunks)
    with db.read() as con:
        vector_ids = chunk_store.held_vector_ids(con, distinct)
    missing = [text for text in distinct if text not in vector_ids]
    vectors = encoder.encode_passages(missing)
    with db.write() as con:
        vector_ids |= chunk_store.add_vectors(con, missing, vectors)
        chunk_store.replace_chunks(con, chunked, vector_ids)
    return len(missing)
