"""How long work reports on itself, without knowing who is listening."""

import logging
from typing import Protocol

logger = logging.getLogger("airbyte")


class Progress(Protocol):
    def update(self, task: str, done: int, total: int | None) -> None:
        """Say that `done` of `total` units of `task`, such as "Embedding", are finished."""

    def warn(self, message: str) -> None: ...


class QuietProgress:
    def update(self, task: str, done: int, total: int | None) -> None:
        pass

    def warn(self, message: str) -> None:
        logger.warning(message)
