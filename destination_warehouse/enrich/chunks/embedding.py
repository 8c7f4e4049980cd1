"""Give every message its chunks and vectors. The work queue is what is missing, so any stop is resumed."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.core.progress import Progress
from destination_warehouse.enrich.chunks import storage as chunk_store
from destination_warehouse.enrich.chunks.splitting import Chunk, chunk_messages
from destination_warehouse.enrich.chunks.storage import Awaiting
from destination_warehouse.inference.encoder import Encoder, load_encoder
from destination_warehouse.inference.model_cache import (
    ModelUnavailable,
    ensure_export,
    export_folder,
    local_folder,
    read_card,
)
from destination_warehouse.inference.reranker import prepare_reranker
from destination_warehouse.store.database import Database
from destination_warehouse.store.settings import get_setting, put_setting

TASK = "Embedding"
EXPORT_TASK = "Preparing the model (first use only)"
# Batches start small, so that the newest mail is soon searchable, and grow until a commit costs little
# beside them. A kill loses at most two.
FIRST_BATCH_MESSAGES = 32
MOST_BATCH_MESSAGES = 4096
BATCH_SECONDS = 8.0


def embed_missing(
    db: Database,
    model_name: str,
    progress: Progress,
    *,
    ray_address: str | None = None,
    on_batch: Callable[[], object] | None = None,
) -> int:
    """Embeds what awaits it, newest first, and returns how many texts went through the model.

    The caller holds `db.writer()`. `on_batch` is called after each commit, on another thread, with no
    connection open. A model that cannot be had is a warning, since mail does not need it.
    """
    model_name = str(local_folder(model_name) or model_name)
    with db.read() as con:
        goal = _goal(con, model_name)
        reached = get_setting(con, "embedded_through", {})
        if reached == goal:
            return 0
        is_same_warehouse = reached.get("warehouse_id") == goal["warehouse_id"]
        awaiting = chunk_store.awaiting_messages(con, reached["revision"] if is_same_warehouse else -1)
        is_other_model = get_setting(con, "embedding") is not None and reached.get("model") != goal["model"]

    embedded = 0
    if len(awaiting) or is_other_model:
        try:
            with _open_encoder(model_name, ray_address, progress) as encoder:
                with db.write() as con:
                    has_dropped_all = _adopt_model(con, model_name, encoder, progress)
                if has_dropped_all:
                    with db.read() as con:
                        awaiting = chunk_store.awaiting_messages(con)
                embedded = _Pipeline(db, awaiting, encoder, progress, on_batch).run()
        except ModelUnavailable as error:
            progress.warn(str(error))
            return 0

    # Last, so that a message that only changed its id, as in a rebuild, still finds its vectors.
    with db.write() as con:
        chunk_store.drop_unused(con)
        put_setting(con, "embedded_through", goal)
    return embedded


def _goal(con: DuckDBPyConnection, model_name: str) -> dict[str, Any]:
    """Differs whenever the model has changed, or a message has come, changed or left."""
    count, revision = con.execute(
        "select count(*), coalesce(max(revision), -1) from _store.messages"
    ).fetchall()[0]
    return {
        "model": export_folder(model_name).name,
        "warehouse_id": get_setting(con, "warehouse_id"),
        "messages": count,
        "revision": revision,
    }


def _open_encoder(
    model_name: str, ray_address: str | None, progress: Progress
) -> AbstractContextManager[Encoder]:
    if read_card(export_folder(model_name)) is None:
        progress.update(EXPORT_TASK, 0, 1)
        ensure_export(model_name)
        progress.update(EXPORT_TASK, 1, 1)
    prepare_reranker(model_name, progress)
    if not ray_address:
        return nullcontext(load_encoder(model_name))
    from destination_warehouse.inference.cluster import cluster_encoder

    return cluster_encoder(model_name, ray_address)


def _adopt_model(con: DuckDBPyConnection, model_name: str, encoder: Encoder, progress: Progress) -> bool:
    """Makes this the warehouse's model, and says whether the vectors of another had to go."""
    held = get_setting(con, "embedding")
    described = {"model": model_name, "fingerprint": encoder.fingerprint, "dimensions": encoder.dimensions}
    put_setting(con, "embedding", described)
    # Until this run ends, some messages are ahead of that mark, and may go back to what they were.
    put_setting(con, "embedded_through", {})
    if held is None or held["fingerprint"] == encoder.fingerprint:
        return False
    progress.warn(f"The embedding model is now {model_name}, so all mail is embedded again.")
    chunk_store.drop_all(con)
    return True


@dataclass(frozen=True)
class _Batch:
    chunks: dict[Awaiting, list[Chunk]]
    new_texts: list[str]  # those with no vector, in the warehouse or on its way there
    end: int  # its end in the queue


@dataclass(frozen=True)
class _Pipeline:
    """While the model works on one batch, one thread stores the one before and another prepares the next."""

    db: Database
    awaiting: pa.Table
    encoder: Encoder
    progress: Progress
    on_batch: Callable[[], object] | None

    def run(self) -> int:
        embedded, size = 0, FIRST_BATCH_MESSAGES
        stored: Future[None] | None = None
        self.progress.update(TASK, 0, len(self.awaiting))
        storing: list[str] = []
        with ThreadPoolExecutor(2) as clerks:
            batch = self._prepare(0, size, ())
            while batch:
                began = time.monotonic()
                upcoming = clerks.submit(self._prepare, batch.end, size, {*storing, *batch.new_texts})
                vectors = self.encoder.encode_passages(batch.new_texts)
                if stored:
                    stored.result()
                stored, storing = clerks.submit(self._store, batch, vectors), batch.new_texts
                embedded += len(vectors)
                batch = upcoming.result()
                if time.monotonic() - began < BATCH_SECONDS / 2:
                    size = min(2 * size, MOST_BATCH_MESSAGES)
            if stored:
                stored.result()
        return embedded

    def _prepare(self, start: int, size: int, being_embedded: Collection[str]) -> _Batch | None:
        messages = [Awaiting(**row) for row in self.awaiting.slice(start, size).to_pylist()]
        if not messages:
            return None
        with self.db.read() as con:
            texts = chunk_store.read_texts(con, messages)
        chunks = dict(zip(messages, chunk_messages(texts, self.encoder.too_long), strict=True))
        distinct = _distinct_texts(chunks)
        with self.db.read() as con:
            held = chunk_store.held_vector_ids(con, distinct)
        new_texts = [text for text in distinct if text not in held and text not in being_embedded]
        return _Batch(chunks, new_texts, start + len(messages))

    def _store(self, batch: _Batch, vectors: np.ndarray) -> None:
        with self.db.write() as con:
            vector_ids = chunk_store.add_vectors(con, batch.new_texts, vectors)
            earlier = (text for text in _distinct_texts(batch.chunks) if text not in vector_ids)
            vector_ids |= chunk_store.held_vector_ids(con, earlier)
            chunk_store.replace_chunks(con, batch.chunks, vector_ids)
        self.progress.update(TASK, batch.end, len(self.awaiting))
        if self.on_batch:
            self.on_batch()


def _distinct_texts(chunks: dict[Awaiting, list[Chunk]]) -> list[str]:
    return list(dict.fromkeys(chunk.text for pieces in chunks.values() for chunk in pieces))
