# SPDX-License-Identifier: GPL-2.0
"""Profiles with exactly the stacks that a test wants."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

# The benchmarks use this module too, so it does without urstest and pytest.
MAKE_PROFILE = Path(
    os.environ.get("URS_BUILD", Path(__file__).resolve().parents[3] / "build"),
    "suites/unit/make_profile").resolve()

AnyPath = TypeVar("AnyPath", str, Path)

KERNEL, JIT, INLINED, GUESSED = 1, 2, 4, 8
PYTHON, JAVA, JAVASCRIPT = 16, 32, 64
RUNNABLE, KERNEL_CHAIN_CUT, GUEST, LOST = 1, 2, 4, 8
CONTINUED, UNFINISHED = 64, 128
KERNEL_THREAD, EXEC, EXIT, STACK_CUT, NO_UNWIND_INFO = 1, 3, 4, 7, 11
MS = 1_000_000
CYCLES, CPU_CLOCK, OFF_CPU = ("cycles", 0), ("cpu-clock", 1), ("off-cpu", 2)
CALLS = ("malloc", 3)


class Frame(NamedTuple):
    name: str
    flags: int = 0
    file: str = "/opt/app"
    build_id: str = ""
    start: int = 0
    source: str = ""
    line: int = 0
    offset: int = 0
    parameters: str = ""


class Task(NamedTuple):
    executable: str = ""
    cgroup: str = ""
    unit: str = ""
    container: str = ""


class Waker(NamedTuple):
    frames: Sequence[str | Frame] = ()
    comm: str = ""
    tid: int = 0
    end: int = 0


class MadeProfile:
    def __init__(self, command: str = "app", start: int = 0,
                 wall_offset: int = 0, lost: int = 0) -> None:
        self.words: list[object] = [command, start, wall_offset, lost]
        self.nodes: dict[tuple[object, ...], int] = {}

    def stack(self, frames: Sequence[str | Frame], under: int = 0) -> int:
        """The id of `frames`, outermost first: Frames, names or "a;b"."""
        node = under
        for frame in frames.split(";") if isinstance(frames, str) else frames:
            key = (node, *(Frame(frame) if isinstance(frame, str) else frame))
            if key not in self.nodes:
                self.nodes[key] = len(self.nodes) + 1
                self.words += ["node", *key]
            node = self.nodes[key]
        return node

    def add(self, frames: Sequence[str | Frame], samples: int = 1,
            weight: int = MS, under: int = 0, end: int = 0,
            event: tuple[str, int] = CPU_CLOCK, pid: int = 100,
            tid: int | None = None, comm: str = "app", task: Task = Task(),
            cpu: int = 0, count: int = 1, time: int = 0,
            arguments: Sequence[int] = (), step: int = 1,
            flags: int = 0, syscall: str = "",
            waker: Waker | None = None) -> int:
        """Adds `samples` of `weight` each, and returns the stack's id.

        They are `step` ns apart, from `time` or after those added before.
        """
        stack = self.stack(frames, under)
        waker = waker or Waker()
        wakers_stack = self.stack(waker.frames)
        self.words += ["samples", stack, weight, end, *event, pid, tid or pid,
                       comm, *task, cpu, count, time, flags, step,
                       len(arguments), *arguments, syscall, wakers_stack,
                       waker.end, waker.tid and pid, waker.tid, waker.comm,
                       *Task(), samples]
        return stack

    def save(self, path: AnyPath) -> AnyPath:
        text = os.fsencode("".join(f"{word}\0" for word in self.words))
        Path(path).write_bytes(
            subprocess.check_output([MAKE_PROFILE], input=text, timeout=600))
        return path
