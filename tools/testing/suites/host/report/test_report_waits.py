# SPDX-License-Identifier: GPL-2.0
"""The table of waits, wakers in each format, and the critical path."""

import json

import pytest

from made_profile import (CONTINUED, EXIT, KERNEL, KERNEL_THREAD, MS,
                          NO_UNWIND_INFO, OFF_CPU, PYTHON, RUNNABLE, UNFINISHED,
                          Frame, MadeProfile, Waker)
from reports import HOSTILE, SECOND, folded, report, rows
from urstest import UREGSAMPLE, run

START = SECOND
SCHEDULE = Frame("schedule", KERNEL)
WAKE = Frame("try_to_wake_up", KERNEL)
TIMER = Waker([Frame("run_timers", KERNEL), WAKE], "interrupt", 0,
              end=KERNEL_THREAD)


def libc(name):
    return Frame(name, file="/lib/libc.so.6")


LOCK = ["main", "take", libc("pthread_mutex_lock"), SCHEDULE]
HOLDER = Waker(["work", "give", libc("pthread_mutex_unlock"), WAKE], "holder",
               101)


def wait(made, frames, at, blocked, runnable=0, flags=0, **how):
    """Times are in milliseconds from the start."""
    how = {"event": OFF_CPU, "syscall": "futex", "step": 0} | how
    made.add(frames, time=START + at * MS, weight=blocked * MS, flags=flags,
             **how)
    if runnable:
        made.add(frames, time=START + (at + blocked) * MS, weight=runnable * MS,
                 flags=RUNNABLE | CONTINUED, **how | {"waker": None})


def tables(*options):
    """The rows of each table, as text with single blanks."""
    found = [rows(part) for part in report(*options).split("\n\n")]
    return [[" ".join(row) for row in table] for table in found if table]


def make_lock(wall=False, holder=HOLDER):
    made = MadeProfile(start=START)
    wait(made, LOCK, 0, 100, 20, waker=holder)
    wait(made, LOCK, 200, 50, 10, waker=holder)
    wait(made, ["main", "nap", libc("usleep"), SCHEDULE], 300, 20,
         syscall="clock_nanosleep", waker=TIMER)
    if wall:
        made.add("main;compute", 5, time=START + 150 * MS)
    made.save("uregsample.urs")


def test_table_has_own_functions_wakers_and_the_longest():
    make_lock()
    assert tables() == [
        ["90.00% 2 120.0 ms 180.0 ms 150.0 ms 30.0 ms futex take",
         "10.00% 1 20.0 ms 20.0 ms 20.0 ms 0 us clock_nanosleep nap"],
        ["75.00% 2 100.0 ms 150.0 ms futex take <- holder: give",
         "10.00% 1 20.0 ms 20.0 ms clock_nanosleep nap <- interrupt: "
         "run_timers"],
        ["120.0 ms 0.000000 100 futex app: take <- holder: give",
         "60.0 ms 0.200000 100 futex app: take <- holder: give",
         "20.0 ms 0.300000 100 clock_nanosleep app: nap <- interrupt: "
         "run_timers"]]
    assert tables("--time", "150ms,")[2][0].startswith("60.0 ms 0.200000 ")


@pytest.mark.parametrize("frames, shown", [
    (["main", "serve", "std::mutex::lock", "__lll_lock_wait"], "serve"),
    (["main.handle", "sync.(*Mutex).Lock", "runtime.futex"], "main.handle"),
    ([libc("start_thread"), libc("pause")], "pause"),
    ([Frame("fetch", PYTHON, "/srv/app.py"),
      Frame("wait", PYTHON, "/usr/lib/python3.11/threading.py"),
      "acquire_timed"], "fetch (app.py)"),
    ([Frame("pipe_read", KERNEL)], "pipe_read")])
def test_own_function_is_outside_the_standard_library(frames, shown):
    made = MadeProfile(start=START)
    wait(made, [*frames, SCHEDULE], 0, 5)
    made.save("uregsample.urs")
    assert tables()[0][0].endswith(f" futex {shown}")


def test_idle_threads_are_set_aside_unless_they_are_all():
    made = MadeProfile(start=START)
    for tid in range(200, 220):
        wait(made, "park", 10, 990, tid=tid, comm="pool")
    wait(made, "hang", 0, 300, tid=220, comm="pool",
         flags=CONTINUED | UNFINISHED)
    wait(made, LOCK, 500, 40)
    made.save("uregsample.urs")
    busy, longest, idle = tables()
    assert busy == ["100.00% 1 40.0 ms 40.0 ms 40.0 ms 0 us futex take"]
    assert len(longest) == 1
    assert idle[0] == "98.51% 20 990.0 ms 19.80 s 19.80 s 0 us futex pool: park"
    assert idle[1].endswith("pool: hang")
    assert tables("--comm", "pool")[0][0].endswith("futex park")


def test_longest_waits_survive_the_adding_up_of_a_large_profile():
    made = MadeProfile(start=START)
    for length in range(30, 18, -1):
        made.add(LOCK, 20_000, weight=1000, event=OFF_CPU, syscall="futex",
                 time=START + length * SECOND, step=2000)
        wait(made, LOCK, length * 1000 + 500, length, 1)
    made.save("uregsample.urs")
    [row], longest = tables()
    assert row.startswith("100.00% 240012 31.0 ms 546.0 ms ")
    assert [line.split()[:3:2] for line in longest] == [
        [f"{length + 1}.0", f"{length}.500000"] for length in range(30, 20, -1)]


@pytest.mark.parametrize("wall", [False, True])
def test_folded_stacks_go_on_with_the_waker(wall):
    make_lock(wall)
    sleeper = "app;main;take;pthread_mutex_lock;schedule_[k]"
    assert folded("--stack-symbols", "take") == {
        f"{sleeper};[woken by holder];work;give;pthread_mutex_unlock;"
        "try_to_wake_up_[k]": 150_000, f"{sleeper};[runnable]": 30_000}


def test_cut_stack_and_hostile_name_of_a_waker():
    make_lock(holder=Waker("give", HOSTILE, 101, end=NO_UNWIND_INFO))
    [frames] = [stack.split(";") for stack in folded() if "give" in stack]
    assert frames[5].startswith("[woken by  a b:c")
    assert frames[6:] == ["[truncated: no unwind info]", "give"]
    assert "\x1b" not in report()


def test_waker_gets_no_self_time():
    make_lock()
    assert "give" not in report("--sort", "symbol") + report("-f", "lines")
    for row in rows(report("-f", "tree")):
        assert row[1] == "0.00%" or row[4] in ("[off-cpu]", "schedule"), row
    assert report("-f", "script").split("\n")[1].split()[1].startswith(
        "[off-cpu]")
    speedscope = json.loads(report("-f", "speedscope"))
    names = [frame["name"] for frame in speedscope["shared"]["frames"]]
    assert [names[index] for index in speedscope["profiles"][0]["samples"][0]][
        4:] == ["[woken by holder]", "work", "give", "pthread_mutex_unlock",
                "try_to_wake_up", "[off-cpu]"]
    assert "[woken by holder]" in report("-f", "firefox")
    assert b"[woken by holder]" in report("-f", "otlp", text=False)


def make_chain(wall=True):
    """A request waits on a lock, whose holder waits on a pipe."""
    made = MadeProfile(start=START)
    holder = {"tid": 101, "comm": "holder"}
    writer = {"tid": 102, "comm": "writer"}
    wait(made, LOCK, 10, 480, 10, waker=HOLDER)
    wait(made, "main;reply", 500, 30,
         waker=Waker([WAKE], "kworker", 7, end=KERNEL_THREAD))
    wait(made, "main;ask", 530, 20, waker=Waker("answer", "db", 300))
    wait(made, "work;get", 0, 450, 15, **holder,
         waker=Waker("produce;put", "writer", 102))
    wait(made, "produce;load", 0, 50, **writer, waker=TIMER)
    wait(made, "produce;rest", 450, 400, **writer, waker=TIMER)
    for frames, at, length, thread in [
            ("main;parse", 0, 10, {}), ("work;finish", 465, 100, holder),
            ("produce;compute", 50, 400, writer),
            ("other", 0, 500, {"tid": 103, "comm": "holder"})] if wall else []:
        made.add(frames, length, time=START + (at + 1) * MS, step=MS, **thread)
    made.save("uregsample.urs")


def test_critical_path_charges_each_moment_once():
    make_chain()
    assert folded("--critical-path", "app") == {
        "app;main;parse": 10_000,
        "writer;produce;load;[off-cpu]": 40_000,
        "writer;produce;compute": 400_000,
        "holder;work;get;[runnable]": 15_000,
        "holder;work;finish": 25_000,
        "app;main;take;pthread_mutex_lock;schedule_[k];[runnable]": 10_000,
        "app;main;reply;[off-cpu]": 30_000,
        "db;answer;[not sampled]": 20_000}
    assert rows(report("--critical-path", 100))[0][-1] == "compute"
    assert folded("--critical-path", 100, "--time", "100ms,200ms", "--comm",
                  "writer") == {"writer;produce;compute": pytest.approx(
                      100_000, abs=1000)}


def test_critical_path_without_a_clock_says_what_it_lacks():
    make_chain(wall=False)
    assert folded("--critical-path", 100)[
        "writer;produce;put;[not sampled]"] == 400_000
    assert "--wall" in run(UREGSAMPLE, "report", "--critical-path", 100).stderr


def test_critical_path_refusals():
    def refusal(thread):
        return run(UREGSAMPLE, "report", "--critical-path", thread,
                   status=1).stderr

    make_chain()
    assert 'no recorded thread is "300"' in refusal(300)
    assert "one of 101 103" in refusal("holder")
    made = MadeProfile()
    made.add("main")
    made.save("uregsample.urs")
    assert "record with --wall --wakers" in refusal(100)


def test_critical_path_ends_if_wakers_form_a_circle():
    made = MadeProfile(start=START)
    wait(made, "a", 0, 10, waker=Waker("b", "app", 101, end=EXIT))
    wait(made, "b", 0, 10, tid=101, waker=Waker("a", "app", 100))
    made.save("uregsample.urs")
    assert sum(folded("--critical-path", 100).values()) == 10_000


def test_timeouts_on_the_gil_go_to_the_next_thread_that_lets_go():
    def python(name, call):
        return [Frame(name, file="/usr/bin/python3.11"), libc(call), SCHEDULE]

    def holder(name, tid):
        return {"tid": tid, "comm": name}

    made = MadeProfile(start=START)
    wants = python("wants", "pthread_cond_timedwait")
    # Another waiter retries meanwhile. The holder wakes the thread at last.
    for at in 0, 5:
        wait(made, wants, at, 5, waker=TIMER)
        wait(made, wants, at + 1, 5, waker=TIMER, **holder("retries", 104))
    wait(made, wants, 10, 2, waker=Waker("signals", "first", 101))
    wait(made, wants, 20, 5, waker=TIMER)
    wait(made, python("yields", "pthread_cond_wait"), 26, 1,
         **holder("second", 102))
    wait(made, wants, 30, 5, waker=TIMER)
    wait(made, wants, 36, 5, **holder("third", 103))
    wait(made, python("sleeps", "sem_clockwait"), 40, 3, waker=TIMER)
    wait(made, wants, 50, 5, **holder("third", 103))
    made.save("uregsample.urs")
    assert {stack.split("[woken by ")[1]: count
            for stack, count in folded("--tid", 100).items()} == {
        "first];signals": 12_000,
        "second];yields;pthread_cond_wait": 5000,
        "third];wants;pthread_cond_timedwait": 5000,
        "interrupt];run_timers_[k];try_to_wake_up_[k]": 3000}


def test_wakers_need_waits():
    assert "--wakers needs --off-cpu or --wall" in run(
        UREGSAMPLE, "record", "--wakers", "true", status=2).stderr
