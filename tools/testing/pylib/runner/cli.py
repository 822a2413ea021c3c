# SPDX-License-Identifier: GPL-2.0
"""Build and run suites of tests. The last line counts the results."""

import argparse
import dataclasses
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ursvm import arch, catalog, host

from . import in_guest, on_host
from .execute import Environment
from .tally import Tally
from .tree import Tree

SUITES = ["unit", "native", "selftests", "guest", "matrix", "system", "asan",
          "tsan", "asan-guest", "fuzz"]

# make test-all runs them on the oldest kernel too, there under ASan.
WITH_PROGRAMS = (catalog.DEFAULT, "latest")

Step = tuple[str, Callable[[], Tally]]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/testing/run",
                                     description=__doc__)
    add = parser.add_argument
    add("--arch", choices=arch.BY_NAME, default=arch.HOST.name)
    add("--kernel", default=catalog.DEFAULT)
    add("--build", type=Path, default=host.SOURCE / "build", metavar="DIR")
    add("--only", default="", metavar="REGEX",
        help="run the test files whose names match")
    add("--fuzz-seconds", type=int, metavar="N", help="for each target")
    add("suites", nargs="+", choices=SUITES)
    return parser.parse_args()


def host_steps(tree: Tree,
               options: argparse.Namespace) -> dict[str, Callable[[], Tally]]:
    return {
        "unit": partial(on_host.unit, tree),
        "native": partial(on_host.scripts, tree, "native"),
        "system": partial(on_host.scripts, tree, "system"),
        "asan": partial(on_host.sanitized, tree, "asan"),
        "tsan": partial(on_host.sanitized, tree, "tsan"),
        "asan-guest": partial(in_guest.sanitized, tree, options.kernel,
                              "asan"),
        "fuzz": partial(on_host.fuzz, tree, options.fuzz_seconds),
    }


def guest_step(tree: Tree, kernel: str, suites: list[str],
               environment: Environment = {}) -> Step:
    wanted = [name for name in suites if name in ("selftests", "guest") or
              name == "unit" and not tree.arch.native]
    return "", partial(in_guest.run, tree, kernel, wanted, environment)


def matrix_steps(tree: Tree) -> Iterator[Step]:
    """The kselftests on every kernel, and the programs on some.

    The slow tests try other programs, not other kernels, so they run once.
    The default kernels have the most tests, and come first.
    """
    guests = [(name, kernel) for name, kernels in catalog.NAMES.items()
              for kernel in kernels]
    for name, kernel in sorted(guests,
                               key=lambda guest: guest[1] != catalog.DEFAULT):
        other = dataclasses.replace(tree, arch=arch.BY_NAME[name])
        is_default = other.arch.native and kernel == catalog.DEFAULT
        yield guest_step(other, kernel, [
            "selftests", *(["guest"] if kernel in WITH_PROGRAMS else []),
            *(["unit"] if kernel == catalog.DEFAULT else [])],
            {} if is_default else in_guest.NO_SLOW_TESTS)


def steps(options: argparse.Namespace) -> Iterator[Step]:
    tree = Tree(options.build.resolve(), arch.BY_NAME[options.arch],
                re.compile(options.only))
    on_this_machine = host_steps(tree, options) if tree.arch.native else {}
    for name in options.suites:
        if name == "matrix":
            yield from matrix_steps(tree)
        elif name in on_this_machine:
            yield name, on_this_machine[name]
    yield guest_step(tree, options.kernel, options.suites)


def main() -> int:
    tally = Tally()
    for title, step in steps(parse()):
        if title:
            print(f"== {title}", flush=True)
        try:
            tally.add(step(), f"{title}: " if title else "")
        except host.Failure as failure:
            print(failure, flush=True)
            tally.failures.append(f"{title or 'guest'}: "
                                  f"{str(failure).splitlines()[0]}")
    if tally == Tally():
        tally.failures.append("no test was found")
    for name in tally.failures:
        print(f"FAILED {name}")
    print(tally)
    return 1 if tally.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
