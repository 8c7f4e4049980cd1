"""Drives `destination-warehouse write` as a process of its own."""

import json
import subprocess
import sys
from typing import NamedTuple


class Written(NamedTuple):
    code: int
    states: list
    error: dict | None


class Writing(subprocess.Popen):
    def send(self, *messages):
        self.stdin.write(_as_lines(messages))
        self.stdin.flush()

    def wait_for_state(self):
        return next(message for message in map(json.loads, self.stdout) if message["type"] == "STATE")


def start_write(folder, config, catalog=None, **options):
    for name, value in (("config", {"embed": False, **config}), ("catalog", catalog or {"streams": []})):
        (folder / f"{name}.json").write_text(json.dumps(value), encoding="utf-8")
    arguments = ["write", "--config", "config.json", "--catalog", "catalog.json"]
    command = [sys.executable, "-m", "destination_warehouse", *arguments]
    return Writing(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def finish_write(process, messages):
    output = [json.loads(line) for line in process.communicate(_as_lines(messages))[0].splitlines()]
    states = [message for message in output if message["type"] == "STATE"]
    errors = (message["trace"]["error"] for message in output if message["type"] == "TRACE")
    return Written(process.returncode, states, next(errors, None))


def _as_lines(messages):
    return "".join(f"{json.dumps(message)}\n" for message in messages).encode()
