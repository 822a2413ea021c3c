# SPDX-License-Identifier: GPL-2.0
"""At default settings, thinning and loss add noise to a profile but no bias."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from live import RECORD, record
from reports import folded, report
from server_load import assert_whole, load, running, truths, weight_in
from urstest import DUMP, program, spawn, wait_for


@pytest.mark.slow
@pytest.mark.parametrize("cpus", ["0,1", "0"])
def test_sleepers_beside_a_ping_pong(cpus):
    slept = truths(record("--off-cpu", "--user-only", "--", "taskset", "-c",
                          cpus, *load("sleep-beside-a-pipe", 6)).stdout)
    stacks = folded()
    reported = {name: weight_in(stacks, name, "sleep_through", "sleep")
                for name in slept}
    print("reported / slept:", sorted(round(reported[name] / slept[name], 3)
                                      for name in slept))
    assert len(slept) == 10
    assert reported == pytest.approx(slept, rel=0.05)


def has_gone_quiet(pid):
    def ticks():
        fields = Path(f"/proc/{pid}/stat").read_text().split()
        return int(fields[13]) + int(fields[14])

    before = ticks()
    time.sleep(3)
    return ticks() - before < 30


@pytest.mark.slow
def test_two_thousand_sleepers_are_all_there():
    with (running(*load("sleepers", 2000)) as target,
          spawn(*RECORD, "--off-cpu", "--user-only", "-p", target.pid) as it):
        wait_for(lambda: has_gone_quiet(it.pid))
        it.terminate()
        assert it.wait() == 0
    tids = set(re.findall(r"(?m)^server_load +(?:\d+/)?(\d+)",
                          report("--format", "script")))
    assert len(tids) == 2001
    assert_whole("sleepers", 2001)


@pytest.mark.slow
def test_calls_of_eight_busy_threads_add_up():
    calls = 256_000
    record("--at", "libc.so.6:malloc", "--no-inline", *load("malloc", calls))
    stacks = folded()
    print("calls:", weight_in(stacks, "allocate"), "and lost:",
          weight_in(stacks, "[lost]"))
    assert weight_in(stacks, "allocate") == pytest.approx(calls, rel=0.02)
    # Starting the threads takes a few calls more.
    assert calls <= sum(stacks.values()) < calls + 50


@pytest.mark.slow
def test_one_call_in_a_hundred_does_not_follow_the_loop():
    record("--at", f"{program('server_load')}:called", "-c", 100,
           "--no-inline", *load("every-fourth", 40_000))
    stacks = folded()
    share = weight_in(stacks, "every_fourth") / sum(stacks.values())
    print("every fourth:", share)
    assert sum(stacks.values()) == pytest.approx(40_000, abs=100)
    # Four and a half standard deviations.
    assert share == pytest.approx(0.25, abs=0.1)


@pytest.mark.slow
def test_large_frames_keep_their_share_while_the_reader_stalls():
    with running(*RECORD, "--user-only", "--no-inline", "--",
                 *load("frames", 8)) as recorder:
        for _ in range(4):
            for number in signal.SIGSTOP, signal.SIGCONT:
                recorder.send_signal(number)
                time.sleep(1)
        used = truths(recorder.stdout.read())
        assert recorder.wait() == 0
    stacks = folded()
    large, small = (weight_in(stacks, name) for name in used)
    truth = used["large_frame"] / sum(used.values())
    print(f"large frame: {large / (large + small):.3f}, truth {truth:.3f}")
    assert large / (large + small) == pytest.approx(truth, abs=0.12)


@pytest.mark.slow
def test_fiber_below_a_changing_heap_loses_nothing():
    with running(*load("fiber")) as target:
        print(record("-v", "--user-only", "--no-inline", "--duration", "3s",
                     "-p", target.pid).stderr)
    assert_whole("fiber", 100)
    assert weight_in(folded(), "in_fiber")


def test_fibers_window_narrows_to_its_top():
    with (running(*load("fiber")) as target,
          spawn(DUMP, "--source", "device", "--json", "--user-only", "-F", 49,
                "--no-inline", "-p", target.pid,
                stdout=subprocess.PIPE) as dump):
        narrow = 0
        for line in dump.stdout:
            sample = json.loads(line)
            if "stack" in sample:
                assert sample["stack"][0]["size"] <= 64 * 1024
                assert sample["end"] == "root"
                narrow += sample["stack"][0]["size"] < 1024
            if narrow == 5:
                break
    assert narrow == 5
