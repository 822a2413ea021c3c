# SPDX-License-Identifier: GPL-2.0
"""Sampled figures of a real program against heaptrack's exact ones."""

import collections
import math
from pathlib import Path

import pytest

import workloads
from reports import report
from urstest import ARM64, UREGSAMPLE, run

PERIOD = 16384
ATTEMPTS = 3
SQLITE = "sqlite3", ":memory:", f".read '{workloads.HERE / 'strings.sql'}'"


def key_of(addresses):
    """A stack, as the offsets in their pages, which no run changes."""
    return tuple(address % 4096 for address in addresses)


def exact_sizes():
    """The size of every allocation that heaptrack saw, by stack."""
    run("heaptrack", "--output", "exact", *SQLITE)
    [path] = Path().glob("exact.*")
    addresses, stacks, kinds = [0], [()], []
    sizes = collections.defaultdict(list)
    for line in run("zstdcat", path).stdout.splitlines():
        if line[:2] not in ("i ", "t ", "a ", "+ "):
            continue
        first, *rest = (int(word, 16) for word in line.split()[1:3])
        if line[0] == "i":
            addresses.append(first)
        elif line[0] == "t":
            stacks.append((addresses[first], *stacks[rest[0]]))
        elif line[0] == "a":
            kinds.append((key_of(stacks[rest[0]]), first))
        else:
            stack, size = kinds[first]
            sizes[stack].append(size)
    return sizes


def estimates():
    run(UREGSAMPLE, "record", "--heap", "--no-inline", "-q", "-c", PERIOD,
        *SQLITE)
    sums = collections.Counter()
    text = report("--event", "alloc-bytes", "--format", "script")
    for sample in text.strip().split("\n\n"):
        head, *frames = sample.splitlines()
        stack = key_of(int(frame.split()[0], 16) for frame in frames)
        sums[stack] += int(head.split()[-2])
    return sums


def standard_error(sizes):
    return math.sqrt(sum(size * max(PERIOD - size, 0) for size in sizes))


@pytest.mark.slow
@pytest.mark.skipif(ARM64, reason="the arm64 guest has no heaptrack")
def test_ten_largest_stacks_are_within_three_standard_errors():
    """Chance fails 2.7% of the attempts, so all three once in 50,000 runs.

    A stack of blocks that are all sampled has no error, and must be exact.
    """
    exact = exact_sizes()
    largest = sorted(exact, key=lambda stack: -sum(exact[stack]))[:10]
    for _ in range(ATTEMPTS):
        ours = estimates()
        figures = [(sum(exact[stack]), ours[stack],
                    standard_error(exact[stack])) for stack in largest]
        print(figures)
        if all(abs(seen - true) <= 3 * error for true, seen, error in figures):
            return
    pytest.fail(f"exact, sampled and standard error: {figures}")
