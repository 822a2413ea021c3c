# SPDX-License-Identifier: GPL-2.0
"""The profilers that we are measured against."""

import shutil
from pathlib import Path

from ursvm import arch, conda, debian, host

from .measure import output

NEWEST_SUITE = "trixie-backports"


def newest_perf() -> list[str]:
    """Debian's newest perf, run here through its own dynamic linker."""
    def fill(root: Path) -> None:
        archive = debian.Archive(NEWEST_SUITE, arch.HOST)
        archive.unpack(archive.closure([f"linux-perf/{NEWEST_SUITE}"]), root)
        debian.keep_links_inside(root)

    root = host.cached(f"perf-{NEWEST_SUITE}", fill)
    linker = next(root.glob("usr/lib/*/ld-linux-*.so.*"))
    return [str(linker), "--library-path", str(linker.parent),
            str(root / "usr/bin/perf")]


def perfs() -> dict[str, list[str]]:
    """The command of each perf, by its name and version."""
    found = {}
    for command in ["perf"], newest_perf():
        version = output([*command, "--version"]).split()[-1]
        found["perf " + ".".join(version.split(".")[:2])] = command
    return found


def samply() -> str | None:
    """Debian has no samply, so take it from PATH or through micromamba."""
    prefix = None if shutil.which("samply") else conda.prefix("samply")
    return str(prefix / "bin/samply") if prefix else shutil.which("samply")
