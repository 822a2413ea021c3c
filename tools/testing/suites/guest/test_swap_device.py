# SPDX-License-Identifier: GPL-2.0
"""Outer frames that are swapped out come back for the samples that follow."""

import ctypes
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from live import record
from server_load import assert_whole, load, running
from urstest import DUMP, run, spawn, wait_for

SYS_PROCESS_MADVISE = 440
MADV_PAGEOUT = 21

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True, scope="module")
def swap():
    driver = Path(os.environ["URS_MODULES"], "brd.ko")
    if not driver.exists():
        pytest.skip("this kernel has no RAM disk to swap to")
    run("insmod", driver, "rd_nr=1", "rd_size=65536")
    run("mkswap", "/dev/ram0")
    run("swapon", "/dev/ram0")
    yield
    run("swapoff", "/dev/ram0")
    run("rmmod", "brd")


def swapped_kib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmSwap:\s+(\d+)", status)[1])


def page_out(pid):
    """All of its anonymous memory. Returns how many KiB are then in swap."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    pidfd = os.pidfd_open(pid)
    for ends in re.findall(r"(?m)^(\w+)-(\w+) rw-p 0+ 00:00", maps):
        start, end = (int(text, 16) for text in ends)
        area = (ctypes.c_uint64 * 2)(start, end - start)
        ctypes.CDLL(None).syscall(SYS_PROCESS_MADVISE, pidfd, area,
                                  ctypes.c_long(1), MADV_PAGEOUT, 0)
    os.close(pidfd)
    return swapped_kib(pid)


def test_busy_threads_stack_is_whole_again():
    with running(*load("deep", 200)) as target:
        wait_for(lambda: page_out(target.pid) > 200)
        with spawn(DUMP, "--source", "device", "--json", "--user-only",
                   "--no-inline", "-F", 19, "-p", target.pid,
                   stdout=subprocess.PIPE) as dump:
            ends = (sample["end"] for sample in map(json.loads, dump.stdout)
                    if "stack" in sample)
            assert next(ends) != "root"
            assert "root" in ends
        # What lies outside the stack stays where it is.
        assert swapped_kib(target.pid) > 0
        record("--user-only", "--no-inline", "-F", 99, "--duration", "2s",
               "-p", target.pid)
    assert_whole("after swapping", 20)


def test_sleepers_stacks_are_whole():
    with running(*load("sleepers", 20)) as target:
        wait_for(lambda: page_out(target.pid) > 20 * 16)
        record("--off-cpu", "--user-only", "--duration", "1s", "-p",
               target.pid)
    assert_whole("swapped sleepers", 21)
