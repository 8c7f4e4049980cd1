"""How long adding 100 messages takes, from the command's start to its end, in warehouses of different sizes.

    python -m benchmarks.increments FOLDER/20000.duckdb FOLDER/200000.duckdb

The warehouses are those of `benchmarks.scale --keep FOLDER`, and they keep the added mail. They take turns,
so that a change in the machine's speed falls on all alike.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.corpora import add_mail_option, write_mbox
from benchmarks.processes import import_mbox, messages_held
from benchmarks.scale import INCREMENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("warehouses", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=7)
    add_mail_option(parser)
    options = parser.parse_args()
    seconds: dict[Path, list[float]] = {warehouse: [] for warehouse in options.warehouses}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(options.runs):
            for warehouse, times in seconds.items():
                held = messages_held(warehouse)
                mbox = write_mbox(Path(folder, "mail.mbox"), INCREMENT, start=held, folder=options.mail)
                times.append(import_mbox(mbox, warehouse).seconds)
                if messages_held(warehouse) != held + INCREMENT:
                    raise SystemExit(f"{warehouse} already held some of the added mail.")
    first = statistics.median(seconds[options.warehouses[0]])
    print("| Messages | Median, s | Range, s | Against the first |\n|--:|--:|--:|--:|")
    for warehouse, times in seconds.items():
        median, span = statistics.median(times), f"{min(times):.2f} to {max(times):.2f}"
        print(f"| {messages_held(warehouse):,} | {median:.2f} | {span} | {median / first:.2f} |")


if __name__ == "__main__":
    main()
