# SPDX-License-Identifier: GPL-2.0
"""Print each figure beside its target and its peer's."""

import argparse
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from . import (daemon, emulated, folders, gate, go_compiler, inner_loops,
               jit_stacks, page, python_frames, reading, recipe, replay, survey,
               wakers)
from .figure import Figure

Parts = dict[str, Callable[[Path], Iterator[Figure]]]

NATIVE: Parts = {
    "report": reading.figures,
    "replay": replay.programs,
    "server": replay.server,
    "unwind": inner_loops.unwinder,
    "delta": inner_loops.deltas,
    "folders": folders.figures,
    "daemon": daemon.figures,
    "gate": gate.figures,
    "page": page.figures,
}
IN_VM: Parts = {
    "survey": survey.figures,
    "go": go_compiler.figures,
    "java": jit_stacks.java,
    "node": jit_stacks.node,
    "python": python_frames.figures,
    "recipe": recipe.figures,
    "wakers": wakers.figures,
    **{part: functools.partial(emulated.figures, part)
       for part in emulated.PARTS},
}
PARTS = NATIVE | IN_VM


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"'{part}' is not one of {', '.join(PARTS)}")
    os.environ.pop("DEBUGINFOD_URLS", None)
    for part in options.parts or PARTS:
        where = "in the VM" if part in IN_VM else "natively"
        print(f"\n== {part}, {where}", flush=True)
        for figure in PARTS[part](options.build.resolve()):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
