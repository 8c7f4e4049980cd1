"""Work on further threads, for a search.

Python's pools refuse work once the main thread has ended, though a server's own threads may search on.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def beside(work: Callable[[], Result]) -> Future[Result]:
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run).start()
    return outcome


def map_on_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The caller's thread is one of them."""
    waiting, results = enumerate(items), {}

    def take_turns() -> None:
        try:
            for place, item in waiting:
                results[place] = work(item)
        finally:
            # After an error or Ctrl-C, nothing is left for the others to begin.
            deque(waiting, maxlen=0)

    others = [beside(take_turns) for _ in range(min(threads, len(items)) - 1)]
    take_turns()
    for other in others:
        other.result()
    return [results[place] for place in range(len(items))]
