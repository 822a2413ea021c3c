# SPDX-License-Identifier: GPL-2.0
"""The programs build, without a warning, with Debian 13's libraries."""

import os
from pathlib import Path

import pytest

from urstest import SOURCE, run
from ursvm import roots


@pytest.mark.timeout(3600)
def test_programs_build_and_profile():
    here = Path.cwd()
    inside = [*roots.enter(roots.newest_toolchain(), here), "env", "-u",
              "MAKEFLAGS", "-C", here]
    run(*inside, "make", "-C", SOURCE, f"-j{os.cpu_count()}", f"O={here}",
        "CC=gcc", "EXTRA_CFLAGS=-Werror", "programs", timeout=3000)
    run(*inside, "./uregsample", "record", "--source", "perf", "--", "awk",
        "BEGIN { while (i++ < 2e7); }")
    folded = run(*inside, "./uregsample", "report", "--format", "folded")
    assert "__libc_start_main" in folded.stdout
