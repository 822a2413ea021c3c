# SPDX-License-Identifier: GPL-2.0
"""A sample gets the mappings of its own moment."""

import os
from pathlib import Path

import pytest

from live import (CALLERS, RECORD, SECOND, assert_callers, callers_of_spin,
                  record)
from reports import folded, stats
from urstest import program, run, spawn, wait_for

pytestmark = pytest.mark.perf


@pytest.mark.threads
@pytest.mark.parametrize("scenario", CALLERS)
def test_frames_follow_the_process(scenario):
    result = record("--user-only", program("lifetime"), scenario, status=None)
    if result.returncode == 77:
        pytest.skip("needs 32-bit programs, or the right to choose a pid")
    assert result.returncode == 0, result.stderr
    assert_callers(CALLERS[scenario])


def test_attaching_to_a_process_whose_main_thread_is_gone():
    with spawn(program("lifetime"), "attached") as target:
        state = Path(f"/proc/{target.pid}/stat")
        wait_for(lambda: ") Z" in state.read_text())
        record("--user-only", "-p", target.pid, "--duration", "500ms")
    assert_callers({"attached": "outlive;first_image"})


def test_missed_changes_cost_frames_but_give_no_wrong_ones():
    cpu = min(os.sched_getaffinity(0))
    run(*RECORD, "--user-only", "-F", "200", "taskset", "-c", cpu,
        program("lifetime"), "flood")
    assert stats()["lost_map_events"] > 0
    assert callers_of_spin()["rescanned"] == {SECOND}
    assert not any("first_image" in stack for stack in folded())
