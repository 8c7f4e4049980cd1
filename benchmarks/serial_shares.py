"""Where the processor time of an import goes, how much of it is serial, and the ceiling that this sets.

It counts processor time, so it holds on a machine with few cores, or a busy one. Files and embedding come
after the load and have workers of their own.
"""

import argparse
import os
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.corpora import add_kind_option, add_mail_option, write_mbox
from benchmarks.processes import MAILBOX
from destination_warehouse import Warehouse
from destination_warehouse.tables.parsing.pool import MOST_PROCESSES

SOURCE, PARSING, NATIVE = "Reading the export", "Parsing", "DuckDB's and Tantivy's own threads"
PROGRAMS = {"source_gmail": SOURCE, "destination_warehouse.tables.parsing.worker": PARSING}
# By the start of a thread's name. These share one interpreter.
THREADS = {
    "intake": "Taking records in",
    "parser": "Feeding the parsers",
    "loader": "Committing",
    "indexer": "Making keyword documents",
}
WARM_UP_MESSAGES = 50
SAMPLE_SECONDS = 0.1


def cpu_seconds(mbox: Path, path: Path) -> Counter[str]:
    """By stage. A thread or a process is known by its last sample."""
    process, latest = psutil.Process(), {}
    before, watching_before = os.times(), time.thread_time()
    with ThreadPoolExecutor(1, "loader") as loader:
        load = loader.submit(Warehouse(path).import_mail, mbox, MAILBOX, embed=False, attachments="none")
        while not load.done():
            time.sleep(SAMPLE_SECONDS)
            latest |= sample(process)
        load.result()
    after, seconds = os.times(), Counter[str]()
    for (stage, _), used in latest.items():
        seconds[stage] += used
    own = sum(after[:2]) - sum(before[:2]) - (time.thread_time() - watching_before)
    seconds[NATIVE] = own - sum(seconds[stage] for stage in THREADS.values())
    return seconds


def sample(process: psutil.Process) -> dict[tuple[str, int], float]:
    stages = {each.native_id: THREADS.get(each.name.partition("_")[0]) for each in threading.enumerate()}
    used = {
        (stage, thread.id): thread.user_time + thread.system_time
        for thread in process.threads()
        if (stage := stages.get(thread.id))
    }
    for child in process.children():
        with suppress(psutil.Error):
            for program in PROGRAMS.keys() & child.cmdline():
                used[PROGRAMS[program], child.pid] = sum(child.cpu_times()[:2])
    return used


def report(seconds: Counter[str], size: int, cores: int) -> None:
    total = sum(seconds.values())
    print("| Stage | CPU ms a message | Share | Runs in |\n|---|--:|--:|---|")
    places = {SOURCE: "One process", PARSING: f"Up to {MOST_PROCESSES} processes", NATIVE: "Several threads"}
    for stage in (SOURCE, PARSING, *THREADS.values(), NATIVE):
        place = places.get(stage, "One interpreter")
        print(f"| {stage} | {1000 * seconds[stage] / size:.2f} | {seconds[stage] / total:.0%} | {place} |")
    spread = max(total / cores, seconds[PARSING] / min(cores, MOST_PROCESSES), seconds[SOURCE])
    in_threads = [seconds[stage] for stage in THREADS.values()]
    # A thread lets the others run while it is inside DuckDB or Tantivy, so the truth lies between these.
    worst, best = max(spread, sum(in_threads)), max(spread, *in_threads)
    print(
        f"\nThe ceiling on {cores} cores is {size / worst:,.0f} to {size / best:,.0f} messages a second: "
        f"{total / worst:.1f} to {total / best:.1f} times that of one core."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=30_000, help="how many messages")
    parser.add_argument("--cores", type=int, default=16, help="for how many to work out the ceiling")
    add_kind_option(parser)
    add_mail_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # The first load pays for importing the libraries.
        for size in (WARM_UP_MESSAGES, options.size):
            mbox = write_mbox(Path(folder, f"{size}.mbox"), size, kind=options.kind, folder=options.mail)
            seconds = cpu_seconds(mbox, mbox.with_suffix(".duckdb"))
    report(seconds, options.size, options.cores)


if __name__ == "__main__":
    main()
