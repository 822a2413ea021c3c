# SPDX-License-Identifier: GPL-2.0
"""One command in one guest."""

from dataclasses import dataclass, field
from pathlib import Path

from . import conda
from .host import SOURCE
from .kernel import Kernel


@dataclass(frozen=True)
class Export:
    tag: str
    host: Path
    guest: Path
    writable: bool = False


@dataclass
class Job:
    kernel: Kernel
    command: list[str]
    root: Path
    build: Path
    share: Path | None
    cpus: int
    cpu: str
    memory: str
    append: list[str]
    timeout: float
    load: bool
    whole_root: bool
    init: str
    nodes: int = 1
    environment: dict[str, str] = field(default_factory=dict)
    modules: list[Path] = field(default_factory=list)

    def exports(self) -> list[Export]:
        """The host's folders that the guest sees, outer ones first."""
        exports = ([Export("root", self.root, Path("/"))] if self.whole_root
                   else self.host_exports())
        if self.share:
            exports.append(Export("share", self.share, self.share, True))
        return sorted(exports, key=lambda export: len(export.guest.parts))

    def host_exports(self) -> list[Export]:
        exports = [Export(name, self.root / name, Path("/", name))
                   for name in ("usr", "etc")]
        seen = [self.share] if self.share else []
        trees = {"source": SOURCE, "build": self.build}
        if conda.FOLDER.exists():
            trees["conda"] = conda.FOLDER
        for tag, tree in trees.items():
            if not any(tree.is_relative_to(outer) for outer in seen):
                exports.append(Export(tag, tree, tree))
                seen.append(tree)
        return exports
