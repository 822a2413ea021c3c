# SPDX-License-Identifier: GPL-2.0
"""Debian's kernels, unpacked into the cache with their headers."""

import lzma
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .arch import HOST, X86_64, Arch
from .debian import Archive, keep_links_inside
from .host import Failure, cached, output

# The suite, and what follows "linux-image-" in the name of the metapackage.
STOCK = {
    "5.10": ("bullseye", "{arch}"),
    "6.1": ("bookworm", "{arch}"),
    "6.12": ("bookworm", "6.12-{arch}"),
    "rt": ("bookworm", "6.12-rt-{arch}"),
    "latest": ("trixie-backports", "{arch}"),
}
BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p"]
SPARE_MODULES = ["overlay", "fuse", "brd"]


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    folder: Path

    @property
    def image(self) -> Path:
        return self.folder / "image"

    @property
    def headers(self) -> Path:
        return self.folder / "build"

    @property
    def release(self) -> str:
        header = self.headers / "include/generated/utsrelease.h"
        return header.read_text().split('"')[1]

    @property
    def modules(self) -> Path:
        """The kernel's modules; the file "boot" lists those to load."""
        return self.folder / "modules"


def copy_module(name: str, found: dict[str, Path], into: Path) -> list[str]:
    """Copy a module and those it needs; return their names in load order."""
    source = found.pop(name.replace("-", "_"), None)
    if not source:  # built in, or copied already
        return []
    data = source.read_bytes()
    copy = into / f"{name}.ko"
    copy.write_bytes(lzma.decompress(data) if source.suffix == ".xz" else data)
    needs = output(["modinfo", "-F", "depends", copy]).decode().strip()
    return [module for need in needs.split(",")
            for module in copy_module(need, found, into)] + [name]


def keep_modules(tree: Path, into: Path) -> None:
    found = {path.name.split(".")[0].replace("-", "_"): path
             for path in tree.rglob("*.ko*")}
    into.mkdir()
    order = [module for name in BOOT_MODULES
             for module in copy_module(name, found, into)]
    (into / "boot").write_text("".join(f"{name}\n" for name in order))
    for name in SPARE_MODULES:
        copy_module(name, found, into)


def decompress_bzimage(image: bytes) -> bytes:
    """Extract the ELF kernel, as a guest takes seconds to decompress it."""
    # The fields are those of the kernel's Documentation/arch/x86/boot.rst.
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    payload = image[start:start + length - 4]
    tool = "xz" if payload.startswith(b"\xfd7zXZ") else "zstd"
    return subprocess.run([tool, "-dc"], input=payload, check=True,
                          stdout=subprocess.PIPE).stdout


def unpack_image(archive: Archive, flavour: str, kernel: Kernel) -> None:
    tree = kernel.folder / "package"
    tree.mkdir()
    packages = archive.depends(f"linux-image-{flavour}", "linux-image-")
    if not packages:
        raise Failure(f"{archive.suite} has no linux-image-{flavour}")
    # The newest kernels come in parts.
    for part in "linux-base-", "linux-binary-", "linux-modules-":
        packages += archive.depends(packages[0], part)
    archive.unpack(packages, tree)
    image = next(path for path in tree.rglob("vmlinuz*")
                 if not path.is_symlink()).read_bytes()
    config = next(path for pattern in ("config-*", "config")
                  for path in tree.rglob(pattern) if not path.is_symlink())
    if kernel.arch is X86_64 and "CONFIG_PVH=y" in config.read_text():
        image = decompress_bzimage(image)
    kernel.image.write_bytes(image)
    keep_modules(tree, kernel.modules)
    shutil.rmtree(tree)


def unpack_headers(archive: Archive, flavour: str, kernel: Kernel) -> None:
    tree = kernel.folder / "headers"
    tree.mkdir()
    own = archive.depends(f"linux-headers-{flavour}", "linux-headers-")[0]
    archive.unpack([own, *archive.depends(own, "linux-headers-")], tree)
    Archive(archive.suite, HOST).unpack(
        archive.depends(own, "linux-kbuild-"), tree)
    keep_links_inside(tree)
    makefile = tree / "usr/src" / own / "Makefile"
    makefile.write_text(re.sub(r"(?<=[\s=])/usr/src/", f"{tree}/usr/src/",
                               makefile.read_text()))
    kernel.headers.symlink_to(makefile.parent)


def stock(name: str, arch: Arch) -> Kernel:
    def fill(folder: Path) -> None:
        suite, pattern = STOCK[name]
        archive = Archive(suite, arch)
        flavour = pattern.format(arch=arch.debian)
        unpack_headers(archive, flavour, Kernel(name, arch, folder))
        unpack_image(archive, flavour, Kernel(name, arch, folder))

    return Kernel(name, arch, cached(f"linux-{name}-{arch.name}", fill))
