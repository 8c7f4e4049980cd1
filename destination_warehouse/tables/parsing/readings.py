"""The records of one batch, on their way through the mail parser."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from destination_warehouse.landing.copy_state import CopyKey
from destination_warehouse.tables.reading import RawCopy, Reading, read_records

StartReading = Callable[[Sequence[RawCopy]], Future[list[Reading]]]

_GROUP_BYTES = 2**20


def read_here(group: Sequence[RawCopy]) -> Future[list[Reading]]:
    done: Future[list[Reading]] = Future()
    done.set_result(read_records(group))
    return done


class Readings:
    """Reads records in small groups, which `parse_copies` does faster than one at a time."""

    def __init__(self, start_reading: StartReading = read_here) -> None:
        self.keys: set[CopyKey] = set()
        self._start_reading = start_reading
        self._started: list[tuple[list[CopyKey], Future[list[Reading]]]] = []
        self._waiting: dict[CopyKey, RawCopy] = {}
        self._waiting_bytes = 0

    def add(self, key: CopyKey, raw: RawCopy) -> None:
        self.keys.add(key)
        self._waiting[key] = raw
        self._waiting_bytes += len(raw.record)
        if self._waiting_bytes >= _GROUP_BYTES:
            self._start_waiting(self._start_reading)

    def finished(self) -> dict[CopyKey, Reading]:
        """Of a copy that was added twice, the later record counts."""
        if self._waiting:
            self._start_waiting(read_here)
        return {
            key: reading
            for keys, group in self._started
            for key, reading in zip(keys, group.result(), strict=True)
        }

    def take(self) -> dict[CopyKey, Reading]:
        """Like `finished`, and holds them no longer."""
        readings, self._started = self.finished(), []
        return readings

    def _start_waiting(self, start: StartReading) -> None:
        self._started.append((list(self._waiting), start(list(self._waiting.values()))))
        self._waiting, self._waiting_bytes = {}, 0
