# SPDX-License-Identifier: GPL-2.0
"""The runner's half in a guest: run the tests named, and leave the tally."""

import sys
from pathlib import Path

from . import execute, sanitizer
from .tally import Tally


def main(result: Path, tests: list[str]) -> None:
    tally = Tally()
    scripts = [test for test in tests if test.endswith(".py")]
    for test in tests:
        if test not in scripts:
            tally.add(execute.harness(Path(test), {}))
    if scripts:
        with sanitizer.reports(tally) as options:
            tally.add(execute.pytest(scripts, options))
    tally.save(result)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
