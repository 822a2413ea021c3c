# SPDX-License-Identifier: GPL-2.0
"""uregsample record, through the module."""

import os
import re
import shlex
from pathlib import Path

import pytest

import recording
import workloads
from live import CALLERS, assert_callers, callers_of_spin, record, spinning
from reports import folded, stats
from urstest import ARM64, UREGSAMPLE, program, run, spawn

NO_USER_SIDE = ("exec", "exit")


class TestTargets(recording.Targets):
    pass


@pytest.mark.slow
class TestEvents(recording.Events):
    pass


def in_shell(*commands):
    return ["sh", "-c", " && ".join(shlex.join(map(str, command))
                                    for command in commands)]


@pytest.mark.parametrize("name", ["python3", "sqlite3", "g++"])
def test_debians_programs_reach_their_roots(name):
    if ARM64 and name == "g++":
        pytest.skip("the arm64 guest has no compiler")
    # The compiler proper outlives its driver, and the test has to wait for it.
    record("--no-inline", "--duration", "3s",
           *workloads.command(name, small=name == "g++"))
    found = stats()
    assert (found["source"], found["lost"]) == ("device", 0)
    unwound = found["samples"] - sum(found["ends"].get(end, 0)
                                     for end in NO_USER_SIDE)
    assert found["complete"] >= 0.99 * unwound > 50, found["ends"]


def test_frames_follow_the_processes():
    scenarios = [name for name in CALLERS if not (ARM64 and name == "exec-32")]
    record("--user-only", "--no-inline",
           *in_shell(*([program("lifetime"), name] for name in scenarios)))
    assert_callers({thread: callers for name in scenarios
                    for thread, callers in CALLERS[name].items()})


def test_targets():
    def seen(*options):
        record("--user-only", "--no-inline", *options, *spinning("timer", 300))
        return set(callers_of_spin()) - {"timer"}

    group = Path(f"/sys/fs/cgroup/record-{os.getpid()}")
    group.mkdir()
    with (spawn("taskset", "-c", 0, *spinning("zero", 10**6)) as zero,
          spawn("taskset", "-c", 1, *spinning("one", 10**6)) as one):
        (group / "cgroup.procs").write_text(str(one.pid))
        assert seen("-a") == {"zero", "one"}
        assert seen("-t", zero.pid) == {"zero"}
        assert seen("-C", 1) == {"one"}
        assert seen("-G", group.name) == {"one"}
    group.rmdir()


def waited(stacks, function):
    return sum(microseconds for stack, microseconds in stacks.items()
               if function in stack.split(";"))


def measured_waits(result):
    """The least and the most microseconds that each can have taken."""
    return {name: (int(least), int(most)) for name, least, most in
            map(str.split, result.stdout.splitlines())}


def is_within(bounds, seen):
    return bounds[0] * 0.95 <= seen <= bounds[1] * 1.1


def test_off_cpu_time_of_a_sleep_a_mutex_and_a_pipe():
    result = record("--off-cpu", "--no-inline", program("waiter"))
    stacks, waits = folded(), measured_waits(result)
    assert set(waits) == {"in_sleep", "in_mutex", "in_pipe", "in_naps",
                          "for_ever"}
    for name in "in_sleep", "in_mutex", "in_pipe", "for_ever":
        assert is_within(waits[name], waited(stacks, name)), name
    for name, call in [("in_sleep", "do_nanosleep_[k]"),
                       ("in_mutex", "pthread_mutex_lock"),
                       ("in_pipe", "pipe_read_[k]")]:
        longest = max((stack for stack in stacks if name in stack),
                      key=stacks.get)
        assert longest.startswith("waiter;_start;") and call in longest
        assert f";main;timed;{name};" in longest


def test_wall_time_and_short_waits():
    result = record("--wall", "--user-only", "--min-block", "150ms",
                    "--no-inline",
                    *in_shell([program("waiter")], spinning(ms=300)))
    stacks, waits = folded(), measured_waits(result)
    assert is_within(waits["in_sleep"], waited(stacks, "in_sleep"))
    assert waited(stacks, "in_naps") < waits["in_naps"][1] / 2
    assert waited(stacks, "spin") > 30_000
    assert [event["unit"] for event in stats()["events"]] == [
        "cpu-ns", "off-cpu-ns"]


def test_time_on_the_run_queue_is_not_blocked():
    """A busy thread only gets preempted, and a sleeper queues once woken."""
    def blocked_and_runnable(comm):
        """In milliseconds."""
        [waits] = stats("--comm", comm)["events"]
        return ((waits["weight"] - waits["runnable"]) / 1e6,
                waits["runnable"] / 1e6)

    on_cpu_1 = ["taskset", "-c", 1]
    # A thread of this policy is woken without preempting the one that runs.
    naps = [*on_cpu_1, "chrt", "--batch", 0, program("phases"),
            *["wait:1"] * 100]
    with spawn(*on_cpu_1, *spinning("rival", 10**6)):
        record("--off-cpu", "--user-only", "--no-inline",
               *in_shell([*on_cpu_1, *spinning(ms=150)], naps))
    blocked, runnable = blocked_and_runnable("busy")
    assert runnable > 50 and blocked < runnable / 10
    blocked, runnable = blocked_and_runnable("phases")
    assert blocked > 50 and runnable > 20


def test_named_event_of_a_pmu():
    if not ARM64:
        pytest.skip("only the arm64 guest has a PMU")
    name, = re.findall(r"\w+/cpu_cycles/", run(UREGSAMPLE, "list").stdout)
    record("--user-only", "--no-inline", "-e", name, *spinning(ms=200))
    assert recording.events()[name]["samples"] > 10
    assert_callers({"busy": "_start;main;first_image"})


def test_thread_that_never_wakes_counts_until_the_end():
    with spawn("sleep", "1000") as sleeper:
        record("--off-cpu", "--user-only", "--no-inline", "-p", sleeper.pid,
               "--duration", "2s")
    # Its wait counts from when the module has found it, which takes a while.
    assert 0.5 < 1000 * sum(folded().values()) / stats()["duration_ns"] < 1.01


def test_refusal_names_the_field():
    result = record("-F", "10000000Hz", "true", status=2)
    assert "/dev/uregsample: frequency: " in result.stderr


def test_list_names_the_module():
    text = run(UREGSAMPLE, "list").stdout
    assert "Source: the module" in text and "--off-cpu" in text
    assert ("\n  cycles " in text) == ARM64
