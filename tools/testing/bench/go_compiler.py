# SPDX-License-Identifier: GPL-2.0
"""The Go compiler at work in the VM, profiled by the module and by itself."""

import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ursvm import conda

from .figure import Figure
from .measure import cost, output
from .survey import TESTING, completeness

NEWEST = "go=1.26"
PACKAGE = "encoding/gob"
TOP_FUNCTIONS = 40
# Go's profiler starts after the first of these, and ends by running the second.
NOT_IN_GOS_PROFILE = r"runtime\.doInit|runtime/pprof\."
# Its signal often waits behind the one that preempts a goroutine, and finds
# the thread at the first instruction of this function.
PREEMPTION = r"runtime\.asyncPreempt$"


def toolchains() -> dict[str, str]:
    newest = conda.prefix(NEWEST)
    commands = ["go", *([str(newest / "bin/go")] if newest else [])]
    return {output([go, "env", "GOVERSION"]).strip(): go for go in commands}


def job(build: Path, version: str, go: str, folder: Path) -> str:
    """Builds what the package imports, and gives the command for the VM."""
    listing = ["env", f"GOCACHE={build / 'go-cache'}", "CGO_ENABLED=0", go,
               "list", "-f"]
    imports = folder / f"{version}.importcfg"
    imports.write_text(output([
        *listing, "{{if and .DepOnly .Export}}packagefile "
        "{{.ImportPath}}={{.Export}}{{end}}", "-export", "-deps", PACKAGE]))
    sources = output([*listing, "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}",
                      PACKAGE]).strip().splitlines()
    tools = output([go, "env", "GOTOOLDIR"]).strip()
    return shlex.join([
        "uregsample", "record", "--source", "device", "-F", "199", "-o",
        f"{version}.urs", "--", f"{tools}/compile", "-std", "-p", PACKAGE,
        "-importcfg", imports.name, "-cpuprofile", f"{version}.pprof", "-o",
        "/tmp/package.o", *sources])


def shares(profile: Path) -> Counter[str]:
    """The percentage of samples that have each function in their stack."""
    text = output(["go", "tool", "pprof", "-top", "-symbolize=none",
                   "-nodefraction=0", "-relative_percentages", "-ignore",
                   NOT_IN_GOS_PROFILE, "-hide", PREEMPTION, profile])
    rows = re.findall(r"(?m)^ +\S+ +\S+% +\S+% +\S+ +(\S+)% +(\S+)", text)
    return Counter({name: float(share) for share, name in rows})


def read(build: Path, version: str, folder: Path) -> Iterator[Figure]:
    profile, exported = folder / f"{version}.urs", folder / f"{version}.pb.gz"
    yield completeness(f"the compiler of {version}", build, profile, 99.5)
    cost([build / "uregsample", "report", "-i", profile, "-o", exported])
    ours, theirs = shares(exported), shares(folder / f"{version}.pprof")
    gaps = {name: abs(ours[name] - share)
            for name, share in theirs.most_common(TOP_FUNCTIONS)}
    worst = max(gaps, key=gaps.__getitem__)
    yield Figure(f"  widest gap to Go's profile, top {TOP_FUNCTIONS} functions",
                 gaps[worst], "points", at_most=3,
                 beside=f"{worst}: {ours[worst]:.1f}%, Go {theirs[worst]:.1f}%")


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder, found = Path(name), toolchains()
        script = " && ".join(job(build, version, go, folder)
                             for version, go in found.items())
        cost([TESTING / "vm/run", "--build", build, "--share", folder, "--",
              "sh", "-c", script])
        for version in found:
            yield from read(build, version, folder)
