# SPDX-License-Identifier: GPL-2.0
"""Unpack Debian packages of any suite and architecture, without root.

apt does the work, on the user's own mirror but with a state of its own, so
the machine's packages and boot loader are never touched.
"""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from .arch import Arch
from .host import CACHE, Failure, locked, output, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
INDEX_LIFE_SECONDS = 3600


def mirror(security: bool) -> str | None:
    """Where apt's configuration finds Debian, or its security updates."""
    targets = output(["apt-get", "indextargets", "--no-release-info",
                      "--format", "$(RELEASE) $(REPO_URI)"]).decode()
    suite = "(bookworm|trixie|forky|sid|(old|un)?stable|testing)"
    found = re.search(
        rf"^{suite}{'-security' if security else ''} (?P<uri>\S+)$",
        targets, re.MULTILINE)
    return found["uri"] if found else None


def sources(suite: str) -> list[str]:
    """The lines of a sources.list for a suite and what it builds on."""
    main, security = mirror(security=False), mirror(security=True)
    if not main:
        raise Failure("apt's sources name no mirror of Debian 12 or later")
    base = suite.removesuffix("-backports")
    places = [f"{main} {name}" for name in sorted({base, suite})]
    if security:
        places.append(f"{security} {base}-security")
    return [f"deb [signed-by={KEYRING}] {place} main" for place in places]


def extract(deb: Path, into: Path, patterns: Sequence[str] = ()) -> None:
    """Unpack a package's files, or those that match one of the patterns."""
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb],
                          stdout=subprocess.PIPE) as dpkg:
        status = subprocess.call(
            ["tar", "-x", "--keep-directory-symlink", "--no-same-owner",
             "--exclude=./usr/share/doc", "--exclude=./usr/share/locale",
             "-C", str(into), "--wildcards", *patterns], stdin=dpkg.stdout)
    if status or dpkg.returncode:
        raise Failure(f"could not unpack {deb.name} into {into}")


def keep_links_inside(root: Path) -> None:
    """Make absolute symbolic links relative, so that they work from here."""
    for link in root.rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent.resolve()))


class Archive:
    """One suite for one architecture: its binary packages, or its sources."""

    def __init__(self, suite: str, arch: Arch, source: bool = False) -> None:
        self.suite = suite
        self.source = source
        self.state = (CACHE / "apt" /
                      f"{suite}-{arch.debian}{'-source' if source else ''}")
        with locked(self.state / "update.lock"):
            stamp = self.state / "updated"
            if (not stamp.exists() or
                    time.time() - stamp.stat().st_mtime > INDEX_LIFE_SECONDS):
                self._configure(arch)
                self._apt("apt-get", "update", "--error-on=any")
                stamp.touch()

    def _configure(self, arch: Arch) -> None:
        (self.state / "lists/partial").mkdir(parents=True, exist_ok=True)
        (self.state / "empty").mkdir(exist_ok=True)
        (self.state / "status").touch()
        lines = sources(self.suite)
        if self.source:
            lines = [line.replace("deb", "deb-src", 1) for line in lines
                     if "-security " not in line]
        (self.state / "sources.list").write_text("\n".join(lines) + "\n")
        (self.state / "apt.conf").write_text(f"""
            #clear APT::Architectures;
            #clear APT::Update;
            APT::Architecture "{arch.debian}";
            APT::Architectures {{ "{arch.debian}"; }};
            APT::Default-Release "";
            APT::Install-Recommends "false";
            APT::Sandbox::User "root";
            Acquire::GzipIndexes "false";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            Dir::Cache "{self.state}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::Preferences "{self.state}/status";
            Dir::Etc::PreferencesParts "{self.state}/empty";
            Dir::Etc::SourceList "{self.state}/sources.list";
            Dir::Etc::SourceParts "{self.state}/empty";
            Dir::State "{self.state}";
            Dir::State::status "{self.state}/status";
        """)

    def _apt(self, tool: str, *words: str, cwd: Path | None = None) -> str:
        return output([tool, "-c", self.state / "apt.conf", *words],
                      cwd).decode()

    def _prefer(self) -> list[str]:
        """apt passes over backports unless it is asked for them."""
        return ["-t", self.suite] if self.suite.endswith("backports") else []

    def depends(self, package: str, prefix: str) -> list[str]:
        """The direct dependencies of a package that begin with `prefix`."""
        text = self._apt("apt-cache", *self._prefer(), "depends", package)
        return re.findall(rf"Depends: ({re.escape(prefix)}\S*)", text)

    def closure(self, packages: Iterable[str]) -> list[str]:
        """The packages and all that they depend on, as NAME=VERSION."""
        plan = self._apt("apt-get", "--simulate", "install", *packages)
        return [f"{name}={version}" for name, version in
                re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE)]

    def download_packaging(self, package: str, into: Path) -> None:
        """The tarball of debian/ from a source package."""
        self._apt("apt-get", *self._prefer(), "source", "--only-source",
                  "--diff-only", package, cwd=into)

    def unpack(self, packages: Sequence[str], into: Path,
               patterns: Sequence[str] = ()) -> None:
        """Download exactly these packages and unpack them; no script runs."""
        what = (" ".join(packages) if len(packages) < 5
                else f"{len(packages)} packages")
        say(f"downloading {what} from {self.suite}")
        with tempfile.TemporaryDirectory(dir=self.state) as downloads:
            self._apt("apt-get", *self._prefer(), "download", *packages,
                      cwd=Path(downloads))
            for deb in sorted(Path(downloads).glob("*.deb")):
                extract(deb, into, patterns)
