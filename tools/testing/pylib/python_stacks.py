# SPDX-License-Identifier: GPL-2.0
"""The Pythons that tests profile, and what their stacks must be."""

import itertools
import json
from pathlib import Path
from typing import NamedTuple

import pytest

import workloads
from conda_forge import install
from urstest import run

DEBIAN = Path("/usr/bin/python3")
CHECKPOINTS = workloads.HERE / "checkpoints.py"
SHORT_CALLS = workloads.HERE / "short_calls.py"
CASES = ["names", "lines", "callbacks", "generators", "coroutines", "reuse",
         "threads", "fork", "recursion"]

others = [pytest.param(package, marks=[pytest.mark.slow,
                                       pytest.mark.conda(package)])
          for package in workloads.PYTHON_PACKAGES]
each_python = pytest.mark.parametrize("package", ["debian", *others])


class Frame(NamedTuple):
    function: str
    file: str
    line: int


def python_of(package):
    return DEBIAN if package == "debian" else install(package) / "bin/python3"


def python_frames(stack):
    """A stack has a Frame for each Python frame, and a name for the others."""
    return [frame for frame in stack if isinstance(frame, Frame)]


def outline(stack):
    """The Python functions, with a dash for each run of native frames."""
    return " ".join(
        " ".join(frame.function.split(".")[-1] for frame in frames)
        if is_python else "-" for is_python, frames in
        itertools.groupby(stack, lambda frame: isinstance(frame, Frame)))


def assert_checkpoints(printed, samples):
    """`samples` is the end and the stack of each checkpoint's raise()."""
    truths = [[Frame(*frame) for frame in json.loads(line)]
              for line in printed.splitlines() if line.startswith("[[")]
    assert len(samples) == len(truths) > 0
    for truth, (end, stack) in zip(truths, samples):
        if truth[0].function == "outer":
            # 3.9 itself has lost the callers of throw().
            assert (end, python_frames(stack)[-2:]) == ("walk-cut", truth[-2:])
            continue
        assert python_frames(stack) == truth
        # Before 3.11, each call takes a frame of the native stack.
        assert end == "root" or (end == "stack-cut" and len(truth) > 1000)
        if "callbacks" in outline(stack):
            assert outline(stack).endswith(
                " callbacks - <lambda> - checkpoint -")


def impossible(python, stacks):
    """Those of the stacks of short_calls.py that it can never have."""
    truth = {tuple(map(tuple, stack)) for stack in
             json.loads(run(python, SHORT_CALLS, "truth").stdout)}
    # Tracing never sees the instructions that have no line.
    truth |= {(*stack[:-1], (stack[-1][0], 0)) for stack in truth}
    found = set()
    for stack in stacks:
        frames = python_frames(stack)
        places = tuple((frame.function.split(".")[-1], frame.line)
                       for frame in frames)
        if any(frame.file == str(SHORT_CALLS) and frame.function not in
               ("<module>", "main", "Ready", "Point") for frame in frames):
            in_main = [name for name, _ in places[:2]] == ["<module>", "main"]
            found.add(places[2:] if in_main else (("?", 0), *places))
    assert found
    return found - truth
