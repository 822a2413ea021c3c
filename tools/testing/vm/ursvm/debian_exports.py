# SPDX-License-Identifier: GPL-2.0
"""The symbols that Debian's patches export, and mainline therefore does not."""

import re
import tarfile
from pathlib import Path

from .arch import HOST
from .debian import Archive
from .host import cached

# The suite whose source package "linux" is of each kernel's series.
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie",
          "latest": "trixie-backports"}


def added_by(patch: str) -> set[str]:
    """An export that a patch only moves, or makes GPL-only, is not added."""
    def exports(sign: str) -> set[str]:
        return set(re.findall(rf"(?m)^\{sign}\s*EXPORT_\w*SYMBOL\w*\((\w+)",
                              patch))

    return exports("+") - exports("-")


def of_kernel(name: str) -> set[str]:
    def fill(folder: Path) -> None:
        Archive(SUITES[name], HOST, True).download_packaging("linux", folder)

    found: set[str] = set()
    folder = cached(f"linux-{name}-packaging", fill)
    with tarfile.open(next(folder.glob("*.debian.tar.*"))) as packaging:
        for member in packaging:
            if member.name.startswith("debian/patches/") and (
                    file := packaging.extractfile(member)):
                found |= added_by(file.read().decode(errors="replace"))
    return found
