# SPDX-License-Identifier: GPL-2.0
"""How many stacks of unlike programs are proved, guessed and cut.

The programs run in the VM, under the module. Their profiles are read here.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .call_check import Code, is_elf
from .figure import Figure
from .measure import cost, output, stats

TESTING = Path(__file__).resolve().parents[1]
FRAME = re.compile(r"\s+([0-9a-f]+) (.*) \((.*)\)")
COMPLETE = {"root", "kernel-thread", "io-worker", "exec", "exit"}
# Go fakes a call of the first two, and libgcc returns to a catch block.
NOT_CALLED = re.compile(r"(runtime\.(asyncPreempt|sigpanic)|"
                        r"_Unwind_(RaiseException|Resume|ForcedUnwind))")


class Frame(NamedTuple):
    address: int
    name: str
    file: str


def stacks(build: Path, profile: Path) -> set[tuple[Frame, ...]]:
    """The user frames of the samples, leaf first."""
    found = set()
    text = output([build / "uregsample", "report", "-i", profile,
                   "--no-inline", "--format", "script"])
    for sample in text.split("\n\n"):
        matches = map(FRAME.fullmatch, sample.splitlines()[1:])
        found.add(tuple(Frame(int(match[1], 16), match[2], match[3])
                        for match in matches
                        if match and int(match[1], 16) < 1 << 63))
    return found


def refuted(code: Code, stack: tuple[Frame, ...]) -> Iterator[Frame]:
    """Unmarked callers that follow no call. A root may be a planted address."""
    for callee, frame in zip(stack, stack[1:-1]):
        if ("_[g]" not in frame.name and is_elf(frame.file) and
                not code.is_in_call(frame.file, frame.address) and
                not code.is_sigreturn(frame.file, frame.address) and
                not code.is_sigreturn(callee.file, callee.address) and
                not NOT_CALLED.match(callee.name)):
            yield frame


def completeness(name: str, build: Path, profile: Path,
                 target: float) -> Figure:
    """Of all samples, also those that have no user frames."""
    found = stats(build / "uregsample", profile)
    percent = found["percent_by_weight"]
    cut = {end: count for end, count in found["ends"].items()
           if end not in COMPLETE}
    reason = f" ({max(cut, key=cut.__getitem__)})" if cut else ""
    return Figure(
        f"complete stacks, {name}", percent["complete"], "%", at_least=target,
        beside=f"of {found['samples']:,}: {percent['proved']:.1f}% proved, "
        f"{percent['guessed']:.1f}% guessed, "
        f"{100 - percent['complete']:.1f}% cut{reason}")


def read(build: Path, folder: Path) -> Iterator[Figure]:
    code = Code()
    false: set[Frame] = set()
    for profile in sorted(folder.glob("*.urs")):
        yield completeness(profile.stem, build, profile, 99)
        for stack in stacks(build, profile):
            false.update(refuted(code, stack))
    example = "".join(f"; one is {frame.file} {frame.address:#x}"
                      for frame in sorted(false)[:1])
    yield Figure("unmarked frames that follow no call", len(false), "",
                 at_most=0,
                 beside=f"of {len(code.checked):,} return addresses{example}")


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        cost([TESTING / "vm/run", "--build", build, "--memory", "4G",
              "--timeout", 3600, "--share", folder, "--", "sh",
              TESTING / "bench/survey.sh"])
        yield from read(build, Path(folder))
