# SPDX-License-Identifier: GPL-2.0
"""The module against perf, in the VM. The figures are made inside it."""

import contextlib
import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import workloads

from . import heap
from .figure import Figure
from .measure import Command, cost, json_lines, output, repeated, stats, words

TESTING = Path(__file__).resolve().parents[1]
RECORD = ["uregsample", "record", "--source", "device", "--no-inline", "-e",
          "cpu-clock"]
PERF_RECORD = ["perf", "record", "--no-buildid", "--no-bpf-event", "-e",
               "cpu-clock", "--call-graph", "dwarf,65528"]
SECONDS = 10


def ours(*options: str | int) -> Any:
    cost([*RECORD, *options])
    return stats("uregsample", "uregsample.urs")


def perfs(*options: str | int) -> Any:
    Path("perf.data").unlink(missing_ok=True)
    cost([*PERF_RECORD, *options])
    return stats("uregsample", "perf.data")


def for_a_while(command: Command) -> list[str]:
    return ["sh", "-c", f'timeout {SECONDS} "$@"; true', "sh", *words(command)]


def ring_bytes() -> Iterator[Figure]:
    for name in workloads.NAMES:
        command = for_a_while(workloads.command(name))
        our, perf = ours("-F", 49, *command), perfs("-F", 49, *command)
        yield Figure(f"ring bytes a sample at 49 Hz, {name}",
                     our["ring_bytes"] / our["samples"], "bytes", at_most=3000,
                     beside=f"perf {perf['ring_bytes'] // perf['samples']:,}")


def whole_stacks() -> Iterator[Figure]:
    for name in "python3", "sqlite3", "g++":
        cost(["uregsample", "record", "--source", "device",
              *workloads.command(name)])
        our = stats("uregsample", "uregsample.urs")
        cut = {end: count for end, count in our["ends"].items()
               if end != "root"}
        yield Figure(f"stacks that reach the root, defaults, {name}",
                     100 * our["complete"] / our["samples"], "%", at_least=99,
                     beside=f"of {our['samples']:,}; others: {cut}")
        yield Figure("  lost", our["lost"], "", at_most=0)


def file_size() -> Iterator[Figure]:
    command = workloads.command("g++")
    runs, our = 0, {"samples": 0}
    while our["samples"] < 100_000:
        runs += 1
        our = ours("-F", 2500, *repeated(command, runs))
    size = Path("uregsample.urs").stat().st_size
    perf = perfs("-z", "-F", 249, *for_a_while(command))
    packed = Path("perf.data").stat().st_size // perf["samples"]
    yield Figure(f"profile file, g++, {our['samples']:,} samples",
                 size / our["samples"], "bytes", at_most=64,
                 beside=f"perf {perf['ring_bytes'] // perf['samples']:,}, "
                 f"with -z {packed:,}")


@contextlib.contextmanager
def two_busy_cpus() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name in "python3", "sqlite3":
            busy = stack.enter_context(subprocess.Popen(
                repeated(workloads.command(name), 100),
                stdout=subprocess.DEVNULL, start_new_session=True))
            stack.callback(os.killpg, busy.pid, 9)
        yield


def percent_lost(result: Any) -> float:
    return float(100 * result["lost"] / (result["lost"] + result["samples"]))


def loss() -> Iterator[Figure]:
    options = "-a", "-F", "4000", "sleep", str(SECONDS)
    with two_busy_cpus():
        our, perf = ours(*options), perfs(*options)
    yield Figure("lost at 4 kHz on two busy CPUs", percent_lost(our), "%",
                 at_most=0, beside=f"of {our['samples']:,}, rate lowered "
                 f"{our['throttles']} times; perf {percent_lost(perf):.0f}%")


def cpu_time() -> Iterator[Figure]:
    """The CPU time that a profiler adds to a run, for each sample."""
    work = workloads.command("python3")
    alone = min(cost(work).cpu for _ in range(2))
    our = cost([*RECORD, *work]).cpu - alone + cost(
        ["uregsample", "report", "--format", "folded"]).cpu
    our /= stats("uregsample", "uregsample.urs")["samples"]
    Path("perf.data").unlink(missing_ok=True)
    perf = cost([*PERF_RECORD, "-F", "999", "-m", "16M", *work]).cpu - alone
    perf += cost(["perf", "script", "--no-inline"]).cpu
    perf /= stats("uregsample", "perf.data")["samples"]
    yield Figure("CPU time a sample, overflow to names, of perf's", our / perf,
                 "", at_most=0.2,
                 beside=f"{our * 1e6:.0f} us, perf {perf * 1e6:.0f} us")


def interrupt_time() -> Iterator[Figure]:
    """The time that a sample takes from its target. The readers have CPU 0."""
    target = ["taskset", "-c", "1",
              f"{os.environ['URS_BUILD']}/bench/interruptions", "999"]
    profilers = RECORD, [*PERF_RECORD[:-1], "dwarf,8192", "-m", "16M"]
    runs = [[int(output(["taskset", "-c", "0", *profiler, "-q", "-F", "999",
                         "-o", "out", "--", *target]))
             for profiler in profilers]
            for _ in range(5)]
    our, perf = (min(times) for times in zip(*runs))
    yield Figure("a sample's interrupt, of perf's with 8 KiB of stack",
                 our / perf, "", at_most=1,
                 beside=f"{our / 1000:.0f} us, perf {perf / 1000:.0f} us")


PARTS = {"ring-bytes": ring_bytes, "whole-stacks": whole_stacks,
         "file-size": file_size, "loss": loss, "cpu-time": cpu_time,
         "interrupt": interrupt_time, "heap": heap.figures}


def figures(part: str, build: Path) -> Iterator[Figure]:
    for fields in json_lines([
            TESTING / "vm/run", "--build", build, "--memory", "6G",
            "--timeout", 3600,
            "--env", f"PYTHONPATH={TESTING}:{TESTING}/pylib", "--",
            "python3", "-m", __name__, part]):
        yield Figure(**fields)


if __name__ == "__main__":
    for figure in PARTS[sys.argv[1]]():
        print(json.dumps(dataclasses.asdict(figure)), flush=True)
