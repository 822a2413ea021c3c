# SPDX-License-Identifier: GPL-2.0
"""uregsample(1) keeps up with the program."""

import re

import pytest

from urstest import SOURCE, UREGSAMPLE, run

OPTION = r"--[a-z][a-z-]*"


@pytest.mark.parametrize("command", [
    "record", "report", "annotate", "script", "diff", "top", "list",
    "check"])
def test_the_man_page_has_every_option(command):
    page = (SOURCE / "Documentation/man/uregsample.1").read_text()
    documented = set(re.findall(OPTION, page.replace("\\-", "-")))
    offered = set(re.findall(OPTION, run(UREGSAMPLE, command, "--help").stdout))
    assert "--help" in offered
    assert not offered - documented
