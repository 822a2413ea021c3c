# SPDX-License-Identifier: GPL-2.0
"""One build folder, and the tests chosen from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ursvm import build
from ursvm.arch import Arch
from ursvm.host import SOURCE

TESTING = SOURCE / "tools/testing"
# A folder of Python tests is named after what they need to run.
SUITE_FOLDERS = {"native": "host", "guest": "guest", "system": "clean_debian"}


@dataclass(frozen=True)
class Tree:
    base: Path
    arch: Arch
    only: re.Pattern[str]
    variables: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return build.folder(self.base, self.arch)

    @property
    def environment(self) -> dict[str, str]:
        return {"URS_BUILD": str(self.folder), "URS_SOURCE": str(SOURCE)}

    def make(self, *targets: str) -> None:
        build.make(self.folder, self.arch, self.variables + targets)

    def chosen(self, paths: Iterable[Path]) -> list[Path]:
        return sorted(path for path in paths if self.only.search(path.name))

    def programs(self, variable: str) -> list[Path]:
        """Build and return the chosen programs of a list in testing.mk."""
        names = build.ask_make(self.folder, self.arch,
                               [*self.variables, f"list-{variable}"])
        programs = self.chosen(SOURCE / name for name in names)
        if programs:
            self.make(*map(build.for_make, programs))
        return programs

    def scripts(self, suite: str) -> list[Path]:
        folder = TESTING / "suites" / SUITE_FOLDERS[suite]
        return self.chosen(folder.rglob("test_*.py"))
