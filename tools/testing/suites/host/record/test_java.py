# SPDX-License-Identifier: GPL-2.0
"""Java's stacks natively, where a JVM is fast enough to compile and unload."""

import re
import subprocess
from pathlib import Path

import pytest

from java_stacks import (SHAPES, VERSIONS, WHOLE_STACKS, assert_true_callers,
                         assert_whole_stacks, record_running, shapes_command,
                         started, unmarked)
from live import record
from recording import as_root
from reports import folded
from urstest import UREGSAMPLE, run

pytestmark = pytest.mark.perf
QUICK = ["--user-only", "-F", 499]
# perf stops copying a stack at its first untouched page.
PERF_CUTS = ["stack not readable"]


@pytest.mark.threads
@pytest.mark.parametrize("version", [None, *VERSIONS])
def test_a_running_jvm(version):
    with started(shapes_command(SHAPES, 150, version)) as jvm:
        record_running(jvm, "-F", 499, "--threads", 2)
    assert_whole_stacks(SHAPES, PERF_CUTS)


@pytest.mark.slow
@pytest.mark.parametrize("version", [None, *VERSIONS])
@pytest.mark.parametrize("flag", ["-Xint", "-XX:TieredStopAtLevel=1",
                                  "-XX:+UseG1GC", "-XX:+UseZGC"])
def test_other_compilers_and_collectors(flag, version):
    with started(shapes_command(SHAPES, 150, version, [flag])) as jvm:
        record_running(jvm, "-F", 999)
    assert_whole_stacks(SHAPES, PERF_CUTS)


def test_only_a_leafs_inlined_methods_are_guesses():
    """They are taken from the next safepoint. A caller is at one."""
    with started(shapes_command(["calls"], 400)) as jvm:
        record_running(jvm, *QUICK)
    method = r"Shapes\.(?:tree|tiny)([^;]*)"
    trees = [re.findall(method, stack) for stack in folded()
             if re.search(method + r"_\[i\]$", stack) and
             "call_stub_[j]" in stack]
    assert trees and all("_[g]" in marks[-1] for marks in trees)
    assert any("_[i]" in mark and "_[g]" not in mark
               for marks in trees for mark in marks)


@pytest.mark.parametrize("version", [None, *VERSIONS])
def test_an_unloaded_method_does_not_get_the_next_ones_name(version):
    """The thread has the name of the class that it runs."""
    with started(shapes_command(["unloads"], 300, version)) as jvm:
        record_running(jvm, *QUICK)
    stacks = folded()
    assert any(re.match(r"Copy\d+;.*Shapes\.unloads", each) for each in stacks)
    assert not [(stack[:8], name) for stack in stacks for name in
                re.findall(r";(Copy\d+)\.(?:spin|run)_\[[ji]\]", stack)
                if not stack.startswith(name)]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_virtual_thread_is_whole_or_cut_with_the_reason(version):
    with started(shapes_command(["fibers"], 150, version)) as jvm:
        record_running(jvm, "--user-only", "-F", 1999)
    stacks = [stack for stack in unmarked(folded()) if "Shapes.calls" in stack]
    # A guess at what is inlined can show calls() above the recursion's end.
    whole = unmarked({stack: 1 for stack in folded()
                      if "Shapes.calls_[j]" in stack and
                      "[truncated" not in stack})
    assert whole and all(stack.count("Shapes.parked") == 21 and
                         "Continuation.enterSpecial" in stack
                         for stack in whole)
    assert any("[truncated: virtual thread" in stack for stack in stacks)
    assert_true_callers()


def record_until_killed(command):
    """Starts the JVM from the recorder, and ends it at once after its work."""
    script = ('mkfifo in out; "$@" <in >out & exec 3>in 4<out; read a <&4; '
              "printf x >&3; read b <&4; {}; kill -9 $!")
    named = (f"until {UREGSAMPLE} report -f folded 2>&1 | grep -q Shapes; "
             "do sleep 0.1; done")
    return record(*WHOLE_STACKS, *QUICK, "sh", "-c", script.format(named),
                  "sh", *command)


@as_root
def test_a_jvm_that_we_start_in_a_container():
    if run("unshare", "-pfm", "--mount-proc", "true", status=None).returncode:
        pytest.skip("this machine allows no namespaces")
    record_until_killed(["unshare", "-pfm", "--kill-child", "--mount-proc",
                         *shapes_command(["calls"], 200)])
    assert_whole_stacks(["calls"], [*PERF_CUTS, "JVM not readable"])


def test_a_file_gets_advice_and_no_false_callers():
    run("perf", "record", "--no-buildid", "-e", "cpu-clock:u", "-F", 499,
        "-o", "perf.data",
        "--call-graph", "dwarf", *shapes_command(["calls"], 200))
    done = run(UREGSAMPLE, "report", "-i", "perf.data", "-f", "folded")
    assert done.stderr.count("Java frames cannot be read from a file") == 1
    stacks = [line for line in done.stdout.splitlines()
              if line.startswith("calls;")]
    assert any("[truncated: JVM not readable]" in line for line in stacks)
    assert not [line for line in stacks if
                re.search(r"clock_gettime.*_\[j\]", line)]


def test_a_library_that_is_not_hotspot_gets_advice():
    run("gcc", "-shared", "-o", "libjvm.so", "-xc", "-", input="int other;")
    done = record(*QUICK, "env", f"LD_PRELOAD={Path('libjvm.so').resolve()}",
                  "sh", "-c",
                  "i=0; while [ $i -lt 99999 ]; do i=$((i+1)); done",
                  stdout=subprocess.DEVNULL)
    assert done.stderr.count("Java frames need a 64-bit HotSpot JVM") == 1
