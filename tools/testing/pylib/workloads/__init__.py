# SPDX-License-Identifier: GPL-2.0
"""Four of Debian's programs, all without frame pointers, hard at work."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
NAMES = ("g++", "python3", "sqlite3", "git")
# The Pythons that are tested beside Debian's, as conda-forge names them.
PYTHON_PACKAGES = (*(f"python=3.{minor}" for minor in range(9, 16)),
                   "python-freethreading=3.13", "python-freethreading=3.14")


def command(name: str, small: bool = False) -> list[str]:
    """One run: seconds natively, or with `small` seconds under emulation."""
    rows = 40_000 if small else 900_000
    return {
        "g++": ["/usr/bin/g++", "-O1", "-S", "-o", "/dev/null",
                *(["-DSMALL"] if small else []), str(HERE / "templates.cpp")],
        "python3": ["/usr/bin/python3", str(HERE / "syntax_trees.py"),
                    "3" if small else "45"],
        "sqlite3": ["/usr/bin/sqlite3", ":memory:",
                    f".parameter set @rows {rows}",
                    f".read '{HERE / 'join.sql'}'"],
        "git": ["/usr/bin/git", "-C", "/usr/include/linux", "grep",
                "--no-index", "--threads=2", "--count", "-E",
                r"[a-z]+_[a-z]+.*[0-9]{2}|(struct|union) +\w+ *\{",
                *(["--", "[a-i]*.h"] if small else [])],
    }[name]
