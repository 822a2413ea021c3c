# SPDX-License-Identifier: GPL-2.0
"""Tests of record that hold for both sources. Each suite subclasses them."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from live import RECORD, callers_of_spin, record, spinning
from reports import folded, stats
from urstest import UREGSAMPLE, program, run, spawn, wait_for

QUICK = ["--user-only", "--no-inline"]
PROFILE = Path("uregsample.urs")
NOBODY = 65534
FOR_EVER = 10**6

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def shell(command):
    return shlex.join(map(str, command))


def spinners():
    """The names of the threads that were sampled in spin()."""
    return set(callers_of_spin()) - {"timer"}


def events():
    return {event["name"]: event for event in stats()["events"]}


def wait_for_thread(name):
    wait_for(lambda: run("pgrep", "-x", name, status=None).stdout)


def record_until_seen(names, *options):
    """Records until these threads have samples. Returns all that have."""
    PROFILE.unlink(missing_ok=True)
    with spawn(*RECORD, *QUICK, *options) as recorder:
        wait_for(lambda: recorder.poll() is not None or
                 (PROFILE.exists() and names <= spinners()))
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait() == 0
    return spinners()


@contextlib.contextmanager
def server():
    """A busy master with a child and a grandchild, as a pre-forking server."""
    child, grandchild = (f"{name}-{os.getpid()}" for name in ("c", "g"))
    script = (f"({shell(spinning(grandchild, FOR_EVER))} & "
              f"exec {shell(spinning(child, FOR_EVER))}) & "
              f"exec {shell(spinning('master', FOR_EVER))}")
    with spawn("nice", "sh", "-c", script) as master:
        wait_for_thread(child)
        wait_for_thread(grandchild)
        yield master, {child, grandchild}


def writes(count):
    return ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}",
            "status=none"]


class Targets:
    def test_pid_takes_the_descendants_that_exist(self):
        with server() as (master, workers):
            assert record_until_seen(
                workers | {"master"}, "-p", master.pid) == workers | {"master"}
            assert all(callers_of_spin()[name] == {"_start;main;first_image"}
                       for name in workers)
            assert record_until_seen({"master"}, "--no-inherit", "-p",
                                     master.pid) == {"master"}

    def test_no_inherit_keeps_threads_but_not_later_children(self):
        record(*QUICK, "--no-inherit", "sh", "-c",
               f"{shell(spinning('child'))}; "
               f"exec {program('lifetime')} leader-exits")
        assert spinners() == {"leader-exits"}

    @as_root
    def test_user(self):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            copy = shutil.copy(program("lifetime"), folder)
            uid = 50000 + os.getpid() % 10000
            with (spawn(copy, "spin", "theirs", FOR_EVER, user=uid, cwd="/"),
                  spawn(*spinning("roots", FOR_EVER))):
                assert record_until_seen({"theirs"}, "-u", uid) == {"theirs"}

    def test_delay(self):
        hint = record(*QUICK, "-D", "1h", *spinning()).stderr
        assert "0 samples" in hint and "lower -D" in hint
        record(*QUICK, "-D", 100, "sh", "-c",
               f"sleep 0.3; {shell(spinning('late', 300))}")
        assert callers_of_spin()["late"] == {"_start;main;first_image"}

    def test_command_that_daemonises(self):
        """The daemon starts to work only once the command has exited."""
        script = ("(while kill -0 $$; do sleep 0.05; done; until [ -e go ]; "
                  f"do sleep 0.05; done; exec {shell(spinning('daemon'))}) "
                  ">&- 2>&- & exit 5")
        hint = record(*QUICK, "sh", "-c", script, status=5).stderr
        assert re.search(r"has left \w+ \(pid \d+\) running: .*--duration",
                         hint)
        Path("go").touch()
        done = record(*QUICK, "--duration", "1h", "sh", "-c", script, status=5)
        assert spinners() == {"daemon"} and "has left" not in done.stderr


class Events:
    def test_all_events_are_recorded(self):
        done = record("--no-inline", "-e", "cpu-clock:u,faults/period=1/u",
                      "-e", "minor-faults/period=1/u", "-e", "cpu-clock:u",
                      *spinning())
        found = events()
        assert list(found) == ["cpu-clock", "page-faults", "minor-faults"]
        assert "(cpu-clock, page-faults and minor-faults, from" in done.stderr
        assert found["cpu-clock"]["samples"] > 10
        assert found["page-faults"]["weight"] == pytest.approx(
            found["minor-faults"]["weight"], abs=5)
        assert found["page-faults"]["weight"] > 20

    @as_root
    def test_user_mode_and_kernel_mode_apart(self):
        record("--no-inline", "-e", "cpu-clock:u,cpu-clock:k", "sh", "-c",
               f"{shell(spinning())}; "
               "dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none")
        user, kernel = (folded("--event", f"cpu-clock:{mode}")
                        for mode in "uk")
        assert user and not any(stack.endswith("_[k]") for stack in user)
        assert kernel and all(stack.endswith("_[k]") for stack in kernel)

    @as_root
    def test_tracepoint_counts_exactly(self):
        name = "syscalls:sys_enter_write"
        listed = run(UREGSAMPLE, "list", "sys_enter_wr*e", status=None)
        if "tracefs" in listed.stderr:
            pytest.skip("this kernel has no tracepoints for system calls")
        assert f"  {name} " in listed.stdout
        record("--no-inline", "-e", name, *writes(40))
        assert events()[name]["weight"] == 40
        assert all("write" in stack for stack in folded())

    def test_options_of_perf(self):
        done = record(*QUICK, "-v", "-g", "--call-graph", "fp", "--call-graph",
                      "dwarf,4096", "-m", 1024, "-F", "max", "-e", "cpu-clock",
                      *spinning(ms=5))
        assert re.search(rf"rings of {1024 * os.sysconf('SC_PAGESIZE')} bytes",
                         done.stderr)
        highest = events()["cpu-clock"]["frequency"]
        assert f"frequency {highest}," in done.stderr
        refused = record("-F", highest + 1, "true", status=2)
        assert "frequency" in refused.stderr and "-F" in refused.stderr


def lost_while_stopped(*options, command):
    """Keeps the recorder from its rings while the command runs."""
    Path("ended").unlink(missing_ok=True)
    with spawn(*RECORD, "--no-inline", *options, "sh", "-c",
               'kill -STOP $PPID; "$@"; touch ended', "sh", *command,
               stderr=subprocess.PIPE, text=True) as recorder:
        wait_for(Path("ended").exists)
        recorder.send_signal(signal.SIGCONT)
        summary = recorder.communicate()[1]
        assert recorder.returncode == 0, summary
    return summary
