# SPDX-License-Identifier: GPL-2.0
"""record --heap: known amounts in each allocator, and what must not be harmed.

With -c 1 every block is sampled, so the figures are exact.
"""

import collections
import re
import signal
import subprocess
from pathlib import Path

import pytest

from reports import folded, report, stats
from urstest import ARM64, UREGSAMPLE, program, run, spawn, wait_for

MIB = 1 << 20
# For each function of programs/heap: bytes and objects, and the bytes left.
LEAKS = {
    "by_malloc": (1500, 2, 1000),
    "by_calloc": (6016, 3, 3016),
    "by_realloc": (303100, 3, 3000),
    "by_aligned": (23192, 4, 17192),
    "by_large": (190 * MIB, 3, 50 * MIB),
    "by_mmap": (13 * MIB, 2, 7 * MIB),
    "by_two_threads": (14000, 20, 700),
    "by_children": (7890, 3, 7090),
    "by_longjmp": (333, 1, 333),
}
THROWS = {"by_new": (9096, 5, 3048), "by_handler": (444, 1, 444),
          "by_bad_alloc": (555, 1, 555)}
EVENTS = "alloc-bytes", "alloc-objects", "live-bytes"

x86_only = pytest.mark.skipif(ARM64, reason="the arm64 guest has only glibc")


def case(*values, slow=False):
    return pytest.param(*values, marks=[x86_only, *[pytest.mark.slow] * slow])


def record(*words, **how):
    return run(UREGSAMPLE, "record", "--heap", "--no-inline", *words, **how)


def by_function():
    """For each event, the sums by the function that called the allocator."""
    sums = collections.defaultdict(collections.Counter)
    for stack, count in folded().items():
        event, *frames = stack.split(";")
        sums[event][re.sub(r"_\[g\]$|\.cold$", "", frames[-1])] += count
    return sums


def expect(wanted):
    sums = by_function()
    assert {name: tuple(sums[event][name] for event in EVENTS)
            for name in wanted} == wanted
    return sums


@pytest.mark.parametrize("build, library", [
    ("glibc", None),
    pytest.param("glibc-static", None, marks=pytest.mark.slow),
    case("musl", None),
    case("musl-static", None, slow=True),
    case("jemalloc", None, slow=True),
    case("jemalloc-static", None),
    case("tcmalloc-static", None, slow=True),
    case("glibc", "libtcmalloc_minimal.so.4", slow=True),
    case("glibc", "libmimalloc.so.2"),
])
def test_known_amounts(build, library):
    """The command is behind a shell, which must not hide its allocator."""
    line = f"LD_PRELOAD={library or ''} {program(f'heap/{build}')}; true"
    record("-q", "-c", 1, "sh", "-c", line)
    sums = expect(LEAKS)
    assert sums["alloc-bytes"]["by_realloc_to_zero"] == 50
    assert sums["live-bytes"]["by_realloc_to_zero"] == 0
    assert sums["peak-bytes"]["by_large"] == 100 * MIB
    assert sums["peak-bytes"]["by_mmap"] == 0
    # No byte counts twice, as the allocator's own mappings would. tcmalloc
    # brings libstdc++, which takes 71 KiB at each exec.
    known = sum(amounts[0] for amounts in LEAKS.values())
    assert sum(sums["alloc-bytes"].values()) - known < 200_000


@pytest.mark.parametrize("build, library", [
    case("throws", "libtcmalloc_minimal.so.4"),
    case("throws", "libjemalloc.so.2", slow=True),
    case("throws", "libmimalloc.so.2", slow=True),
    case("throws", "", slow=True),
    case("throws-static", "", slow=True),
])
def test_exceptions_pass_through_new(build, library):
    wanted, option = THROWS, ""
    if "mimalloc" in library:
        wanted, option = {"by_new": THROWS["by_new"]}, "no-exceptions"
    script = Path("script")
    script.write_text(f"#!/bin/sh\nexport LD_PRELOAD={library}\n"
                      f"exec {program(f'heap/{build}')} {option}\n")
    script.chmod(0o755)
    record("-q", "-c", 1, "./script")
    expect(wanted)


@pytest.mark.slow
def test_go_moves_its_stacks_unharmed():
    """With cgo, Go maps its heap through the C library."""
    record("-q", program("stacks/go/cgo-pie"), "growth", 300)
    assert sum(folded("--event", "live-bytes").values()) >= 4 * MIB


def test_leak_in_a_running_server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}

    def ask(server):
        server.stdin.write(b"?")
        assert server.stdout.read(1) == b"?"

    with spawn(program("heap/glibc"), "serve", **pipes) as server:
        ask(server)
        with spawn(UREGSAMPLE, "record", "--heap", "--no-inline", "-p",
                   server.pid, stderr=subprocess.PIPE, text=True) as recorder:
            wait_for(Path("uregsample.urs").exists)
            for _ in range(5):
                ask(server)
            recorder.send_signal(signal.SIGINT)
            summary = recorder.communicate()[1]
        ask(server)
    assert "10 samples, 0 lost, 100.0% complete" in summary
    assert re.search(r"probes took at least [\d.]+% of the targets' CPU time",
                     summary)
    [(stack, size)] = folded("--event", "live-bytes").items()
    assert stack.endswith(";main;serve") and size == 8 * MIB
    assert "# live-bytes: 8.0 MiB\n" in report("--event", "live-bytes")


@pytest.mark.slow
def test_a_program_that_the_command_does_not_name_is_told():
    Path("name").write_text(str(program("heap/glibc-static")))
    result = record("sh", "-c", "sleep 2 | $(cat name) serve")
    assert "glibc-static has an allocator that was found only" in result.stderr


@pytest.mark.slow
def test_a_small_ring_leaves_no_false_leak():
    record("-q", "-c", 1, "--stack-size", "2k", "--buffer-size", "16k",
           program("heap/glibc"), "pairs", 3000)
    result = stats()
    assert result["lost"] or result["throttles"]
    sums = by_function()
    assert sums["alloc-bytes"]["pairs"] and not sums["live-bytes"]["pairs"]


@pytest.mark.slow
def test_python_frames_come_with_the_stacks():
    Path("hoard.py").write_text(
        "import time\n"
        "def hoard():\n"
        "    kept.append(bytes(range(256)) * 8192)\n"
        "kept = []\n"
        "for _ in range(20):\n"
        "    time.sleep(0.1)\n"
        "    hoard()\n")
    record("-q", "python3", "-S", "hoard.py")
    at_peak = folded("--event", "peak-bytes")
    hoarded = sum(size for stack, size in at_peak.items()
                  if ";hoard" in stack)
    assert hoarded // (2 * MIB) == 20
