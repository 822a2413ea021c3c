# SPDX-License-Identifier: GPL-2.0
"""Whether Python stacks are right and whole. We record in the VM.

URS_PYTHONS is a regular expression that chooses among the Pythons, and
URS_PYTHON_SAMPLES is how many samples to take of each.
"""

import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import workloads
from ursvm import conda

from .figure import Figure
from .measure import Command, cost, output, stats

TESTING = Path(__file__).resolve().parents[1]
SHORT_CALLS = workloads.HERE / "short_calls.py"
RECORD = ["uregsample", "record", "--source", "device", "--no-inline"]
FREQUENCY = 4000
PEER_SECONDS = 3

# The names of the functions, outermost first.
Stacks = Counter[tuple[str, ...]]


def record_short_calls(python: str, folder: Path, wanted: int) -> None:
    """In the VM. How many samples a second gives depends on the emulator."""
    folder.mkdir()
    taken, seconds = 0, 0.0
    while taken < wanted:
        more = 1.1 * (wanted - taken) * seconds / taken + 1 if taken else 3
        path = folder / f"{taken}.urs"
        cost([*RECORD, "--user-only", "-F", FREQUENCY, "--cpu-budget", "100%",
              "-o", path, python, SHORT_CALLS, str(more)])
        taken += stats("uregsample", path)["samples"]
        seconds += more


def read_folded(text: str, frame: str) -> Stacks:
    """`frame` matches the frames to keep, and has a group for the name."""
    stacks: Stacks = Counter()
    for line in text.splitlines():
        stack, _, count = line.rpartition(" ")
        stacks[tuple(match[1].split(".")[-1] for each in stack.split(";")
                     if (match := re.fullmatch(frame, each)))] += int(count)
    return stacks


def ours(uregsample: Path, folder: Path) -> tuple[Stacks, int]:
    """The stacks that are shown as whole, and how many others there are."""
    lines = [line for path in folder.iterdir() for line in output(
        [uregsample, "report", "-i", path, "--format", "folded"]).splitlines()]
    cut = [line for line in lines if ";[truncated" in line]
    whole = [line for line in lines if ";[truncated" not in line]
    return (read_folded("\n".join(whole), r"(\S+) \(.*\)_\[p\]"),
            read_folded("\n".join(cut), "").total())


def peer_output(command: Command, path: Path) -> str:
    """Nothing if the peer does not know this version."""
    path.unlink(missing_ok=True)
    cost(["sh", "-c", '"$@"; true', "sh", *command])
    return path.read_text(errors="replace") if path.exists() else ""


def peers(python: Path, path: Path) -> Iterator[tuple[str, Stacks]]:
    """They run natively. What they report as an error is left out."""
    prefix = conda.prefix("py-spy", "austin")
    if not prefix:
        return
    work: Command = [python, SHORT_CALLS, PEER_SECONDS]
    modes: list[list[str]] = [[], ["--nonblocking"]]
    for flags in modes:
        yield " ".join(["py-spy", *flags]), read_folded(peer_output(
            [prefix / "bin/py-spy", "record", "-r", 1000, "-f", "raw", "-o",
             path, *flags, "--", *work], path), r"(\S+) \(.*\)")
    text = peer_output([prefix / "bin/austin", "-i", "1ms", "-o", path, *work],
                       path)
    yield "austin", read_folded("\n".join(
        line.rpartition(" ")[0] + " 1" for line in text.splitlines()
        if line.startswith("P") and ":INVALID:" not in line), r".*:(.+):\d+")


def judge(truth: set[tuple[str, ...]], stacks: Stacks) -> tuple[int, int]:
    """Of the stacks with a function of the loop: the impossible, and all."""
    functions = {name for stack in truth for name in stack[2:]
                 if not name.startswith("__")}
    counts = [(stack in truth, count) for stack, count in stacks.items()
              if functions.intersection(stack)]
    return (sum(count for is_true, count in counts if not is_true),
            sum(count for _, count in counts))


def impossible_stacks(name: str, python: Path, uregsample: Path,
                      folder: Path) -> Figure:
    truth = {("<module>", "main", *(function for function, _ in stack))
             for stack in json.loads(output([python, SHORT_CALLS, "truth"]))}
    stacks, cut = ours(uregsample, folder)
    wrong, judged = judge(truth, stacks)
    beside = [f"of {judged:,}, and {cut:,} marked as cut"]
    for peer, stacks in peers(python, folder / "peer.txt"):
        theirs, total = judge(truth, stacks)
        beside.append(f"{peer} {theirs:,} of {total:,}" if total else
                      f"{peer} has no stacks")
    return Figure(f"impossible stacks, {name}", wrong, "", at_most=0,
                  beside="; ".join(beside))


def whole_stacks(uregsample: Path, path: Path) -> Figure:
    found = stats(uregsample, path)
    python = found["languages"]["python"]
    return Figure("samples with all their Python frames, syntax_trees.py",
                  100 * python["complete"] / python["samples"], "%",
                  at_least=99.5,
                  beside=f"of {python['samples']:,}; ends: {found['ends']}")


def pythons() -> dict[str, Path]:
    chosen = re.compile(os.environ.get("URS_PYTHONS", ""))
    found = {"debian": Path("/usr/bin/python3")} if chosen.search("debian") \
        else {}
    for package in filter(chosen.search, workloads.PYTHON_PACKAGES):
        if prefix := conda.prefix(package):
            found[package] = prefix / "bin/python3"
        else:
            print(f"  no {package}: put micromamba in PATH")
    return found


def figures(build: Path) -> Iterator[Figure]:
    found = pythons()
    with tempfile.TemporaryDirectory() as share:
        cost([TESTING / "vm/run", "--build", build, "--share", share,
              "--timeout", 3600, "--env",
              f"PYTHONPATH={TESTING}:{TESTING}/pylib:{TESTING}/vm", "--",
              "python3", "-m", __name__,
              os.environ.get("URS_PYTHON_SAMPLES", 100_000), *found.values()],
             timeout=7200)
        yield whole_stacks(build / "uregsample", Path(share, "real.urs"))
        for index, (name, python) in enumerate(found.items()):
            yield impossible_stacks(name, python, build / "uregsample",
                                    Path(share, str(index)))


if __name__ == "__main__":
    cost([*RECORD, "-o", "real.urs", *workloads.command("python3", small=True)])
    for number, each in enumerate(sys.argv[2:]):
        record_short_calls(each, Path(str(number)), int(sys.argv[1]))
