# SPDX-License-Identifier: GPL-2.0
"""Run a command to measure its time and memory, or to get its output."""

import json
import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path | int]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    finished: bool

    def __str__(self) -> str:
        return f"{'' if self.finished else 'over '}{self.wall:.3f} s"


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def cost(command: Command, timeout: float = 3600) -> Cost:
    """Run it without its output, for at most `timeout` seconds."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(words(command), stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=errors)
        timer = threading.Timer(timeout, child.kill)
        timer.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        timer.cancel()
        if child.returncode and wall < timeout:
            errors.seek(0)
            raise SystemExit(f"bench: {shlex.join(words(command))} failed:\n"
                             + errors.read()[-2000:])
    return Cost(wall, usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss * 1024 / 1e6, wall < timeout)


def best(command: Command, runs: int, timeout: float = 3600) -> Cost:
    """The fastest run, as noise only ever adds time."""
    costs = [cost(command, timeout)]
    while len(costs) < runs and costs[0].finished:
        costs.append(cost(command, timeout))
    return min(costs, key=lambda each: each.wall)


def output(command: Command) -> str:
    return subprocess.run(words(command), stdout=subprocess.PIPE, check=True,
                          errors="replace").stdout


def json_lines(command: Command) -> list[Any]:
    return [json.loads(line) for line in output(command).splitlines()]


def stats(uregsample: Path | str, path: Path | str) -> Any:
    return json.loads(output([uregsample, "report", "-i", path, "--no-inline",
                              "--format", "stats"]))


def repeated(command: Command, times: int) -> list[str]:
    return ["sh", "-c", f'for i in $(seq {times}); do "$@"; done', "sh",
            *words(command)]
