# SPDX-License-Identifier: GPL-2.0
"""Through the module, a function's share is that of its periods."""

import collections
import re

import pytest

from reports import folded, report, stats
from urstest import ARM64, UREGSAMPLE, program, run

cycles_exist = pytest.mark.skipif(
    not ARM64, reason="only arm64's emulator has a cycle counter")


def record(event, *command):
    run(UREGSAMPLE, "record", "--source", "device", "-e", event, "-F", 999,
        "--", *command)
    assert stats()["source"] == "device"


def share_in_table(function):
    table = report("--no-inline", "--limit", 0)
    row = re.search(rf"(?m)^ *[\d.]+% +([\d.]+)%.* {function}\b", table)
    assert row, table
    return float(row[1])


@cycles_exist
def test_shares_of_cycles_are_those_of_the_cpu_time():
    """The emulated counter runs with the clock, which the program reads."""
    # In turns, so that a change in the host's load falls on both.
    record("cycles", program("phases"), *["alpha:150", "beta:50"] * 20)
    alpha, beta = share_in_table("alpha"), share_in_table("beta")
    assert alpha / (alpha + beta) == pytest.approx(0.75, abs=0.05)

    # A second witness: the periods that the script format gives each sample.
    periods = collections.Counter()
    script = report("--no-inline", "--format", "script")
    for sample in script.split("\n\n")[:-1]:
        period = int(re.search(r": +(\d+) cycles", sample)[1])
        periods["all"] += period
        periods["alpha"] += period * (" alpha+" in sample)
    assert alpha == pytest.approx(100 * periods["alpha"] / periods["all"],
                                  abs=0.051)
    stacks = folded("--no-inline")
    assert sum(stacks.values()) == periods["all"]
    assert sum(count for stack, count in stacks.items()
               if ";alpha" in stack) == periods["alpha"]
    # Cycles, at the emulator's 1 GHz, and not samples. The total may be far
    # less than the time: while the host runs something else, the guest's clock
    # goes on, but all the overflows give one interrupt.
    assert 1e5 * script.count(" alpha+") < periods["alpha"] < 1.5 * 3e9


def test_burst_of_page_faults_has_its_share():
    """The burst has 90% of the faults, in a small part of the time."""
    record("page-faults", program("shares"), 400)
    assert share_in_table("fault_in_a_burst") == pytest.approx(90, abs=10)
