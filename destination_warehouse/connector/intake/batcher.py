"""Fills the next batch on a thread of its own while the last one is committed."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator

from destination_warehouse.connector.protocol import Message
from destination_warehouse.pipeline.batch import Batch
from destination_warehouse.tables.parsing.pool import ParserPool
from destination_warehouse.tables.parsing.readings import Readings

# A state is committed once the source falls silent, and anything at all once it has waited this long.
_SILENCE_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 10.0


def batches(messages: Iterable[Message], add: Callable[[Batch, Message], None]) -> Iterator[Batch]:
    """If reading fails, what came before the failure is still given out, and then the error is raised."""
    parsers = ParserPool()
    filler = _Filler(messages, add, lambda: Batch(readings=Readings(parsers.start_reading)))
    filler.start()
    try:
        while not filler.has_ended:
            yield filler.take()
    finally:
        filler.stop()
        parsers.close()
    if filler.error:
        raise filler.error


class _Filler(threading.Thread):
    def __init__(
        self,
        messages: Iterable[Message],
        add: Callable[[Batch, Message], None],
        new_batch: Callable[[], Batch],
    ) -> None:
        # A daemon, since a read from standard input cannot be interrupted.
        super().__init__(name="intake", daemon=True)
        self.has_ended = False
        self.error: BaseException | None = None
        self._messages, self._add, self._new_batch = messages, add, new_batch
        self._batch = new_batch()
        self._turn = threading.Condition()
        self._last_added = self._last_taken = time.monotonic()
        self._is_exhausted = self._is_cancelled = False
        self._is_wanted = False

    def run(self) -> None:
        try:
            for message in self._messages:
                with self._turn:
                    # A lock is not fair: without standing back, this thread would take it again at once.
                    while (self._batch.is_full or self._is_wanted) and not self._is_cancelled:
                        self._turn.notify()
                        self._turn.wait()
                    if self._is_cancelled:
                        return
                    self._add(self._batch, message)
                    self._last_added = time.monotonic()
        except BaseException as error:
            self.error = error
        finally:
            with self._turn:
                self._is_exhausted = True
                self._turn.notify()

    def take(self) -> Batch:
        while True:
            self._is_wanted = True
            with self._turn:
                self._is_wanted = False
                self._turn.notify()
                if not self._is_due():
                    self._turn.wait(_SILENCE_SECONDS)
                if self._is_due():
                    batch, self._batch = self._batch, self._new_batch()
                    self._last_taken, self.has_ended = time.monotonic(), self._is_exhausted
                    self._turn.notify()
                    return batch

    def stop(self) -> None:
        self._is_cancelled = True
        with self._turn:
            self._turn.notify()

    def _is_due(self) -> bool:
        now, batch = time.monotonic(), self._batch
        if self._is_exhausted or batch.is_full:
            return True
        if batch.acknowledgements and now - self._last_added >= _SILENCE_SECONDS:
            return True
        return bool(batch.rows or batch.acknowledgements) and now - self._last_taken >= _LONGEST_WAIT_SECONDS
