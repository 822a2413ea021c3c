# SPDX-License-Identifier: GPL-2.0
"""How often `diff --fail-above 10%` raises a false alarm, and how often it
catches a slowdown of 15%. Natively, without the module.

sqlite3 is recorded in rounds of three short runs: a baseline, the same again,
and one with more rows, which takes 15% longer. A comparison takes RUNS
consecutive rounds, as a CI job would.

To save time the comparisons overlap, so they are not independent.
Beside each figure stands that of the comparisons which share no run.
"""

import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .measure import cost, stats, words

COMPARISONS = 100
RUNS = 60
STEP = 4
ROUNDS = (COMPARISONS - 1) * STEP + RUNS
ROWS = {"base": 100_000, "same": 100_000, "slower": 116_000}
QUERY = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
         "WHERE i < {}) SELECT sum(length(hex(i))) FROM n")
OVER_THE_LIMIT = 3


def record(uregsample: Path, folder: Path) -> None:
    order = random.Random(1)
    for index in range(ROUNDS):
        for side in order.sample(list(ROWS), len(ROWS)):
            cost([uregsample, "record", "--source", "perf", "-e", "cpu-clock",
                  "--user-only", "-o", folder / f"{side}-{index}.urs", "--",
                  "/usr/bin/sqlite3", ":memory:", QUERY.format(ROWS[side])])


def runs(folder: Path, side: str, first: int, count: int) -> Path:
    """A folder with some consecutive runs of one side."""
    path = folder / f"{side}-{first}+{count}"
    if not path.exists():
        path.mkdir()
        for index in range(first, first + count):
            os.link(folder / f"{side}-{index}.urs", path / f"{index}.urs")
    return path


def fails(uregsample: Path, folder: Path, side: str, first: int) -> bool:
    result = subprocess.run(
        words([uregsample, "diff", "--fail-above", "10%",
               runs(folder, "base", first, RUNS),
               runs(folder, side, first, RUNS)]),
        capture_output=True, text=True, check=False)
    if result.returncode not in (0, OVER_THE_LIMIT):
        raise SystemExit(f"bench: diff failed:\n{result.stderr}")
    return result.returncode == OVER_THE_LIMIT


def failures(uregsample: Path, folder: Path, side: str) -> tuple[int, str]:
    verdicts = [fails(uregsample, folder, side, index * STEP)
                for index in range(COMPARISONS)]
    independent = verdicts[::RUNS // STEP]
    return (sum(verdicts),
            f"{sum(independent)} of the {len(independent)} that share no run")


def times(uregsample: Path, folder: Path, side: str) -> list[float]:
    """The CPU time of each run, in ms."""
    return [stats(uregsample, folder / f"{side}-{index}.urs")
            ["events"][0]["weight"] / 1e6 for index in range(ROUNDS)]


def compare(uregsample: Path, folder: Path) -> Iterator[Figure]:
    base, slower = (times(uregsample, folder, side)
                    for side in ("base", "slower"))
    mean = statistics.mean(base)
    yield Figure(f"sqlite3, one of {ROUNDS} runs", mean, "ms",
                 beside=f"deviation {statistics.stdev(base) / mean:.1%}")
    yield Figure("  slower with more rows",
                 100 * (statistics.mean(slower) / mean - 1), "%")
    count, beside = failures(uregsample, folder, "same")
    yield Figure(f"  false alarms in {COMPARISONS}, with {RUNS} runs a side",
                 count, "", at_most=2, beside=beside)
    count, beside = failures(uregsample, folder, "slower")
    yield Figure(f"  slowdowns caught in {COMPARISONS}", count, "",
                 at_least=95, beside=beside)


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        record(build / "uregsample", Path(folder))
        yield from compare(build / "uregsample", Path(folder))
