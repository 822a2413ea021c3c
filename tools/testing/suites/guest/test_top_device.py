# SPDX-License-Identifier: GPL-2.0
"""uregsample top in tmux, through the module."""

import shutil

import pytest

from terminal import terminal
from urstest import UREGSAMPLE, program


@pytest.mark.skipif(not shutil.which("tmux"), reason="this guest has no tmux")
def test_callers_and_waits():
    with terminal(UREGSAMPLE, "top", "--source", "device", "-F", "49",
                  "--wall", "--no-inline", "--window", "10m", "--",
                  program("phases"), "wait:500", "alpha:300000") as top:
        top.expect(r"wall from device.*\n\n +Self +Total (Off-CPU|Blocked) .*\n"
                   r"(.*\n)*.* burn +phases$")
        top.press("/", "clock_nanosleep")
        top.expect(r"^( +[\d.]+%){2} +(?!0\.0)[\d.]+%( +[\d.]+%)? +"
                   r"clock_nanosleep +libc")
        top.press("Enter", "/", "burn", "Enter", "Enter")
        top.expect(r"Callers of burn\n.*\n.*% +alpha +phases$")
        top.press("q")
        assert top.exit_status() == 0


@pytest.mark.skipif(not shutil.which("tmux"), reason="this guest has no tmux")
def test_a_wait_shows_before_it_ends():
    with terminal(UREGSAMPLE, "top", "--source", "device", "--off-cpu",
                  "--no-inline", "--", program("phases"),
                  "wait:3000000") as top:
        top.expect("off-cpu from device")
        top.press("/", "clock_nanosleep")
        top.expect(r"% +(?!0\.0)[\d.]+% .*clock_nanosleep +libc")
        top.press("Enter", "q")
        assert top.exit_status() == 0
