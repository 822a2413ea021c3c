# SPDX-License-Identifier: GPL-2.0
"""What record makes of the module's refusals, flags and losses."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import fuse_server
from live import RECORD, record, spinning
from recording import (FOR_EVER, NOBODY, PROFILE, QUICK, events,
                       lost_while_stopped, spinners, wait_for_thread, writes)
from reports import folded, stats
from urstest import (ARM64, BUILD, load_filesystem, program, run, spawn,
                     wait_for)

PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@contextlib.contextmanager
def setting(path, value):
    before = Path(path).read_text()
    Path(path).write_text(str(value))
    try:
        yield
    finally:
        Path(path).write_text(before)


def test_dead_file_server_costs_no_samples():
    """We wait 5 s for the program's file, and the ring lasts about 1 s."""
    load_filesystem("fuse")
    ring = 256 << 10
    with (spawn(*spinning("local", FOR_EVER)) as local,
          spawn("sh", "-c", f"read go; exec mnt/a spin remote {FOR_EVER}",
                stdin=subprocess.PIPE) as remote,
          spawn("sh", "-c", 'read go; exec "$@"', "sh", *RECORD, *QUICK, "-p",
                f"{local.pid},{remote.pid}", "--no-deltas", "-F", 250,
                "--stack-size", "4k", "--buffer-size", ring, "-e", "cpu-clock",
                stdin=subprocess.PIPE) as recorder):
        with fuse_server.mounted(
                "mnt", program("lifetime").read_bytes()) as silent:
            os.write(remote.stdin.fileno(), b"\n")
            wait_for_thread("remote")
            silent.set()
            os.write(recorder.stdin.fileno(), b"\n")
            wait_for(lambda: PROFILE.exists() and
                     stats()["ring_bytes"] > 4 * ring)
            recorder.send_signal(signal.SIGTERM)
        assert recorder.wait() == 0
    found = stats()
    assert (found["lost"], found["throttles"]) == (0, 0)
    assert found["ends"]["no-file"] and "local" in spinners()


def test_refusals_keep_their_cause():
    wrong = record("--buffer-size", "64k", "true", status=2).stderr
    assert "ring_size: " in wrong and "--buffer-size and --stack-size" in wrong
    record(*QUICK, "--buffer-size", "64k", "--stack-size", "32k", "true")
    with setting(PARANOID, 2):
        denied = run("setpriv", "--bounding-set", "-sys_admin", *RECORD, "--at",
                     "libc.so.6:malloc", "true", status=1).stderr
    assert "CAP_SYS_ADMIN" in denied


def test_hidden_kernel_is_explained():
    with setting("/proc/sys/kernel/kptr_restrict", 2):
        assert "kptr_restrict below 2" in record("true").stderr
        assert "kernel frames" not in record("--user-only", "true").stderr
    assert "kernel frames" not in record("true").stderr


def test_lost_weight_is_kept_and_the_hint_works():
    def summary(size):
        return lost_while_stopped(
            "-v", "--user-only", "-e", "cpu-clock", "--no-deltas",
            "--stack-size", "4k", "--buffer-size", size,
            command=spinning(ms=400))

    text = summary("16k")
    assert "raise --buffer-size" in text
    taken, delivered, lost = map(int, re.search(
        r"(\d+) taken, (\d+) delivered, (\d+) lost", text).groups())
    found = stats()
    assert (found["samples"], found["lost"]) == (delivered, lost)
    assert taken == delivered + lost
    assert not lost or ("[lost];[lost]" in folded() and "[lost]" in text)
    small = events()["cpu-clock"]["weight"]
    assert "--buffer-size" not in summary("4M")
    assert small == pytest.approx(events()["cpu-clock"]["weight"], rel=0.3)


@pytest.mark.parametrize("option, low, high", [
    ("--max-rate", 100, 5000), ("--cpu-budget", 0.1, 100)])
@pytest.mark.slow
def test_hints_for_a_lowered_rate(option, low, high):
    def summary(value):
        return record(*QUICK, option, value, *spinning(ms=400)).stderr

    assert f"raise {option}" in summary(low)
    assert f"raise {option}" not in summary(high)


@pytest.mark.slow
def test_sleeper_has_no_samples_and_wall_shows_it():
    with spawn("sleep", "1000") as sleeper:
        wait_for(lambda: "State:\tS" in
                 Path(f"/proc/{sleeper.pid}/status").read_text())
        target = [*QUICK, "-p", sleeper.pid, "--duration", "0.1"]
        assert "with --wall" in record(*target).stderr
        assert "no samples" not in record("--wall", *target).stderr
    assert stats()["samples"]


@pytest.mark.parametrize("options, hint, better, command", [
    (["-e", "syscalls:sys_enter_write"], "raise -c", ["-c", 100], writes(2000)),
    (["--off-cpu"], "raise --min-block", ["--min-block", "1s"],
     [BUILD / "programs/phases", *["wait:1"] * 300]),
], ids=["period", "waits"])
@pytest.mark.slow
def test_hints_for_fewer_samples(options, hint, better, command):
    def summary(*more):
        return record("--no-inline", "--max-rate", 100, *options, *more,
                      *command).stderr

    assert hint in summary()
    assert "the rate" not in summary(*better)


@pytest.mark.slow
def test_stack_too_large_for_perf_fits_the_module():
    deep = [*QUICK, program("stacks/pie"), "deep", 30, 10000]
    assert "record with the module" in record("--source", "perf", *deep).stderr
    assert "too large" not in record(*deep).stderr


@pytest.mark.slow
def test_hints_for_privileges():
    def as_nobody(capabilities, *options, status=0):
        return run("setpriv", "--reuid", NOBODY, "--regid", NOBODY,
                   "--clear-groups", "--inh-caps", capabilities,
                   "--ambient-caps", capabilities, f"/proc/self/fd/{binary}",
                   *RECORD[1:], *QUICK, "-o", "-", "--format", "stats",
                   *options, "true", cwd="/", pass_fds=[binary],
                   status=status).stderr

    device = Path("/dev/uregsample")
    with open(RECORD[0]) as file, contextlib.ExitStack() as undo:
        binary = file.fileno()
        with setting(PARANOID, 3):
            assert "paranoid 2 or less" in as_nobody("-all", "--source", "perf",
                                                     status=1)
        undo.enter_context(setting(PARANOID, 2))
        as_nobody("-all", "--source", "perf")
        assert "CAP_PERFMON" in as_nobody("-all", "--source", "perf", "-a",
                                          status=1)
        as_nobody("+perfmon", "--source", "perf", "-a")
        assert "access to the device" in as_nobody("+perfmon", status=1)
        undo.callback(device.chmod, device.stat().st_mode)
        device.chmod(0o666)
        as_nobody("+perfmon")


@pytest.mark.slow
def test_perf_samples_a_cpu_again_that_has_been_offline():
    with spawn(*RECORD, *QUICK, "--source", "perf", "-a", "-F", 99) as recorder:
        wait_for(PROFILE.exists)
        with setting("/sys/devices/system/cpu/cpu1/online", 0):
            pass
        with spawn("taskset", "-c", 1, *spinning("back", FOR_EVER)):
            wait_for(lambda: "back" in spinners(), 100)
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait() == 0


@pytest.mark.slow
def test_perf_leaves_out_idle_cpus_with_hardware_events():
    if not ARM64:
        pytest.skip("only the arm64 guest has a PMU")
    for options in [], ["--idle"]:
        record("--source", "perf", "-a", "-e", "cycles", *options, "sleep", 0.3)
        assert any(stack.startswith("swapper")
                   for stack in folded()) == bool(options)
