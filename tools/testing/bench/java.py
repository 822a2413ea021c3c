# SPDX-License-Identifier: GPL-2.0
"""How many stacks of javac are complete and named, through the module."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .measure import cost, output

TESTING = Path(__file__).resolve().parents[1]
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


def read(build: Path, profile: Path) -> Iterator[Figure]:
    """Of the samples with JVM code or a cut: the compilers' would flatter."""
    total = named = proved = 0
    for line in output([build / "uregsample", "report", "-i", profile,
                        "--format", "folded"]).splitlines():
        stack, _, count = line.rpartition(" ")
        if "_[j]" not in stack and "[truncated" not in stack:
            continue
        total += int(count)
        if not any(gap in stack for gap in ("[truncated", "[java]", "[jit")):
            named += int(count)
            proved += int(count) * ("_[g]" not in stack)
    yield Figure("complete, named Java stacks, javac from start to exit",
                 100 * named / total, "%", at_least=98,
                 beside=f"of {total:,}; {100 * proved / total:.1f}% without "
                 "a guess")


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        cost([TESTING / "vm/run", "--build", build, "--share", folder, "--",
              "uregsample", "record", "--source", "device", "-F", 199, "--",
              "javac", *write_sources(Path(folder))])
        yield from read(build, Path(folder) / "uregsample.urs")
