"""Parses the mail of a large load in other processes, since committing keeps this interpreter busy.

They are plain children on pipes, so they end when this process is killed. Those of `multiprocessing` would
outlive it, and would run a calling script's top level again.
"""

import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pickle import UnpicklingError

from destination_warehouse.core import machine
from destination_warehouse.tables.parsing import frames
from destination_warehouse.tables.parsing.readings import read_here
from destination_warehouse.tables.reading import RawCopy, Reading, read_records

# More would wait for the one writer, even on HTML. `python -m benchmarks.serial_shares` shows that.
MOST_PROCESSES = 6
_PROCESS_BYTES = 100 * 2**20
# A process takes as long to start as these take to read.
_GROUPS_READ_HERE = 4
_PIPE_BYTES = 1 << 20


class ParserPool:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(
            machine.workers(each_bytes=_PROCESS_BYTES, most=MOST_PROCESSES), "parser"
        )
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by the thread that feeds each
        self._groups = 0

    def start_reading(self, group: Sequence[RawCopy]) -> Future[list[Reading]]:
        self._groups += 1
        if self._groups <= _GROUPS_READ_HERE:
            return read_here(group)
        return self._threads.submit(self._read, group)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.kill()
            # Leaving the block closes its pipes and reaps it.
            with suppress(OSError), process:
                pass

    def _read(self, group: Sequence[RawCopy]) -> list[Reading]:
        try:
            process = self._own_process()
            assert process.stdin and process.stdout
            frames.send(process.stdin, group)
            readings: list[Reading] = frames.receive(process.stdout)
        # A process that died, or could not start, costs only time.
        except (OSError, EOFError, UnpicklingError):
            return read_records(group)
        return readings

    def _own_process(self) -> subprocess.Popen[bytes]:
        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = subprocess.Popen(
                # -P keeps the current folder, which may hold anything, off the module path.
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a traceback may quote mail
                pipesize=_PIPE_BYTES,
            )
        return self._processes[thread]
