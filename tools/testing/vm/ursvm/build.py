# SPDX-License-Identifier: GPL-2.0
"""Build our programs and modules for a guest."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import roots
from .arch import Arch
from .host import SOURCE, Failure, locked
from .kernel import Kernel


def compiler(arch: Arch) -> str:
    return f"{arch.cross_compile}gcc"


def folder(base: Path, arch: Arch) -> Path:
    return base if arch.native else base / arch.name


def for_make(path: Path) -> str:
    """Spell a path one way: to make, build/x is not $PWD/build/x."""
    return str(path.relative_to(SOURCE) if path.is_relative_to(SOURCE)
               else path)


def module_folder(build: Path, kernel: Kernel) -> Path:
    return build / "module" / f"vm-{kernel.name}"


def user_variables(build: Path, arch: Arch) -> list[str]:
    variables = [f"O={for_make(build)}", f"ARCH={arch.name}"]
    if not arch.native:
        sysroot = roots.sysroot(arch)
        variables += [f"CROSS_COMPILE={arch.cross_compile}",
                      f"CC={compiler(arch)}", f"SYSROOT={sysroot}"]
    return variables


def module_variables(build: Path, kernel: Kernel,
                     kbuild_flags: str = "") -> list[str]:
    arch = kernel.arch
    sandbox = (roots.enter(roots.newest_toolchain(), build)
               if kernel.name == "latest" else [])
    # Debian's headers name a compiler by version, which the host may lack.
    return [f"KDIR={kernel.headers}",
            f"KBUILD_MAKE={shlex.join([*sandbox, 'make'])}",
            f"MODULE_O={for_make(module_folder(build, kernel))}",
            f"KBUILD_FLAGS=ARCH={arch.name} CC={compiler(arch)} "
            f"CROSS_COMPILE={arch.cross_compile} "
            "CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-Werror "
            f"{kbuild_flags}"]


def run_make(build: Path, arch: Arch, words: Sequence[str],
             stdout: int) -> str:
    command = ["make", "-s", "-C", str(SOURCE),
               f"-j{len(os.sched_getaffinity(0))}",
               *user_variables(build, arch), *words]
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("MAKEFLAGS", "MAKELEVEL")}
    with locked(build / "lock"):
        done = subprocess.run(command, stdout=stdout, text=True,
                              env=environment)
    if done.returncode:
        raise Failure("the build failed")
    return done.stdout or ""


def make(build: Path, arch: Arch, words: Sequence[str]) -> None:
    """Only a terminal sees the progress. Errors always show."""
    run_make(build, arch, words,
             sys.stderr.fileno() if sys.stderr.isatty() else subprocess.DEVNULL)


def ask_make(build: Path, arch: Arch, words: Sequence[str]) -> list[str]:
    """The words of the last line that a target prints."""
    lines = run_make(build, arch, words, subprocess.PIPE).splitlines()
    return shlex.split(lines[-1])


def modules(build: Path, kernel: Kernel) -> list[Path]:
    top = module_folder(build, kernel)
    return [*top.glob("*.ko"),
            *top.glob("tools/testing/selftests/modules/*/*.ko")]
