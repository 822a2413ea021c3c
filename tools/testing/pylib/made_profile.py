# SPDX-License-Identifier: GPL-2.0
"""Profiles with exactly the stacks that a test wants."""

import os
from pathlib import Path
from typing import NamedTuple

from urstest import BUILD, run

KERNEL, JIT, INLINED, GUESSED = 1, 2, 4, 8
RUNNABLE, KERNEL_CHAIN_CUT, GUEST, LOST = 1, 2, 4, 8
EXEC, EXIT, STACK_CUT, NO_UNWIND_INFO = 3, 4, 7, 11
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


class MadeProfile:
    def __init__(self, command="app", start=0, wall_offset=0, lost=0):
        self.words = [command, start, wall_offset, lost]
        self.nodes = {}

    def stack(self, frames, under=0):
        """The id of `frames`, outermost first: Frames, names or "a;b"."""
        node = under
        for frame in frames.split(";") if isinstance(frames, str) else frames:
            key = (node, *(Frame(frame) if isinstance(frame, str) else frame))
            if key not in self.nodes:
                self.nodes[key] = len(self.nodes) + 1
                self.words += ["node", *key]
            node = self.nodes[key]
        return node

    def add(self, frames, samples=1, weight=MS, under=0, end=0,
            event=CPU_CLOCK, pid=100, tid=None, comm="app", task=Task(),
            cpu=0, count=1, time=0, arguments=(), step=1, flags=0):
        """Adds `samples` of `weight` each, and returns the stack's id.

        They are `step` ns apart, from `time` or after those added before.
        """
        stack = self.stack(frames, under)
        self.words += ["samples", stack, weight, end, *event, pid, tid or pid,
                       comm, *task, cpu, count, time, flags, step,
                       len(arguments), *arguments, samples]
        return stack

    def save(self, path):
        text = os.fsencode("".join(f"{word}\0" for word in self.words))
        Path(path).write_bytes(run(BUILD / "suites/unit/make_profile", input=text,
                                   text=False).stdout)
        return path
