# SPDX-License-Identifier: GPL-2.0
"""How many stacks of unlike programs are proved, guessed and cut.

The programs run in the VM, under the module. Their profiles are read here.
"""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .call_check import Code
from .figure import Figure
from .measure import cost, output

TESTING = Path(__file__).resolve().parents[1]
FRAME = re.compile(r"\s+([0-9a-f]+) (.*) \((.*)\)")
# The runtime fakes a call of these, at any instruction of their caller.
GO_FAKED = re.compile(r"runtime\.(asyncPreempt|sigpanic|cgocallback)\b")


class Frame(NamedTuple):
    address: int
    name: str
    file: str


def stacks(build: Path, profile: Path) -> Counter[tuple[Frame, ...]]:
    """The user frames of the samples that have any, leaf first."""
    found: Counter[tuple[Frame, ...]] = Counter()
    text = output([build / "uregsample", "report", "-i", profile, "--format",
                   "script"])
    for sample in text.split("\n\n"):
        matches = map(FRAME.fullmatch, sample.splitlines()[1:])
        frames = tuple(Frame(int(match[1], 16), match[2], match[3])
                       for match in matches
                       if match and int(match[1], 16) < 1 << 63)
        if frames:
            found[frames] += 1
    return found


def refuted(code: Code, stack: tuple[Frame, ...]) -> Iterator[Frame]:
    """Unmarked callers that follow no call. A root may be a planted address."""
    for callee, frame in zip(stack, stack[1:-1]):
        if ("_[g]" not in frame.name and os.path.isfile(frame.file) and
                not code.is_in_call(frame.file, frame.address) and
                not code.is_sigreturn(frame.file, frame.address) and
                not code.is_sigreturn(callee.file, callee.address) and
                not GO_FAKED.match(callee.name)):
            yield frame


def judge(name: str, found: Counter[tuple[Frame, ...]],
          code: Code) -> Iterator[Figure]:
    kinds: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    false: set[Frame] = set()
    for stack, count in found.items():
        if cut := re.fullmatch(r"\[truncated: (.*)\]", stack[-1].name):
            kinds["cut"] += count
            reasons[cut[1]] += count
        else:
            guessed = any("_[g]" in frame.name for frame in stack)
            kinds["guessed" if guessed else "proved"] += count
        false.update(refuted(code, stack))
    total = max(found.total(), 1)
    shares = ", ".join(f"{100 * kinds[kind] / total:.1f}% {kind}"
                       for kind in ("proved", "guessed", "cut"))
    reason = "".join(f" ({text})" for text, _ in reasons.most_common(1))
    yield Figure(f"complete stacks, {name}",
                 100 * (kinds["proved"] + kinds["guessed"]) / total, "%",
                 at_least=99, beside=f"of {found.total():,}: {shares}{reason}")
    if false:
        example = min(false)
        yield Figure("  unmarked frames that follow no call", len(false), "",
                     at_most=0, beside=f"{example.file} {example.address:#x}")


def read(build: Path, folder: Path) -> Iterator[Figure]:
    code = Code()
    for profile in sorted(folder.glob("*.urs")):
        yield from judge(profile.stem, stacks(build, profile), code)
    yield Figure("distinct return addresses checked", len(code.checked), "")


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        cost([TESTING / "vm/run", "--build", build, "--memory", "4G",
              "--timeout", 3600, "--share", folder, "--", "sh",
              TESTING / "bench/survey.sh"])
        yield from read(build, Path(folder))
