# SPDX-License-Identifier: GPL-2.0
"""The linters that need no compiler flags."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ursvm import linux_source

from . import files
from .check import Check

# clang-format decides layout, and these contradict it.
CHECKPATCH_LAYOUT = ["LEADING_SPACE", "CODE_INDENT", "SUSPECT_CODE_INDENT",
                     "SPACE_BEFORE_TAB", "SPACING", "TABSTOP"]
# These ask for things that only the kernel has, or forbid what only it can do
# without.
CHECKPATCH_KERNEL_ONLY = [
    "ARRAY_SIZE", "AVOID_EXTERNS", "CONST_STRUCT", "ENOSYS", "NAKED_SSCANF",
    "PREFER_ALIGNED", "PREFER_DEFINED_ATTRIBUTE_MACRO", "PREFER_FALLTHROUGH",
    "PREFER_PACKED", "PREFER_PRINTF", "SPLIT_STRING", "SSCANF_TO_KSTRTO",
    "STRCPY", "STRLCPY", "STRNCPY", "VOLATILE"]
# These misread cleanup attributes, URS_VEC(), casts to function pointers,
# macros that hold initializers, and arrays or comparisons that only look
# constant.
CHECKPATCH_MISREADS_USER_CODE = [
    "COMPLEX_MACRO", "CONSTANT_COMPARISON", "FUNCTION_ARGUMENTS",
    "LINE_SPACING", "STATIC_CONST_CHAR_ARRAY"]
CHECKPATCH_OUT_OF_TREE = ["LINUX_VERSION_CODE", "CONSTANT_COMPARISON"]


def checkpatch(path: Path) -> Check:
    ignored = list(CHECKPATCH_LAYOUT)
    if not files.is_kernel(path):
        ignored += CHECKPATCH_KERNEL_ONLY + CHECKPATCH_MISREADS_USER_CODE
    if files.under(path, "module/compat", "tools/testing/selftests/modules"):
        ignored += CHECKPATCH_OUT_OF_TREE
    return Check(f"checkpatch {path}", [
        "perl", linux_source.tools() / "checkpatch.pl", "--no-tree", "--terse",
        "--show-types", "--no-summary", "--ignore", ",".join(ignored),
        "--file", path])


def mypy(paths: Sequence[Path], build: Path) -> Iterator[Check]:
    """A folder at a time, since scripts in two folders may share a name."""
    for folder in sorted({path.parent for path in paths}):
        yield Check(f"mypy {folder}", [
            "env", "MYPYPATH=tools/testing/vm:tools/testing/pylib",
            "/usr/bin/python3", "-m", "mypy",
            "--strict", "--scripts-are-modules",
            f"--cache-dir={build}/mypy/{folder}",
            *(path for path in paths if path.parent == folder)])


def checks(paths: Sequence[Path], build: Path) -> Iterator[Check]:
    for path in paths:
        if path.suffix in files.C_SUFFIXES + files.CXX_SUFFIXES:
            yield Check(f"clang-format {path}",
                        ["clang-format", "--dry-run", "--Werror", path])
        if path.suffix in files.C_SUFFIXES:
            yield checkpatch(path)
        if files.is_shell(path):
            yield Check(f"shellcheck {path}", ["shellcheck", "-x", path])
    scripts = [path for path in paths if path.suffix == ".js"]
    if scripts:
        # A Node.js other than Debian's does not look for Debian's modules.
        yield Check("eslint", ["env", "NODE_PATH=/usr/share/nodejs", "eslint",
                               "--format", "unix", *scripts])
    for folder in sorted({folder for path in scripts for folder in path.parents
                          if (folder / "tsconfig.json").exists()}):
        yield Check(f"tsc {folder}", ["/usr/bin/tsc", "-p", folder])
    python = list(filter(files.is_python, paths))
    if python:
        yield Check("flake8", ["/usr/bin/python3", "-m", "flake8", *python])
    yield from mypy([path for path in python if not files.is_test(path)],
                    build)
