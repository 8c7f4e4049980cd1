"""The peer for threading and import speed: the `notmuch` program, on a maildir of its own."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


class Notmuch:
    def __init__(self, folder: Path, messages: Iterable[bytes]) -> None:
        if not shutil.which("notmuch"):
            raise SystemExit("This benchmark needs the program notmuch (Debian: apt install notmuch).")
        (folder / "cur").mkdir(parents=True)
        for number, raw in enumerate(messages):
            (folder / "cur" / str(number)).write_bytes(raw)
        config = folder.with_suffix(".config")
        config.write_text(f"[database]\npath={folder}\n", encoding="utf-8")
        self._environment = {**os.environ, "NOTMUCH_CONFIG": str(config)}

    def run(self, *arguments: str) -> bytes:
        command = ["notmuch", *arguments]
        return subprocess.run(command, env=self._environment, check=True, capture_output=True).stdout

    def threads(self) -> dict[str, int]:
        """The number of each message's thread, by Message-ID."""
        shown = json.loads(self.run("show", "--format=json", "--body=false", "*"))
        return {f"<{id}>": number for number, thread in enumerate(shown) for id in _ids(thread)}


def _ids(forest: list[Any]) -> Iterator[str]:
    for message, replies in forest:
        yield message["id"]
        yield from _ids(replies)
