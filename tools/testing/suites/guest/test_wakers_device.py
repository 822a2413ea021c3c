# SPDX-License-Identifier: GPL-2.0
"""Blame for waits, against the bounds that the programs measure themselves."""

import math
import socket

import pytest

import workloads
from live import record
from python_stacks import DEBIAN
from reports import folded, report, rows, stats
from urstest import program, spawn

KINDS = ["mutex", "condition", "pipe", "process", "unix", "tcp"]
HOLDERS = ["short_holder", "long_holder"]
TOLERANCE = 0.05


def record_wakers(*options, mode="--off-cpu", **how):
    """The words of each line that the command has printed."""
    return rows(record(mode, "--wakers", "--user-only", "--no-inline", *options,
                       **how).stdout)


def waits():
    """The sleeper's frames, the waker's, and the microseconds of each stack."""
    found = []
    for stack, weight in folded().items():
        sleeper, mark, waker = stack.partition("[woken by ")
        found.append((set(sleeper.split(";")), set((mark + waker).split(";")),
                      weight))
    return found


def time_in(found, *frames, woken_by=()):
    return sum(weight for sleeper, waker, weight in found
               if sleeper >= set(frames) and waker >= set(woken_by))


def is_within(what, reported, least, most, tolerance=TOLERANCE):
    print(f"{what}: {reported} us, truth {least} to {most}")
    return (int(least) * (1 - tolerance) <= reported <=
            int(most) * (1 + tolerance))


def test_each_holder_gets_the_time_that_it_caused():
    truths = record_wakers("--", program("blame"), "holders")
    found = waits()
    assert [line[:2] for line in truths] == [
        [kind, holder] for kind in KINDS for holder in HOLDERS]
    wrong = [(kind, holder) for kind, holder, *bounds in truths
             if not is_within(f"{kind}, {holder}",
                              time_in(found, f"wait_for_{kind}",
                                      woken_by=[holder]), *bounds)]
    # A busy CPU leaves packets to ksoftirqd, and their sender is then unknown.
    if time_in(found, "wait_for_tcp", woken_by=["[woken by interrupt]"]):
        wrong = [each for each in wrong if each[0] != "tcp"]
    assert not wrong, folded()
    assert stats()["lost"] == 0


@pytest.mark.slow
def test_waker_that_is_no_target_has_its_whole_stack():
    ours, theirs = socket.socketpair()
    with ours, theirs, spawn(program("blame"), "answer", stdin=theirs):
        record_wakers("--", program("blame"), "ask", stdin=ours)
    assert time_in(waits(), "ask", woken_by=["_start", "main", "answer"])


@pytest.mark.slow
def test_gil_holders_get_the_time_that_they_caused():
    truths = record_wakers("--", DEBIAN, "-S", workloads.HERE / "gil.py")
    # The bounds leave out the waits while a thread sets its name.
    found = [wait for wait in waits()
             if "name_thread (gil.py)_[p]" not in wait[0]]
    assert [name for name, *_ in truths] == ["first", "second"]
    for (name, *bounds), holder in zip(truths, ["in_bytecode", "in_one_call"]):
        thread = name, "contend.<locals>.want (gil.py)_[p]"
        runnable = time_in(found, *thread, "[runnable]")
        blocked = time_in(found, *thread) - runnable
        blamed = time_in(found, *thread, woken_by=[
            f"[woken by {holder}]", "contend.<locals>.keep (gil.py)_[p]"])
        print(f"{holder}: blamed for {blamed} of {blocked} us blocked")
        # The program cannot tell the two parts of a wait apart.
        assert is_within("  with runnable time", blamed + runnable, *bounds)
        assert blamed >= (1 - TOLERANCE) * blocked > 0


def test_critical_path_names_the_computing_function():
    [[request, computed]] = record_wakers("--", program("blame"), "chain",
                                          mode="--wall")
    path = folded("--critical-path", "request")
    charged = sum(weight for stack, weight in path.items()
                  if stack.startswith("writer;") and
                  {"write_result", "compute"} <= set(stack.split(";")))
    assert is_within("compute on the path", charged, computed, request)
    assert "compute" in [row[-1] for row in
                         rows(report("--critical-path", "request"))]


@pytest.mark.slow
@pytest.mark.parametrize("cpus", ["0,1", "0"])
@pytest.mark.parametrize("pong_us", [0, 2000])
def test_ping_pong_loses_nothing_and_adds_up(cpus, pong_us):
    [[least, most, switches]] = record_wakers(
        "--", "taskset", "-c", cpus, program("blame"), "ping-pong", pong_us)
    found, counts = waits(), stats()
    total = time_in(found, "ping")
    blocked = total - time_in(found, "ping", "[runnable]")
    blamed = time_in(found, "ping", woken_by=["pong"])
    print(f"{switches} waits, {counts['samples']} samples, rate lowered "
          f"{counts['throttles']} times; pong has {blamed} of {blocked} us")
    # Four standard errors, if a slow machine has thinned the waits. Each of
    # the two threads has up to two samples for a wait.
    noise = 4 / math.sqrt(counts["samples"] / 4) if counts["throttles"] else 0
    assert counts["lost"] == 0
    assert is_within("ping", total, least, most, max(TOLERANCE, noise))
    assert blocked - blamed <= TOLERANCE * total
