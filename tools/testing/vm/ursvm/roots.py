# SPDX-License-Identifier: GPL-2.0
"""Debian root trees in the cache, for what the host's own files cannot do."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .arch import HOST, Arch
from .debian import Archive, keep_links_inside, sources
from .host import (CACHE, SOURCE, cached, digest, install, output,
                   package_list)


def unpacked(suite: str, arch: Arch, packages: Sequence[str]) -> Path:
    """A tree of packages whose installation scripts never ran."""
    def fill(root: Path) -> None:
        for name in "bin", "sbin", "lib", "lib64":
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        archive = Archive(suite, arch)
        archive.unpack(archive.closure(packages), root)
        keep_links_inside(root)
        (root / "usr/bin/awk").symlink_to("mawk")
        for java in root.glob("usr/lib/jvm/java-*-openjdk-*/bin/java"):
            if not java.parents[1].is_symlink():
                (root / "usr/bin/java").symlink_to(
                    f"../{java.relative_to(root / 'usr')}")
        for name in "passwd", "group":
            shutil.copy(root / f"usr/share/base-passwd/{name}.master",
                        root / "etc" / name)
        compile_python(root)

    return cached(f"root-{suite}-{arch.name}-{digest(*sorted(packages))}",
                  fill)


def compile_python(root: Path) -> None:
    """The guest cannot keep bytecode, and would compile at every start."""
    folders = list(root.glob("usr/lib/python3*"))
    if folders:
        subprocess.call([sys.executable, "-m", "compileall", "-qq", "-s",
                         root, "-p", "/", *folders])


def sysroot(arch: Arch) -> Path:
    """Both the cross compiler's sysroot and the root of a foreign guest."""
    return unpacked("bookworm", arch,
                    package_list("base", "libraries", "guest"))


def newest_toolchain() -> Path:
    """Debian 13: the newest kernel's build tools run on nothing older."""
    return unpacked("trixie", HOST,
                    package_list("base", "build", "libraries", "kbuild"))


def installed(packages: Sequence[str]) -> Path:
    """A minimal Debian 12 in which apt really installed these packages."""
    def fill(folder: Path) -> None:
        install("system")
        tar = folder / "root.tar"
        output(["mmdebstrap", "--variant=apt", "--format=tar",
                f"--include={','.join(packages)}", "bookworm", tar,
                *sources("bookworm")])
        output(["tar", "-xf", tar, "--no-same-owner", "--exclude=./dev/*",
                "-C", folder])
        tar.unlink()

    return cached(f"debian-{digest(*sorted(packages))}", fill)


def enter(root: Path, *writable: Path) -> list[str]:
    """The words that run a command natively, with a root's own programs."""
    install("sandbox")
    words = ["bwrap", "--die-with-parent", "--dev", "/dev", "--bind", "/proc",
             "/proc", "--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp",
             "--setenv", "PATH", "/usr/sbin:/usr/bin", "--unsetenv", "TMPDIR"]
    for name in "usr", "etc", "bin", "sbin", "lib", "lib64":
        words += ["--ro-bind", str(root / name), f"/{name}"]
    for tree in CACHE, SOURCE:
        words += ["--ro-bind", str(tree), str(tree)]
    for tree in writable:
        words += ["--bind", str(tree), str(tree)]
    return words


def busybox(arch: Arch) -> Path:
    def fill(folder: Path) -> None:
        Archive("bookworm", arch).unpack(["busybox-static"], folder,
                                         ["./bin/busybox"])

    return cached(f"busybox-{arch.name}", fill) / "bin/busybox"
