"""The vector index against USearch, on the same 8-bit vectors, in under three minutes of processor time.

    python -m benchmarks.vector_scan [--size 1000000] [--build-seconds 75]

The vectors are those of `stand_in_vectors`, WHICH ARE NOT THE MODEL'S. Both scan all of them. USearch's graph
takes far longer to build than that, so it grows for the time given, and is compared on the rows that it has.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime  # noqa: F401  # loading it after USearch crashes the process
import usearch.index

from benchmarks.corpora import add_mail_option, mboxes
from benchmarks.search_speed import paraphrases
from benchmarks.stand_in_vectors import (
    columns_of,
    embed_sample,
    exact_nearest,
    open_vectors,
    recall,
    write_blends,
)
from destination_warehouse.inference.encoder import load_encoder
from destination_warehouse.pipeline.stages import open_database
from destination_warehouse.search.index.vectors import vector_files
from destination_warehouse.search.index.vectors.vector_index import VectorIndex
from integration_tests.warehouses import load_mbox

# What hybrid search asks for, and the rows that it takes to find so many messages.
MESSAGES, ROWS = 100, 200
BUILD_STEP = 4096
# How many candidates the graph keeps while it searches. Its default is fewer than `ROWS`.
EXPANSIONS = (ROWS, 1600)


def report(
    name: str, find: Callable[[np.ndarray], list[int]], queries: np.ndarray, exact: list[set[int]]
) -> None:
    found, times = [], []
    for query in queries:
        started = time.process_time()
        found.append(set(find(query)[:10]))
        times.append(1000 * (time.process_time() - started))
    print(f"| {name} | {np.median(times):,.1f} | {recall(found, exact[: len(found)]):.3f} |", flush=True)


def heading(rows: int) -> None:
    print(f"\n| {rows:,} vectors | Median CPU, ms | Recall@10 |\n|---|--:|--:|")


def as_codes(query: np.ndarray) -> np.ndarray:
    return vector_files.quantize(query[None])["codes"][0]


def messages_of(owners: np.ndarray, rows: np.ndarray) -> list[int]:
    return list(dict.fromkeys(owners[rows].tolist()))


def compare_scans(index: VectorIndex, queries: np.ndarray) -> None:
    (codes, owners), exact = columns_of(index, "codes", "email_id"), exact_nearest(index, queries)
    heading(len(codes))
    report("Ours", lambda query: list(index.nearest(query, MESSAGES)), queries, exact)

    def scan(query: np.ndarray) -> list[int]:
        cosine = usearch.index.MetricKind.Cos
        found = usearch.index.search(codes, as_codes(query), ROWS, cosine, exact=True, threads=1)
        return messages_of(owners, found.keys)

    report("USearch's scan", scan, queries[:5], exact)


def compare_graph(index: VectorIndex, queries: np.ndarray, seconds: float, work: Path) -> None:
    codes, owners = columns_of(index, "codes", "email_id")
    graph = usearch.index.Index(ndim=codes.shape[1], metric="cos", dtype="i8")
    started = time.process_time()
    while len(graph) < len(codes) and time.process_time() - started < seconds:
        rows = np.arange(len(graph), min(len(graph) + BUILD_STEP, len(codes)))
        graph.add(rows, codes[rows])
    graph_seconds, started = time.process_time() - started, time.process_time()
    names = ("chunk_id", "email_id", "is_first", "opening", "codes", "scale")
    columns = {
        name: column[: len(graph)] for name, column in zip(names, columns_of(index, *names), strict=True)
    }
    vector_files.append(work, replace(index.manifest, rows=0), columns)
    our_seconds, ours = time.process_time() - started, open_vectors(work)
    exact = exact_nearest(ours, queries)
    heading(len(graph))
    report("Ours", lambda query: list(ours.nearest(query, MESSAGES)), queries, exact)

    def walk(query: np.ndarray) -> list[int]:
        return messages_of(owners, graph.search(as_codes(query), ROWS, threads=1).keys)

    for graph.expansion_search in EXPANSIONS:
        report(f"USearch's graph, expansion {graph.expansion_search}", walk, queries, exact)
    minutes = graph_seconds / len(graph) * len(codes) / 60
    print(f"\nBuilding took {our_seconds:.2f} s of CPU for ours, and {graph_seconds:.0f} s for the graph.")
    print(f"At that rate, which falls as it grows, the graph of all {len(codes):,} takes {minutes:.0f} min.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=1_000_000, help="how many messages")
    parser.add_argument("--sample", type=int, default=400, help="how many messages the model embeds")
    parser.add_argument("--build-seconds", type=float, default=75, help="of processor time, for the graph")
    add_mail_option(parser)
    options = parser.parse_args()
    queries = load_encoder(for_queries=True).encode_queries(paraphrases(50))
    with tempfile.TemporaryDirectory() as scratch:
        path, whole, part = (Path(scratch, name) for name in ("mail.duckdb", "whole", "part"))
        whole.mkdir()
        part.mkdir()
        load_mbox(path, mboxes("usrp-users", options.mail)["usrp-users"], limit=options.sample)
        sample = embed_sample(open_database(path), options.sample)
        index = write_blends(whole, sample, np.random.default_rng(0).integers(2**62, size=options.size))
        compare_scans(index, queries)
        compare_graph(index, queries, options.build_seconds, part)


if __name__ == "__main__":
    main()
