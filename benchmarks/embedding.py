"""Embedding inside a real import, against sentence-transformers on the same chunks, with all cores.

    python -m benchmarks.embedding [--size 300] [--kind html]
    python -m benchmarks.embedding --without-model --size 5000

Ours is timed from its first batch until the last is committed and indexed. Neither side counts loading the
model. On a GPU, the peer gets half precision and large batches.
`--without-model` puts random vectors in the model's place, and so times all that a GPU would wait for.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import corpora
from destination_warehouse import Warehouse
from destination_warehouse.core.machine import cores
from destination_warehouse.core.progress import Notice, Step
from destination_warehouse.enrich.chunks import embedding
from destination_warehouse.inference.encoder import DEFAULT_MODEL, load_encoder
from destination_warehouse.inference.original import load_original
from destination_warehouse.pipeline.stages import open_database
from destination_warehouse.store.sql import fetch_rows


@dataclass
class Clock:
    wall: float = 0
    cpu: float = 0

    def start(self) -> None:
        self.wall, self.cpu = -time.perf_counter(), -time.process_time()

    def stop(self) -> None:
        self.wall, self.cpu = self.wall + time.perf_counter(), self.cpu + time.process_time()


def timed_import(mbox: Path, path: Path) -> Clock:
    clock, embed_missing = Clock(), embedding.embed_missing

    def start_with_first_batch(event: Step | Notice) -> None:
        if isinstance(event, Step) and (event.task, event.done) == (embedding.TASK, 0):
            clock.start()

    def embed_and_stop(*arguments, **options) -> None:
        embed_missing(*arguments, **options)
        clock.stop()

    with patch.object(embedding, "embed_missing", embed_and_stop):
        Warehouse(path).import_mail(
            mbox, "reader@example.com", attachments="none", progress=start_with_first_batch
        )
    return clock


def against_peer(mbox: Path, path: Path) -> None:
    encoder, ours, peer = load_encoder(), timed_import(mbox, path), Clock()
    with open_database(path).read() as con:
        texts, vectors = zip(
            *fetch_rows(con, "select distinct text, embedding from email_chunks order by 1"), strict=True
        )
    original = load_original(DEFAULT_MODEL).to(encoder.device)
    batch_size = 32
    if encoder.device != "cpu":
        original, batch_size = original.half(), 512
    encode = partial(original.encode, prompt=encoder.card.passage_prompt, batch_size=batch_size)
    encode(["warm up"] * batch_size)
    peer.start()
    expected = encode(list(texts), normalize_embeddings=True)
    peer.stop()
    print(f"{len(texts):,} distinct chunks, on {encoder.device}, with {cores()} cores\n")
    print("| | Chunks a second | CPU ms a chunk |\n|---|--:|--:|")
    for name, clock in ("Ours, inside the import", ours), ("`SentenceTransformer.encode`", peer):
        print(f"| {name} | {len(texts) / clock.wall:,.0f} | {1000 * clock.cpu / len(texts):.1f} |")
    print(f"| Ratio | {peer.wall / ours.wall:.2f} | {peer.cpu / ours.cpu:.2f} |")
    cosines = (np.array(vectors) * expected).sum(axis=1)
    print(f"\nCosine of the stored vectors to its own: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def without_model(mbox: Path, path: Path, messages: int) -> None:
    encoder = load_encoder()
    stock = np.random.default_rng(0).normal(size=(8192, encoder.dimensions)).astype(np.float32)
    stock /= np.linalg.norm(stock, axis=1, keepdims=True)
    idle = replace(encoder, backend=lambda texts, _: stock.take(range(len(texts)), axis=0, mode="wrap"))
    with patch.object(embedding, "load_encoder", lambda _: idle):
        clock = timed_import(mbox, path)
    wall, cpu = (1000 * each / messages for each in (clock.wall, clock.cpu))
    print(f"Reading, chunking, storing and indexing: {wall:.2f} ms a message, and {cpu:.2f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=300, help="how many messages")
    parser.add_argument("--without-model", action="store_true")
    corpora.add_kind_option(parser)
    corpora.add_mail_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        mbox, path = Path(folder, "mail.mbox"), Path(folder, "mail.duckdb")
        corpora.write_mbox(mbox, options.size, folder=options.mail, kind=options.kind)
        if options.without_model:
            without_model(mbox, path, options.size)
        else:
            against_peer(mbox, path)


if __name__ == "__main__":
    main()
