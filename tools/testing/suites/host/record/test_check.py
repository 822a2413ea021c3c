# SPDX-License-Identifier: GPL-2.0
"""uregsample check, on a machine without the module."""

import os
import re

import pytest

from urstest import UREGSAMPLE, run


@pytest.mark.skipif(os.path.exists("/dev/uregsample"),
                    reason="this machine has the module")
def test_missing_module_is_a_problem_with_a_remedy():
    text = run(UREGSAMPLE, "check", status=1).stdout
    lines = dict(re.findall(r"(?m)^(\w+(?: files)?)  +(\w+ +.*)", text))
    assert list(lines) == ["module", "PMU", "lockdown", "paranoid",
                           "debug files"]
    assert re.match(r"problem .*modprobe uregsample", lines["module"])
    assert os.uname().release in text
    assert text.endswith("\nNot ready.\n")


@pytest.mark.parametrize("words", [
    ["-e", "cycles"], ["--self-test", "-e", "cycles,faults"],
    ["--self-test", "-e", "no-such-event"], ["extra"]])
def test_wrong_usage(words):
    result = run(UREGSAMPLE, "check", *words, status=2)
    assert result.stderr and not result.stdout
