# SPDX-License-Identifier: GPL-2.0
"""What record --heap costs, beside heaptrack. Runs in the VM."""

import re
import subprocess
from collections.abc import Iterator

import workloads

from .figure import Figure
from .measure import Command, words

SQLITE = ["sqlite3", ":memory:", f".read '{workloads.HERE / 'strings.sql'}'"]
RECORD = ["uregsample", "record", "--source", "device", "--no-inline"]
# The CPU time of the shell and of its children, without the profiler's.
TIMED = ["bash", "-c", 'for _ in 1 2 3 4 5; do "$@"; done; times >&2', "bash"]


def seconds(text: str) -> float:
    return sum(60 * int(minutes) + float(rest) for minutes, rest in
               re.findall(r"\b(\d+)m(\d+\.\d+)s\b", text))


def run(profiler: Command) -> tuple[float, str]:
    text = subprocess.run(words([*profiler, *TIMED, *SQLITE]), check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          errors="replace").stderr
    return seconds(text), text


def heaptrack_cpu() -> float:
    """heaptrack follows no child, so it is timed with its own processes."""
    text = subprocess.run([*TIMED, "heaptrack", "--raw", *SQLITE], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          errors="replace").stderr
    return seconds(text)


def figures() -> Iterator[Figure]:
    alone = min(run([])[0] for _ in range(3))
    ours, summary = run([*RECORD, "--heap"])
    [said] = re.findall(r"the probes took at least ([\d.]+)%", summary)
    yield Figure("CPU time of sqlite3 under --heap, of its own", ours / alone,
                 "", beside=f"heaptrack {heaptrack_cpu() / alone:.1f}")
    yield Figure("  the probes' share, as the summary says", float(said), "%",
                 beside=f"measured {100 * (1 - alone / ours):.0f}%")
    faults = run([*RECORD, "-e", "page-faults"])[0]
    yield Figure("  under -e page-faults instead", faults / alone, "")
