"""The mail parser as a program: groups of records in, their readings out, until its input ends."""

import signal
import sys
from contextlib import suppress

from destination_warehouse.tables.parsing import frames
from destination_warehouse.tables.reading import read_records


def main() -> None:
    # After Ctrl-C the loader still stores what has arrived, and needs it read.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError):
        while True:
            frames.send(sys.stdout.buffer, read_records(frames.receive(sys.stdin.buffer)))


if __name__ == "__main__":
    main()
