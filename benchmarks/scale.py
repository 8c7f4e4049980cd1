"""Rate, memory, disk, a small increment and query times, as the warehouse grows.

Each size is a new warehouse, loaded by one `gmail-warehouse import`. A million messages need 50 GB of disk,
or 13 GB with `--kind plain`.
"""

import argparse
import multiprocessing
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.corpora import add_kind_option, add_mail_option, write_mbox
from benchmarks.processes import import_mbox, messages_held
from benchmarks.recipes import median_seconds
from destination_warehouse import Warehouse
from destination_warehouse.store.paths import side_dir

INCREMENT = 100
RUNS = 3
QUERIES = {
    "Mail by month, s": "select date_trunc('month', sent_at), count(*) from gmail_messages group by all",
    "Top senders, s": "select sender_email from gmail_messages group by all order by count(*) desc limit 9",
}


def write_mail(folder: Path, size: int, kind: str, mail: Path) -> list[Path]:
    """The mbox to load, then the increments that continue it."""
    write = partial(write_mbox, kind=kind, folder=mail)
    increments = [
        write(folder / f"increment{run}.mbox", INCREMENT, start=size + run * INCREMENT) for run in range(RUNS)
    ]
    return [write(folder / "mail.mbox", size), *increments]


def megabytes(*paths: Path) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def measure(path: Path, size: int, mboxes: list[Path], *, embed: bool) -> dict[str, str]:
    mbox, *increments = mboxes
    load = import_mbox(mbox, path)
    warehouse = Warehouse(path)
    figures = {
        "Messages held": f"{messages_held(path):,}",
        "Messages a second": f"{size / load.seconds:,.0f}",
        "Milliseconds a message": f"{1000 * load.seconds / size:.2f}",
        "Peak memory, MB": f"{load.peak_mb:,.0f}",
        "mbox, MB": f"{megabytes(mbox):,.0f}",
        "DuckDB file, MB": f"{megabytes(path):,.0f}",
        "Keyword index, MB": f"{megabytes(*side_dir(path).rglob('*')):,.0f}",
    }
    mbox.unlink()
    seconds = statistics.median(import_mbox(increment, path).seconds for increment in increments)
    figures[f"Adding {INCREMENT} messages, s"] = f"{seconds:.2f}"
    for title, query in QUERIES.items():
        figures[title] = f"{median_seconds(partial(warehouse.sql, query), RUNS):.2f}"
    search = partial(warehouse.search_emails, "kernel driver error", mode="keyword")
    figures["Keyword search, s"] = f"{median_seconds(search, RUNS):.3f}"
    if embed:
        embedding = import_mbox(increments[0], path, embed=True)
        figures["Embedding, messages a second"] = f"{size / embedding.seconds:,.0f}"
        figures["Embedding, peak memory, MB"] = f"{embedding.peak_mb:,.0f}"
        figures["DuckDB file with vectors, MB"] = f"{megabytes(path):,.0f}"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--embed-up-to", type=int, default=100_000, help="the largest size that gets vectors")
    parser.add_argument("--keep", type=Path, help="a folder to leave the warehouses in")
    add_kind_option(parser)
    add_mail_option(parser)
    options = parser.parse_args()
    columns = {}
    # The mail is made in another process, so that its memory is not this one's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as scratch:
                mboxes = writer.submit(write_mail, Path(scratch), size, options.kind, options.mail).result()
                path = (options.keep or Path(scratch)) / f"{size}.duckdb"
                columns[size] = measure(path, size, mboxes, embed=size <= options.embed_up_to)
                print(size, columns[size], flush=True)
    print(f"\n| | {' | '.join(f'{size:,}' for size in columns)} |\n|---|{'--:|' * len(columns)}")
    for title in dict.fromkeys(title for figures in columns.values() for title in figures):
        print(f"| {title} | {' | '.join(figures.get(title, '') for figures in columns.values())} |")


if __name__ == "__main__":
    main()
