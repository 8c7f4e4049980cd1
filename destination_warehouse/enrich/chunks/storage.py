"""Read what awaits embedding, and write chunks with their vectors."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from destination_warehouse.enrich.attachments import storage as attachments
from destination_warehouse.enrich.chunks.rounding import rounded
from destination_warehouse.enrich.chunks.splitting import (
    FILES_LIMIT_CHARS,
    READ_CHARS,
    AttachedText,
    Chunk,
    MessageText,
)
from destination_warehouse.store.frugal import apply_settings, fetch_frugally, settings_for
from destination_warehouse.store.revisions import next_revision
from destination_warehouse.store.settings import get_setting, put_setting, take_numbers
from destination_warehouse.store.sql import (
    delete_ids,
    fetch_rows,
    fetch_value,
    ids_filter,
    insert_rows,
    load_sql,
    registered,
)

# Spares a run that only adds mail the search for vectors that no chunk has.
_CHUNKS_REPLACED = "chunks_replaced"
# A write cannot be tried again with more, but these joins can all spill to disk.
_SWEEP_LIMIT_MB = 1000


class Awaiting(NamedTuple):
    email_id: int
    content_id: int
    quoted_content_id: int  # of the held message that it answers or forwards, its sender's last, or 0
    texts_key: int  # changes with the texts of its files; 0 without any


def stable_hash(text: str) -> int:
    # Not a fast hash, for which a sender could craft a text that takes another's vector.
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def awaiting_messages(con: DuckDBPyConnection, since_revision: int = -1) -> pa.Table:
    """The columns of `Awaiting`, newest first: 32 bytes a message."""
    # DuckDB cannot tell how few messages are in doubt, and would turn the joins around.
    con.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
    return fetch_frugally(con, load_sql(__package__, "awaiting"), {"since": since_revision})


def read_texts(con: DuckDBPyConnection, batch: Sequence[Awaiting]) -> list[MessageText]:
    own = [message.content_id for message in batch]
    quoted = [message.quoted_content_id for message in batch if message.quoted_content_id]
    facts = _rows_by_id(
        con,
        "select content_id, subject, sender_name, sender_email, is_forward from _store.copy_facts "
        f"where {ids_filter('content_id', own)}",
    )
    cut = ", ".join(f"coalesce(left({column}, {READ_CHARS}), '')" for column in ("new_text", "body_text"))
    bodies = _rows_by_id(
        con,
        f"select content_id, {cut} from _store.copy_bodies where {ids_filter('content_id', own + quoted)}",
    )
    files = _attached_texts(con, [message.email_id for message in batch if message.texts_key])
    texts = []
    for message in batch:
        subject, sender_name, sender_email, is_forward = facts[message.content_id]
        new_text, body_text = bodies.get(message.content_id, ("", ""))
        _, held_text = bodies.get(message.quoted_content_id, ("", ""))
        message_text = MessageText(
            subject, sender_name, sender_email, is_forward, new_text, body_text, held_text
        )
        texts.append(message_text._replace(files=files.get(message.email_id, ())))
    return texts


def _attached_texts(con: DuckDBPyConnection, email_ids: Sequence[int]) -> dict[int, list[AttachedText]]:
    if not email_ids:
        return {}
    listed = fetch_rows(
        con,
        "select email_id, coalesce(filename, ''), text_id from _store.message_texts "
        f"where not is_inline and {ids_filter('email_id', email_ids)} order by email_id, part_id",
    )
    texts = attachments.read_texts(con, (text_id for *_, text_id in listed), FILES_LIMIT_CHARS)
    files = defaultdict(list)
    for email_id, filename, text_id in listed:
        if text_id in texts:
            files[email_id].append(AttachedText(filename, texts[text_id]))
    return files


def _rows_by_id(con: DuckDBPyConnection, query: str) -> dict[int, tuple]:
    return {row[0]: row[1:] for row in con.execute(query).fetchall()}


def held_vector_ids(con: DuckDBPyConnection, texts: Iterable[str]) -> dict[str, int]:
    by_hash = {stable_hash(text): text for text in texts}
    query = f"select text_hash, vector_id from _store.vectors where {ids_filter('text_hash', by_hash)}"
    return {by_hash[text_hash]: vector_id for text_hash, vector_id in con.execute(query).fetchall()}


def add_vectors(con: DuckDBPyConnection, texts: Sequence[str], vectors: np.ndarray) -> dict[str, int]:
    if not texts:
        return {}
    first = take_numbers(con, "vector_id", len(texts))
    vector_ids = range(first, first + len(texts))
    columns = {
        "vector_id": pa.array(vector_ids, pa.int64()),
        "text_hash": pa.array(map(stable_hash, texts), pa.int64()),
        "embedding": pa.FixedSizeListArray.from_arrays(rounded(vectors).ravel(), vectors.shape[1]),
    }
    with registered(con, "new_vectors", pa.table(columns)):
        con.execute("insert into _store.vectors by name select * from new_vectors")
    return dict(zip(texts, vector_ids, strict=True))


def replace_chunks(
    con: DuckDBPyConnection, chunked: Mapping[Awaiting, list[Chunk]], vector_ids: Mapping[str, int]
) -> None:
    """Chunks that came out the same keep their rows, so that indexes and exports have nothing to redo."""
    hashes = {
        message.email_id: stable_hash(repr(list(map(tuple, chunks)))) for message, chunks in chunked.items()
    }
    query = (
        f"select email_id, chunks_hash from _store.chunked_messages where {ids_filter('email_id', hashes)}"
    )
    held_hashes = dict(con.execute(query).fetchall())
    changed = {email_id for email_id, new_hash in hashes.items() if held_hashes.get(email_id) != new_hash}

    delete_ids(con, "_store.chunked_messages", "email_id", held_hashes)
    insert_rows(
        con,
        "_store.chunked_messages",
        [message._asdict() | {"chunks_hash": hashes[message.email_id]} for message in chunked],
    )
    if not changed:
        return
    placed = [
        (message.email_id, index, chunk)
        for message, chunks in chunked.items()
        if message.email_id in changed
        for index, chunk in enumerate(chunks)
    ]
    first = take_numbers(con, "chunk_id", len(placed))
    if replaced := changed & held_hashes.keys():
        delete_ids(con, "_store.chunks", "email_id", replaced)
        put_setting(con, _CHUNKS_REPLACED, True)
    revision = next_revision(con)
    rows = [
        {
            "chunk_id": chunk_id,
            "email_id": email_id,
            "chunk_index": index,
            "text": chunk.text,
            "kind": chunk.kind,
            "is_truncated": chunk.is_truncated,
            "attachment": chunk.attachment,
            "vector_id": vector_ids[chunk.text],
            "revision": revision,
        }
        for chunk_id, (email_id, index, chunk) in enumerate(placed, first)
    ]
    insert_rows(con, "_store.chunks", rows)


def drop_unused(con: DuckDBPyConnection) -> None:
    """Drops the chunks of messages that left, and vectors that no chunk has. Nothing may await embedding."""
    surplus = "select (select count(*) from _store.chunked_messages) - (select count(*) from _store.messages)"
    was_replaced = get_setting(con, _CHUNKS_REPLACED)
    if was_replaced or fetch_value(con, surplus):
        apply_settings(con, settings_for(_SWEEP_LIMIT_MB))
        con.execute(load_sql(__package__, "drop_unused"))
        put_setting(con, _CHUNKS_REPLACED, False)
        next_revision(con)


def drop_all(con: DuckDBPyConnection) -> None:
    con.execute("delete from _store.chunked_messages; delete from _store.chunks; delete from _store.vectors")
    next_revision(con)
