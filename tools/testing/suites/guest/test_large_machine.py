# SPDX-License-Identifier: GPL-2.0
"""16 CPUs in two nodes. slow.boots gives this a guest that has them."""

import os
import re
from pathlib import Path

import pytest

from daemontest import daemon, stats
from live import RECORD, record
from server_load import assert_whole, load, running
from urstest import SANITIZED, wait_for

MIB = 1024 * 1024
# suites/unit/memory_sizes_test.c takes these two to 256 CPUs.
DAEMON_ITSELF = 48 * MIB
# Each node's ring and cache, and each CPU's ring of changes.
BUFFERS = 2 * 6 * MIB + 16 * 516 * 1024
# A session's tables, a recipe's memory, and what any program costs the kernel.
SLACK = 7 * MIB

THREADED_PYTHON = """
import threading, time
for _ in range(20):
    threading.Thread(target=time.sleep, args=(1000,)).start()
print("ready", flush=True)
while True:
    pass
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(
    os.cpu_count() != 16 or SANITIZED,
    reason="it runs in a guest with 16 CPUs, and without sanitizers")]


def field(path, name):
    return int(re.search(rf"(?m)^{name}:? +(\d+)", Path(path).read_text())[1])


def kernel_bytes():
    """All that is neither free, nor a cache, nor a program's."""
    used = field("/proc/meminfo", "MemTotal") - sum(
        field("/proc/meminfo", name)
        for name in ("MemFree", "Cached", "AnonPages", "SReclaimable"))
    free_in_cpus = re.findall(r" count: +(\d+)",
                              Path("/proc/zoneinfo").read_text())
    return used * 1024 - sum(map(int, free_in_cpus)) * os.sysconf("SC_PAGESIZE")


def user_bytes(pid):
    """The resident size without the rings, which are the kernel's."""
    mappings = re.findall(r"(?ms)^(\w+-\w+ [^\n]*).*?^Rss: +(\d+)",
                          Path(f"/proc/{pid}/smaps").read_text())
    return 1024 * sum(int(kib) for line, kib in mappings if not
                      line.endswith(("/dev/uregsample", "[perf_event]")))


def assert_kernel_memory(what, before):
    grown = kernel_bytes() - before
    print(f"{what}: {grown / MIB:.1f} MiB in the kernel")
    assert BUFFERS - SLACK < grown < BUFFERS + SLACK


def test_recording_a_sleep_is_cheap():
    before = kernel_bytes()
    with running(*RECORD, "--", "sh", "-c", "echo; exec sleep 1000") as it:
        assert_kernel_memory("record", before)
        resident = field(f"/proc/{it.pid}/status", r"VmRSS:\t")
        print(f"record: {resident / 1024:.1f} MiB resident")
        assert resident * 1024 < DAEMON_ITSELF


def test_daemons_defaults_are_small_and_keep_deep_stacks_whole():
    with (running("taskset", "-c", 3, *load("deep", 900)) as deep,
          running("taskset", "-c", 12, *load("deep", 8))):
        before = kernel_bytes()
        with daemon(interval="2s", user_only=None) as running_daemon:
            running_daemon.wait_profiles(3)
            assert_kernel_memory("daemon", before)
            user = user_bytes(running_daemon.process.pid)
            print(f"daemon: {user / MIB:.1f} MiB of its own")
            assert user < DAEMON_ITSELF
    assert stats("profiles")["lost"] == 0
    found = stats("profiles", "--pid", deep.pid)
    print("900 KiB deep:", found["complete"], "of", found["samples"])
    assert found["complete"] >= 0.99 * found["samples"] > 10


def wait_for_balancing(pages):
    before = field("/proc/vmstat", "numa_pte_updates")
    assert Path("/proc/sys/kernel/numa_balancing").read_text() == "1\n"
    wait_for(lambda: field("/proc/vmstat", "numa_pte_updates") >
             before + pages)


def test_numa_balancing_leaves_stacks_whole():
    with running(*load("deep", 200)) as target:
        wait_for_balancing(50)
        record("--user-only", "--no-inline", "-F", 199, "--duration", "3s",
               "-p", target.pid)
    assert_whole("NUMA", 50)


def test_numa_balancing_leaves_the_waits_of_a_threaded_python_whole():
    with running("python3", "-c", THREADED_PYTHON) as target:
        wait_for_balancing(1000)
        record("--off-cpu", "--user-only", "--no-inline", "--duration", "1s",
               "-p", target.pid)
    assert_whole("NUMA, Python's waits", 20)
