# SPDX-License-Identifier: GPL-2.0
"""The live path from ring to profile, on rings that are replayed natively."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import workloads

from ..figure import Figure
from ..measure import Command, cost, output, stats, words
from ..reading import perf_script
from ..recordings import Recordings

TESTING = Path(__file__).resolve().parents[2]
RUNS = 5
# The sleep passes over Python's imports, after which no code is mapped.
CAPTURE_PYTHON = """
"$@" & sleep 2
cat /proc/$!/maps >maps
uregsample-dump --source device --user-only -F 1999 -n 20000 -p $! \
    --no-inline --raw capture >/dev/null
kill $!"""
SERVER_SECONDS = 5
# The binary in which each program spends its time, and how many copies of it
# the server runs. The large ones are fewer, to save disk space.
BINARIES = {
    "g++": ("/usr/lib/gcc/*/*/cc1plus", 10),
    "python3": ("/usr/bin/python3", 50),
    "sqlite3": ("/usr/lib/*/libsqlite3.so.0", 125),
    "git": ("/usr/bin/git", 115),
}


def write(build: Path, rounds: Path, *arguments: str | Path | int) -> None:
    with rounds.open("wb") as file:
        subprocess.run(words([build / "bench/replay/write", *arguments]),
                       stdout=file, check=True)


def read(build: Path, rounds: Path, *options: str) -> Any:
    """Leaves the profile beside the rounds."""
    command: Command = [build / "bench/replay/read",
                        rounds.with_suffix(".urs"), *options]
    with rounds.open("rb") as file:
        return json.loads(subprocess.check_output(words(command), stdin=file))


def cheapest(build: Path, rounds: Path) -> Any:
    return min((read(build, rounds) for _ in range(RUNS)),
               key=lambda result: float(result["flushes"][-1][1]))


def second_half(flushes: list[list[float]]) -> str:
    """By then the symbol tables are loaded, and most rules are cached."""
    (before, start), (samples, cpu) = flushes[len(flushes) // 2], flushes[-1]
    return f"{(cpu - start) / (samples - before) * 1e6:.1f} in the second half"


def stacks(build: Path, path: Path) -> list[str]:
    """Every frame of every sample, without the lines that name the samples."""
    text = output([build / "uregsample", "report", "-i", path, "--no-inline",
                   "--format", "script"])
    # A replayed sample does not say why perf's lacks its stack, or a part.
    text = re.sub(r"\n.*\[truncated: .*", "", text)
    return sorted(sample.partition("\n")[2] for sample in text.split("\n\n"))


def check(build: Path, rounds: Path) -> Figure:
    """Against libunwind, and against a walk that reuses no frames."""
    with rounds.open("rb") as file:
        text = subprocess.run(
            words([build / "bench/replay/read", rounds.with_name("checked"),
                   "check"]),
            stdin=file, capture_output=True, check=True, text=True).stderr
    [(compared, different)] = re.findall(r"in (\d+) stacks, and (\d+)", text)
    return Figure("  stacks that --unwinder=check finds to differ",
                  int(different), "", at_most=0, beside=f"of {int(compared):,}")


def python_frames(build: Path) -> Iterator[Figure]:
    """perf has no such frames, so the module takes the samples, in the VM."""
    with tempfile.TemporaryDirectory() as name:
        folder, rounds = Path(name), Path(name, "rounds")
        cost([TESTING / "vm/run", "--build", build, "--share", folder, "--",
              "sh", "-ec", CAPTURE_PYTHON, "sh", *workloads.command("python3")])
        write(build, rounds, folder / "capture", folder / "maps")
        samples, cpu = cheapest(build, rounds)["flushes"][-1]
        found = stats(build / "uregsample", rounds.with_suffix(".urs"))
        yield Figure("CPU a sample from ring to profile, with Python's frames",
                     cpu / samples * 1e6, "us", beside=f"{samples:,} samples, "
                     f"{found['languages']['python']['complete']:,} with all")
        yield check(build, rounds)


def programs(build: Path) -> Iterator[Figure]:
    ratios = []
    for name, path in Recordings(build).four().items():
        with tempfile.TemporaryDirectory() as folder:
            rounds = Path(folder, "rounds")
            write(build, rounds, path)
            flushes = cheapest(build, rounds)["flushes"]
            samples, cpu = flushes[-1]
            if stacks(build, rounds.with_suffix(".urs")) != stacks(build, path):
                raise SystemExit(f"bench: {name}'s replay has other stacks")
            checked = check(build, rounds)
        perf, beside = perf_script(path, "--no-inline")
        ratios.append(perf.cpu / cpu)
        yield Figure(f"CPU a sample from ring to profile, {name}",
                     cpu / samples * 1e6, "us",
                     beside=f"{second_half(flushes)}; "
                     f"perf {perf.cpu / samples * 1e6:.0f} us: {beside}")
        yield checked
    yield Figure("  less than perf script --no-inline", geometric_mean(ratios),
                 "times", at_least=80)
    yield from python_frames(build)


def write_server(build: Path, rounds: Path) -> None:
    arguments: list[str | Path | int] = []
    for name, path in Recordings(build).four().items():
        pattern, copies = BINARIES[name]
        binary = max(Path("/").glob(pattern[1:])).resolve()
        folder = rounds.with_name(name)
        folder.mkdir()
        for copy in range(copies):
            shutil.copy(binary, folder / str(copy))
        arguments += [path, binary, folder, copies]
    write(build, rounds, SERVER_SECONDS, *arguments)


def server(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        rounds = Path(folder, "rounds")
        write_server(build, rounds)
        result = cheapest(build, rounds)
    samples, cpu = result["flushes"][-1]
    yield Figure("cores for 256 rings, 5,000 threads, 300 binaries",
                 cpu / SERVER_SECONDS, "cores", at_most=1,
                 beside=f"{samples:,} samples; the first second, which loads "
                 f"the binaries, {result['flushes'][1][1]:.2f}")
    yield Figure("  its own memory", result["own"] / 1e6, "MB", at_most=300,
                 beside=f"{result['resident'] / 1e6:.0f} MB with the binaries' "
                 "pages in the page cache")
