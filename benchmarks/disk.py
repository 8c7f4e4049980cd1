"""Where a warehouse's bytes are, by column and by index file, beside the mbox and beside zstd.

Attached files are left out on both sides.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import pyarrow as pa

from benchmarks.corpora import add_kind_option, add_mail_option, write_mbox
from benchmarks.processes import import_mbox
from destination_warehouse.store.paths import side_dir
from destination_warehouse.store.sql import fetch_column, fetch_rows, quote_text

INDEX_FILES = {
    ".store": "stored text",
    ".pos": "positions",
    ".idx": "postings",
    ".term": "words",
}
SEGMENTS = (
    "select column_name, block_id, block_offset, additional_block_ids from pragma_storage_info(?) "
    "where block_id >= 0"
)


def database_bytes(path: Path) -> Counter[str]:
    """Columns share blocks. The unused end of a block counts for the last column in it."""
    sizes: Counter[str] = Counter()
    starts = defaultdict(list)
    with duckdb.connect() as con:
        con.execute(f"attach {quote_text(str(path))} as mail (read_only); use mail")
        [(block_size, free_blocks)] = fetch_rows(
            con, "select block_size, free_blocks from pragma_database_size() where database_name = 'mail'"
        )
        for table in fetch_column(con, "select table_name from duckdb_tables()"):
            for column, block, offset, further in fetch_rows(con, SEGMENTS, [f"_store.{table}"]):
                starts[block].append((offset, f"{table}.{column}"))
                for other in further or ():
                    starts[other].append((0, f"{table}.{column}"))
    for segments in map(sorted, starts.values()):
        ends = [offset for offset, _ in segments[1:]] + [block_size]
        for (offset, name), end in zip(segments, ends, strict=True):
            sizes[name] += end - offset
    sizes["free blocks"] = free_blocks * block_size
    sizes["DuckDB's own records"] = path.stat().st_size - sizes.total()
    return sizes


def index_bytes(path: Path) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for file in side_dir(path).glob("keywords*/**/*"):
        if file.is_file():
            sizes[f"index: {INDEX_FILES.get(file.suffix, 'the rest')}"] += file.stat().st_size
    return sizes


def zstd_bytes(mbox: Path) -> int:
    codec = pa.Codec("zstd", 3)
    with mbox.open("rb") as file:
        return sum(codec.compress(piece).size for piece in iter(lambda: file.read(2**25), b""))


def report(mbox: Path, path: Path, least_share: float) -> None:
    whole, database, index = mbox.stat().st_size, database_bytes(path), index_bytes(path)
    rows: Counter[str] = Counter()
    for name, size in (database + index).items():
        is_small = size < least_share * whole and "." in name
        rows[f"{name.partition('.')[0]}, other columns" if is_small else name] += size
    lines = [(name, size) for name, size in rows.most_common() if size >= least_share * whole]
    lines += [
        ("All else", rows.total() - sum(size for _, size in lines)),
        ("**Database**", database.total()),
        ("**Keyword index**", index.total()),
        ("**Together**", rows.total()),
        ("The mbox", whole),
        ("The mbox through zstd", zstd_bytes(mbox)),
    ]
    print("| | MB | Of the mbox |\n|---|--:|--:|")
    for name, size in lines:
        print(f"| {name} | {size / 1e6:,.1f} | {size / whole:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="how many messages")
    parser.add_argument("--mbox", type=Path, help="mail to use in place of the standard mail")
    parser.add_argument("--db", type=Path, help="the warehouse: kept, and imported into only if it is new")
    parser.add_argument("--least", type=float, default=0.01, help="the least share that gets its own line")
    add_kind_option(parser)
    add_mail_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        mbox = options.mbox or write_mbox(
            Path(scratch, "mail.mbox"), options.size, kind=options.kind, folder=options.mail
        )
        path = options.db or Path(scratch, "mail.duckdb")
        if not path.exists():
            cost = import_mbox(mbox, path)
            print(f"The import took {cost.cpu_seconds:.1f} s of processor time and {cost.peak_mb:,.0f} MB.\n")
        report(mbox, path, options.least)


if __name__ == "__main__":
    main()
