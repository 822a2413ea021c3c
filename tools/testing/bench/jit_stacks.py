# SPDX-License-Identifier: GPL-2.0
"""How many stacks of javac and tsc are complete and named, in the VM."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .measure import cost, output

TESTING = Path(__file__).resolve().parents[1]
GAPS = "[truncated", "[java]", "[javascript]", "[jit"
CLASSES = 4
METHOD = """
    Map<String, List<T>> group{0}(List<T> all) {{
        int least = all.stream().mapToInt(T::hashCode).sum() / {0};
        return all.stream().filter(each -> each.hashCode() > least).sorted()
            .collect(Collectors.groupingBy(each -> "key" + each));
    }}"""


def write_sources(folder: Path) -> list[str]:
    """Generic classes with lambdas, which keep javac's inference busy."""
    methods = "".join(METHOD.format(number) for number in range(1, 21))
    for number in range(CLASSES):
        (folder / f"Groups{number}.java").write_text(
            "import java.util.*;\nimport java.util.stream.*;\n"
            f"class Groups{number}<T extends Comparable<T>> {{{methods}\n}}\n")
    return [path.name for path in folder.glob("*.java")]


def read(what: str, build: Path, profile: Path) -> Figure:
    """Of the samples with such code or a cut: the JIT's own would flatter."""
    total = named = proved = 0
    for line in output([build / "uregsample", "report", "-i", profile,
                        "--format", "folded"]).splitlines():
        stack, _, count = line.rpartition(" ")
        if "_[j]" not in stack and "[truncated" not in stack:
            continue
        total += int(count)
        if not any(gap in stack for gap in GAPS):
            named += int(count)
            proved += int(count) * ("_[g]" not in stack)
    return Figure(f"complete, named stacks, {what} from start to exit",
                  100 * named / total, "%", at_least=98,
                  beside=f"of {total:,}; {100 * proved / total:.1f}% without "
                  "a guess")


def record(build: Path, folder: Path, command: list[str]) -> Figure:
    cost([TESTING / "vm/run", "--build", build, "--share", folder, "--",
          "uregsample", "record", "--source", "device", "-F", 199, "--",
          *command])
    return read(command[0], build, folder / "uregsample.urs")


def java(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        yield record(build, Path(name), ["javac", *write_sources(Path(name))])


def node(build: Path) -> Iterator[Figure]:
    """Most of the work is to check the standard library's declarations."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "main.ts").write_text("[1, 2].map(each => `${each}`);\n")
        yield record(build, Path(name), ["tsc", "--lib", "es2020", "main.ts"])
