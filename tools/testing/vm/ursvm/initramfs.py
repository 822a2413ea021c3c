# SPDX-License-Identifier: GPL-2.0
"""The guest's first file system: busybox, modules, and the job to do."""

import shlex
import shutil
from pathlib import Path

from . import conda, roots
from .host import SOURCE, VM, output
from .job import Job


def settings(job: Job) -> str:
    """The shell variables and arguments that guest/supervise works from."""
    environment = {
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "PATH": f"{job.build}:/usr/local/sbin:/usr/local/bin:/usr/sbin:"
                "/usr/bin:/vm/bin",
        "URS_BUILD": str(job.build),
        "URS_CONDA": str(conda.FOLDER),
        "URS_KERNEL": job.kernel.name,
        "URS_MODULE": "/vm/modules/uregsample.ko",
        "URS_MODULES": "/vm/modules",
        "URS_SOURCE": str(SOURCE),
    } | job.environment
    words = [f"{name}={value}" for name, value in environment.items()]
    return (f"folder={shlex.quote(str(job.share or '/tmp'))}\n"
            f"init={shlex.quote(job.init)}\n"
            f"load={'yes' if job.load else 'no'}\n"
            f"set -- {shlex.join(words + job.command)}\n")


def mounts(job: Job) -> str:
    return "".join(
        f"attach {export.tag} {shlex.quote(str(export.guest))} "
        f"{'rw,cache=mmap' if export.writable else 'ro,cache=loose'}\n"
        for export in job.exports() if export.tag != "root")


def write(job: Job, scratch: Path) -> Path:
    tree = scratch / "initramfs"
    shutil.copytree(VM / "guest", tree / "vm")
    (tree / "vm/init").rename(tree / "init")
    shutil.copy(roots.busybox(job.kernel.arch), tree / "vm/busybox")
    (tree / "vm/sh").symlink_to("busybox")
    shutil.copytree(job.kernel.modules, tree / "vm/modules")
    for module in job.modules:
        shutil.copy(module, tree / "vm/modules")
    for name, text in ("settings", settings(job)), ("mounts", mounts(job)):
        (tree / "vm" / name).write_text(text, errors="surrogateescape")
    if job.whole_root:
        (tree / "vm/whole-root").touch()
    for path in tree.rglob("*"):  # whatever the umask, for any guest user
        path.chmod(0o755)

    names = "\n".join(str(path.relative_to(tree)) for path in tree.rglob("*"))
    image = scratch / "initramfs.cpio"
    output(["cpio", "-o", "-H", "newc", "-R", "0:0", "-O", image], tree,
           names.encode())
    return image
