# SPDX-License-Identifier: GPL-2.0
"""From perf.data to named stacks, natively, against perf and samply."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import workloads

from . import peers
from .figure import Figure
from .measure import Cost, best, repeated
from .recordings import Recordings

OUR_RUNS = 7
PEER_RUNS = 2


def report(recordings: Recordings, path: Path, *options: str) -> Cost:
    return best([recordings.uregsample, "report", "-i", path, "--format",
                 "folded", *options], OUR_RUNS)


def perf_script(path: Path, *options: str) -> tuple[Cost, str]:
    """Time the faster perf; end the other after three times as long."""
    costs: dict[str, Cost] = {}
    timeout = 3600.0
    for name, perf in reversed(peers.perfs().items()):
        costs[name] = best([*perf, "script", "-i", path, *options], PEER_RUNS,
                           timeout)
        timeout = 3 * costs[name].wall
    return (min(costs.values(), key=lambda each: each.wall),
            ", ".join(f"{name} {each}" for name, each in costs.items()))


def four_programs(recordings: Recordings) -> Iterator[Figure]:
    samply = peers.samply()
    over_perf, over_perf_cpu, over_samply, megabytes = [], [], [], []
    for name, path in recordings.four().items():
        ours = report(recordings, path, "--no-inline")
        perf, beside = perf_script(path, "--no-inline")
        over_perf.append(perf.wall / ours.wall)
        over_perf_cpu.append(perf.cpu / ours.cpu)
        megabytes.append(ours.megabytes)
        if samply:
            theirs = best([samply, "import", "--save-only", "-o",
                           path.with_suffix(".json"), path], PEER_RUNS)
            over_samply.append(theirs.wall / ours.wall)
            beside += f", samply {theirs}"
        yield Figure(f"report, {name}, {recordings.count(path):,} samples",
                     ours.wall, "s", beside=beside)
    yield Figure("  faster than perf script --no-inline",
                 geometric_mean(over_perf), "times", at_least=20,
                 beside=f"{geometric_mean(over_perf_cpu):.1f} in CPU time")
    if samply:
        yield Figure("  faster than samply import",
                     geometric_mean(over_samply), "times", at_least=10)
    else:
        print("  no samply to compare with: put it, or micromamba, in PATH")
    yield Figure("  peak memory, with the input's resident part",
                 max(megabytes), "MB", at_most=100)


def inlines(recordings: Recordings) -> Iterator[Figure]:
    path = recordings.with_debug_information()
    ours = report(recordings, path)
    perf, beside = perf_script(path, "--inline")
    yield Figure("report with inlines and lines, C++ with -O2 -g", ours.wall,
                 "s", beside=beside)
    yield Figure("  faster than perf script --inline", perf.wall / ours.wall,
                 "times", at_least=10)
    yield Figure("  peak memory", ours.megabytes, "MB", at_most=100)


def compare(recordings: Recordings, name: str, path: Path,
            base: Path) -> Figure:
    ours, before = (report(recordings, each, "--no-inline")
                    for each in (path, base))
    return Figure(name, ours.cpu / before.cpu, "times",
                  beside=f"{recordings.count(path):,} samples {ours}, "
                  f"{recordings.count(base):,} samples {before}")


def scaling(recordings: Recordings) -> Iterator[Figure]:
    compile_once = workloads.command("g++")
    yield compare(recordings, "report's CPU time for ten times the samples",
                  recordings.of("g++-ten", repeated(compile_once, 10)),
                  recordings.of("g++-once", compile_once))
    spin = [str(recordings.build / "programs/lifetime"), "spin", "busy"]
    yield compare(recordings, "report's CPU time, 1,000 processes against 1",
                  recordings.of("short", repeated([*spin, "5"], 1000)),
                  recordings.of("long", [*spin, "5000"]))


def figures(build: Path) -> Iterator[Figure]:
    for part in four_programs, inlines, scaling:
        yield from part(Recordings(build))
