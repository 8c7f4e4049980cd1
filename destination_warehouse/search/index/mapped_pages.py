"""Keeps a merge from filling memory with pages that it reads once.

Tantivy maps the segments that it merges, and has no limit on their size. Linux leaves each page that was read
in the process until memory runs short, and would push out other programs' pages along with them.
"""

import ctypes
import mmap
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MOST_BYTES = 48 * 2**20
_SECONDS_BETWEEN_LOOKS = 0.2
# It discards nothing, so it is harmless even if the address has meanwhile come to mean something else.
_MADV_PAGEOUT = 21


@contextmanager
def releasing_pages(folder: Path) -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    is_done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(folder, is_done), name="pages", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_done.set()
        watcher.join()


def _watch(folder: Path, is_done: threading.Event) -> None:
    with suppress(OSError):  # a sandbox may have no /proc
        usual = resident_file_bytes()
        while not is_done.wait(_SECONDS_BETWEEN_LOOKS):
            if resident_file_bytes() - usual > _MOST_BYTES:
                release_pages(folder)


def resident_file_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[2]) * mmap.PAGESIZE


def release_pages(folder: Path) -> None:
    """Linux passes over those that another process, such as a running search, has mapped too."""
    advise, prefix = ctypes.CDLL(None).madvise, b" " + os.fsencode(folder) + b"/"
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if prefix in line:
            start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
            advise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_PAGEOUT)
