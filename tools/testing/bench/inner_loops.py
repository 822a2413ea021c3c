# SPDX-License-Identifier: GPL-2.0
"""The unwinder and the delta encoder by themselves, natively."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean

from .figure import Figure
from .measure import json_lines
from .recordings import Recordings


def unwinder(build: Path) -> Iterator[Figure]:
    results = []
    for name, path in Recordings(build).four().items():
        result, = json_lines([build / "bench/unwind", path])
        results.append(result)
        yield Figure(f"one frame, warm, {name}", result["frame_ns"], "ns",
                     beside=f"libunwind {result['libunwind_frame_ns']:.0f} ns")
    yield Figure("  mean of the four", mean(
        result["frame_ns"] for result in results), "ns", at_most=10)
    yield Figure("  faster than libunwind", geometric_mean(
        result["times_faster"] for result in results), "times", at_least=50)


def deltas(build: Path) -> Iterator[Figure]:
    for name, path in Recordings(build).four().items():
        result, = json_lines([build / "bench/delta_bytes", path])
        perfs = path.stat().st_size // result["samples"]
        yield Figure(f"ring bytes a sample from perf's stacks, {name}",
                     result["ring_bytes_mean"], "bytes", at_most=3000,
                     beside=f"perf {perfs:,}")
    for index, case in enumerate(json_lines([build / "bench/delta_speed"])):
        yield Figure(f"encoding 16 KiB, {case['case']}", case["ratio"],
                     "times", at_most=None if index else 2,
                     beside=f"{case['encode_ns']} ns, "
                     f"memcpy {case['memcpy_ns']} ns")
