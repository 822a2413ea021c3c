# SPDX-License-Identifier: GPL-2.0
"""What Python frames cost in the module. The figures are made in the VM."""

import dataclasses
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ursvm import conda

from .figure import Figure
from .measure import json_lines

FRAMES = 30
FREQUENCY = 199
# From 3.12 a code object has a serial number, which makes a far cheaper key.
NEWER = "python=3.13"
TESTING = Path(__file__).resolve().parents[1]
# Different functions. The outer ones stay, and the innermost ten come and go.
PROGRAM = "".join(
    f"def f{depth}(n):\n    return f{depth + 1}(n + 1) + 1\n"
    for depth in range(2, FRAMES) if depth != FRAMES - 10) + f"""
def f{FRAMES - 10}(n):
    print(flush=True)
    while True:
        f{FRAMES - 9}(n)
def f{FRAMES}(n):
    for i in range(100):
        n += i * i
    return n
f2(0)
"""


def costs(python: str) -> Iterator[Figure]:
    tool = Path(os.environ["URS_BUILD"], "bench/recipe_cost")
    with subprocess.Popen([python, "-S", "-c", PROGRAM],
                          stdout=subprocess.PIPE) as target:
        try:
            assert target.stdout and target.stdout.readline()
            turns = json_lines([tool, target.pid, FREQUENCY])
        finally:
            target.kill()
    assert [bool(turn["walks"]) for turn in turns[:2]] == [False, True]

    def medians(key: str) -> tuple[float, float]:
        each = [turn[key] / turn["samples"] for turn in turns]
        return statistics.median(each[::2]), statistics.median(each[1::2])

    name = Path(python).resolve().name
    without, with_frames = medians("bytes")
    yield Figure(f"added ring bytes at {FRAMES} frames, {name}",
                 with_frames - without, "bytes", at_most=300,
                 beside=f"{with_frames:.0f}, without {without:.0f}")
    without, with_frames = medians("ns")
    yield Figure("  the module's time a sample, against without",
                 with_frames / without, "", at_most=1.5, beside=(
                     f"{with_frames / 1e3:.0f} us, without "
                     f"{without / 1e3:.0f} us"))


def figures(build: Path) -> Iterator[Figure]:
    newer = conda.prefix(NEWER)
    for fields in json_lines([
            TESTING / "vm/run", "--build", build, "--env",
            f"PYTHONPATH={TESTING}:{TESTING}/vm", "--", "python3", "-m",
            __name__, "/usr/bin/python3",
            *([newer / "bin/python3"] if newer else [])]):
        yield Figure(**fields)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        for figure in costs(each):
            print(json.dumps(dataclasses.asdict(figure)), flush=True)
