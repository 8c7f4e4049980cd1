"""The cores and memory that this process may use. In a container or a service, that is not the machine's."""

import ctypes
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 4 * 2**20


def cores() -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups("cpu"):
        quota = _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        )
        if len(quota) == 2:
            counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def memory_bytes() -> int:
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for group in _groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return min(limits)


def workers(*, each_bytes: int, most: int) -> int:
    """One for each core, as far as they fit in a quarter of the memory, and at least one."""
    return max(min(cores(), memory_bytes() // 4 // each_bytes, most), 1)


def keep_little_free_memory() -> None:
    """Glibc has up to eight heaps a core, and each may keep 64 MB that a passing thread has freed.

    That was 300 MB of a long import on two cores. This holds for the whole process, so only programs call it.
    """
    if set_option := _from_glibc("mallopt"):
        set_option(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        set_option(_M_MMAP_THRESHOLD, _KEPT_BYTES)


def release_free_memory() -> None:
    """Also what lies between blocks that are in use."""
    if trim := _from_glibc("malloc_trim"):
        trim(0)


def _from_glibc(name: str) -> Callable[..., int] | None:
    return getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None


def _groups(controller: str) -> Iterator[Path]:
    """This process's control groups, of either version, and those above them, whose limits hold too."""
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text(encoding="utf-8", errors="surrogateescape").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                # A container may be told its group's full name, and yet have that group mounted as the root.
                root, own = _GROUPS / (controllers and controller), PurePosixPath(name.lstrip("/"))
                yield from (root / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """No limit is written as `max` or -1."""
    try:
        words = [word for file in files for word in file.read_text(encoding="ascii").split()]
    except OSError:
        return []
    return [int(word) for word in words if word.isdigit() and int(word)]
