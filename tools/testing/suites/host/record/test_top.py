# SPDX-License-Identifier: GPL-2.0
"""uregsample top in tmux, on the perf source."""

import os
import signal
from pathlib import Path

import pytest

from terminal import terminal
from urstest import UREGSAMPLE, program, run, spawn, wait_for

pytestmark = pytest.mark.perf

TOP = [UREGSAMPLE, "top", "--source", "perf", "--refresh", "100ms"]
ALPHA, BETA, HOSTILE = "alpha:200000", "beta:200000", "hostile:200000"
FIGURES = r"^ +[\d.]+% +[\d.]+% +"
BURN_ON_TOP = r"File\n" + FIGURES + r"burn +phases$"


def top_of(*phases, **size):
    return terminal(*TOP, "--", program("phases"), *phases, **size)


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def children(pid):
    return run("ps", "-o", "pid=", "--ppid", pid).stdout.split()


@pytest.mark.threads
def test_callers_open_and_close():
    with top_of("alpha:200", BETA) as top:
        top.expect(BURN_ON_TOP)
        top.expect(FIGURES + "beta")
        top.press("Enter")
        top.expect(r"Callers of burn\n.*\n.* (alpha|beta) .*\n.* (alpha|beta) ")
        top.press("Down", "Enter")
        top.expect(r"Callers of (alpha|beta)\n.*\n" + FIGURES + "main ")
        top.press("Left", "Left")
        top.expect(BURN_ON_TOP, without="Callers")
        [command] = children(top.pid())
        top.press("q")
        assert top.exit_status() == 0
        assert has_ended(command)


@pytest.mark.skipif(os.geteuid() != 0, reason="-a needs CAP_PERFMON")
def test_whole_machine_is_the_default():
    with spawn(program("phases"), BETA), terminal(
            *TOP, "-F", "99", "--no-inline") as top:
        top.expect("all processes")
        top.press("/", "phases")
        top.expect(FIGURES + "beta +phases$")


@pytest.mark.skipif(os.geteuid() != 0, reason="-u needs CAP_PERFMON")
def test_a_user_is_a_target():
    with spawn("setpriv", "--reuid=54321", "sh", "-c", "while :; do :; done"
               ) as target:
        wait_for(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "sh\n")
        with terminal(*TOP, "-u", "54321", "--sort", "pid") as top:
            top.expect(f"top: uid 54321\n(?s:.*) {target.pid}:sh$")


def test_filter_sort_and_pause():
    with top_of(ALPHA) as top:
        top.expect(BURN_ON_TOP)
        top.press("/", "alpq", "BSpace", "Enter")
        top.expect(r"Filter: alp\n.*\n" + FIGURES + "alpha", without="burn")
        top.press("Left", "p")
        samples = top.expect(r"PAUSED.*\n(\d+) samples", without="Filter")[1]
        top.press("s")
        screen = top.expect(r"(?s).*sort by self").group()
        totals = [float(line.split()[1][:-1])
                  for line in screen.splitlines()[4:] if "%" in line]
        assert totals == sorted(totals, reverse=True) and len(totals) > 3
        assert f"\n{samples} samples" in screen
        top.press("p")
        top.expect("uregsample top", without=f"\n{samples} samples")


def test_sort_keys_become_the_columns():
    with terminal(*TOP, "--sort", "pid,symbol", "--", program("phases"),
                  ALPHA) as top:
        pid = top.expect(r"Total +pid +symbol\n" + FIGURES +
                         r"(\d+):phases +burn$")[1]
        assert children(top.pid()) == [pid]
        top.press("Enter")
        top.expect(r"Callers of .*burn\n.*\n" + FIGURES + pid +
                   ":phases +alpha$")
        top.press("q")
        assert top.exit_status() == 0


def test_each_event_can_be_shown():
    with terminal(*TOP, "-e", "cpu-clock", "-e", "task-clock", "--",
                  program("phases"), ALPHA) as top:
        top.expect("event 1 of 2: cpu-clock")
        top.press("Tab")
        top.expect("event 2 of 2: task-clock(?s:.*)" + BURN_ON_TOP)
        top.press("e")
        top.expect("event 1 of 2: cpu-clock")


def test_only_recent_samples_count():
    with spawn(program("phases"), ALPHA, BETA) as target:
        with terminal(*TOP, "--window", "500ms", "-p", target.pid) as top:
            top.expect(f"pid {target.pid}\n(?s:.*) alpha ")
            target.send_signal(signal.SIGUSR1)
            top.expect(r" in 0\.5 s(?s:.*) beta ", without="alpha")
            target.send_signal(signal.SIGSTOP)
            top.expect("No samples")
            target.kill()
            target.wait()
            assert top.exit_status() == 0


def test_resize_and_narrow_terminals():
    with top_of(ALPHA) as top:
        top.expect(BURN_ON_TOP)
        top.resize(24, 8)
        top.expect(r"Self Function\n +[\d.]+% burn\n(.*\n){2}q quit.*~$")
        top.resize(2, 2)
        top.press("End", "PageUp", "Home")
        top.expect("^u~$")
        top.resize(140, 40)
        top.expect(r"^.{118}phases$(?s:.*)^q quit")


@pytest.mark.parametrize("locale, name", [
    ("C.UTF-8", "evil_\\[2J%n\ufffd 漢字 {58}"),
    ("C", r"evil_\[2J%n\? \?\? {60}")])
def test_hostile_names_stay_text(locale, name):
    with terminal("env", f"LC_ALL={locale}", *TOP, "--", program("phases"),
                  HOSTILE + "\x1b]2;owned\a", columns=113) as top:
        top.expect(BURN_ON_TOP)
        top.press("Enter")
        top.expect(FIGURES + name + "phases$")
        top.press("Left", "/", "_start", "Enter", "s")
        top.expect(r"File\n" + FIGURES + "_start ")
        top.press("Enter")
        top.expect(FIGURES + r"_\]2;owned__ +\(thread\)$")
        assert top.show("#{pane_title}") != "owned"


def test_warnings_and_output_do_not_garble_the_screen():
    damaged = bytearray(program("phases").read_bytes())
    damaged[40:48] = b"\xff" * 8  # where the section headers are
    Path("damaged").write_bytes(damaged)
    Path("damaged").chmod(0o755)
    with terminal(*TOP, "--", "sh", "-c", "sleep 0.3; seq 99; seq 99 >&2; "
                  f"exec ./damaged {ALPHA}", columns=200) as top:
        top.expect(r"\Auregsample top(?s:.*)^uregsample: warning: .*\nq quit",
                   without="\n98\n")
        top.press("q")
        assert top.exit_status() == 0
        top.expect(r"^uregsample: warning: .*damaged")


def test_end_of_the_command_leaves_a_table_and_its_status():
    with terminal(*TOP, "--", "sh", "-c",
                  f"{program('phases')} alpha:100; exit 3", rows=40) as top:
        assert top.exit_status() == 3
        top.expect(r"%.* burn\b")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM,
                                    signal.SIGHUP, signal.SIGABRT])
def test_signals_restore_the_terminal(number):
    with spawn(program("phases"), ALPHA) as target:
        with terminal(*TOP, "-p", target.pid) as top:
            top.expect(BURN_ON_TOP)
            os.kill(top.pid(), number)
            assert top.exit_status() == (134 if number == signal.SIGABRT else 0)


def test_closed_terminal_ends_it():
    with terminal("nohup", "sh", "-c", 'exec "$@" <>/dev/tty >&0', "sh", *TOP,
                  "--", program("phases"), ALPHA) as top:
        top.expect(BURN_ON_TOP)
        pids = [top.pid(), *children(top.pid())]
    wait_for(lambda: all(map(has_ended, pids)))


def test_the_terminal_type_that_the_hint_names_works():
    with terminal("env", "TERM=dumb", *TOP, columns=200) as top:
        name = top.expect(r"set TERM, for example to (\w+)")[1]
    Path("tmux.socket").unlink(missing_ok=True)
    with terminal("env", f"TERM={name}", *TOP, "--", program("phases"),
                  ALPHA) as top:
        top.expect(BURN_ON_TOP)


def test_no_terminal_is_an_error_before_the_command_runs():
    result = run(*TOP, "--", "touch", "ran", status=1)
    assert "top needs a terminal" in result.stderr
    assert result.stdout == "" and not Path("ran").exists()


@pytest.mark.parametrize("command, status, message", [
    (["env", "TERM=dumb", *TOP], 1, "TERM=dumb: .* cannot move its cursor"),
    (["env", "TERM=nonesuch", *TOP], 1, "TERM=nonesuch: .* unknown"),
    ([*TOP, "--window", "0"], 2, "--window: '0' is less than"),
    ([*TOP, "--", "./missing"], 127, "missing: No such file")])
def test_errors_are_readable(command, status, message):
    with terminal(*command, columns=200) as top:
        assert top.exit_status() == status
        top.expect(message)
