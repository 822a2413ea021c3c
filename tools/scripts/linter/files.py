# SPDX-License-Identifier: GPL-2.0
"""What kind of file is this? Paths are relative to the top of the tree."""

from collections.abc import Sequence
from pathlib import Path

from ursvm.host import output

C_SUFFIXES = (".c", ".h")
CXX_SUFFIXES = (".cc", ".cpp")


def under(path: Path, *folders: str) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def tracked(within: Sequence[str]) -> list[Path]:
    names = output(["git", "ls-files", "-z", "--cached", "--others",
                    "--exclude-standard", "--", *within]).decode().split("\0")
    return sorted(path for path in map(Path, set(names))
                  if path.is_file() and not path.is_symlink())


def interpreter(path: Path) -> str:
    with path.open("rb") as file:
        line = file.readline(200).decode(errors="replace").strip()
    return line if line.startswith("#!") else ""


def is_shell(path: Path) -> bool:
    return path.suffix in (".sh", ".bash") or interpreter(path).endswith("sh")


def is_python(path: Path) -> bool:
    return path.suffix == ".py" or "python" in interpreter(path)


def is_kernel(path: Path) -> bool:
    return under(path, "module", "tools/testing/selftests/modules")


def is_test(path: Path) -> bool:
    """Tests get the linters, but not the strictest compilers or types."""
    return under(path, "tools/testing") and not under(
        path, "tools/testing/vm", "tools/testing/pylib/runner",
        "tools/testing/bench")
