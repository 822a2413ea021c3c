# SPDX-License-Identifier: GPL-2.0
"""The record command, on the source that needs no module."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from live import RECORD, assert_callers, record, spinning
from reports import report, stats
from urstest import DUMP, UREGSAMPLE, program, run, spawn, wait_for

pytestmark = pytest.mark.perf

BUSY = {"busy": "_start;main;first_image"}
PROFILE = Path("uregsample.urs")
NOBODY = 65534


def stored_samples():
    if not PROFILE.exists():
        return 0
    return stats()["samples"]


@pytest.mark.threads
def test_summary_agrees_with_the_profile():
    result = record("--threads", 2, "--", *spinning())
    found = stats()
    assert found["source"] == "perf" and found["samples"] > 10
    assert f"{found['samples']} samples, 0 lost" in result.stderr
    assert PROFILE.stat().st_mode & 0o077 == 0
    assert_callers(BUSY)


def test_fallback_says_what_it_costs_in_one_line():
    lines = run(UREGSAMPLE, "record", "-q", "--user-only",
                "true").stderr.splitlines()
    assert len(lines) == 1 and "64 KiB" in lines[0]


@pytest.mark.parametrize("script, status", [
    ("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV)])
def test_exit_status_is_the_commands(script, status):
    record("sh", "-c", f'ulimit -c 0; "$@"; {script}', "sh", *spinning(),
           status=status)
    assert_callers(BUSY)


def test_command_keeps_its_options_streams_and_signals():
    script = "cat; grep -E 'SigBlk|SigIgn' /proc/self/status; ls /proc/self/fd"
    assert (record("sh", "-c", script, input="-F 1\n").stdout ==
            run("sh", "-c", script, input="-F 1\n").stdout)


@pytest.mark.parametrize("options, status, message", [
    (["no-such-command"], 127, "no-such-command: command not found"),
    (["/etc/passwd"], 126, "Permission denied"),
    (["-p", "4194303"], 1, "no process 4194303"),
    (["-C", "9999", "true"], 2, "no CPU 9999"),
    pytest.param(["-G", "no/such", "true"], 1, "cgroup 'no/such'",
                 marks=pytest.mark.skipif(os.geteuid() != 0,
                                          reason="-G needs CAP_PERFMON")),
    (["--off-cpu", "true"], 2, "needs the module"),
    (["--stack-size", "1MiB", "true"], 2, "needs the module"),
    (["--source", "device", "true"], 1, "module is not loaded"),
    (["--at", "libc.so.6:no_such", "true"], 1, "no_such"),
])
def test_failure_to_start_keeps_the_old_file(options, status, message):
    PROFILE.write_text("precious")
    assert message in record(*options, status=status).stderr
    assert PROFILE.read_text() == "precious"
    assert os.listdir() == [PROFILE.name]


def test_unwritable_output_is_found_before_the_command_runs():
    result = record("-o", "missing/out.urs", "touch", "ran", status=1)
    assert "missing/out.urs" in result.stderr and not Path("ran").exists()


@pytest.mark.parametrize("options, named", [
    (["-F", "fast"], "-F: 'fast'"), (["-F", "0"], "-F"),
    (["-F", "9", "-c", "9"], "-F and -c"), (["-p", "1,x"], "-p: '1,x'"),
    (["-e", "cycle"], "'cycle'"), (["-e", "cycles:z"], "cycles:z"),
    (["--stack-size", "9MiB"], "limit of 8MiB"),
    (["--duration", "soon"], "--duration"), (["--at", "malloc"], "--at"),
    (["--min-block", "1ms"], "--min-block"), (["--frobnicate"], "frobnicate"),
    (["--min-complete", "101"], "--min-complete"),
    (["--unwinder", "slow"], "--unwinder"), (["-a", "-p", "1"], "-a and -p"),
    (["-e", "cpu-clock", "-c", "10"], "period"),
    (["--stack-size", "1"], "--stack-size"), (["-o", "out.svg"], ".html"),
])
def test_wrong_option_is_named(options, named):
    assert named in record(*options, "true", status=2).stderr


def test_samples_lost_at_the_very_end_are_counted():
    if int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("only Linux 6.0 counts them")
    with spawn(*RECORD, "--buffer-size", "128k", "sh", "-c",
               'kill -STOP $PPID; "$@"; touch ended', "sh",
               *spinning(ms=200)) as recorder:
        wait_for(Path("ended").exists)
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait() == 0
    assert stats()["lost"] > 50


def test_nothing_to_record_is_a_usage_error():
    assert "nothing to record" in record(status=2).stderr


@pytest.mark.parametrize("number, send", [
    (signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_signal_leaves_a_whole_profile(number, send):
    with spawn(*RECORD, *spinning(ms=100_000)) as recorder:
        wait_for(stored_samples)
        send(recorder.pid, number)
        assert recorder.wait() == 128 + number
    assert run(UREGSAMPLE, "report").stderr == ""
    assert_callers(BUSY)


def test_killed_recording_opens_with_a_warning():
    with spawn(*RECORD, *spinning(ms=100_000)):
        before = wait_for(stored_samples)
    assert "warning" in run(UREGSAMPLE, "report").stderr
    assert stored_samples() >= before


def test_duration_ends_the_command():
    record("--duration", "0.3s", "sleep", "1000")
    assert 0.3e9 <= stats()["duration_ns"] < 100e9


def test_full_disk_is_reported_and_the_command_goes_on():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))

    result = record("sh", "-c", '"$@"; echo done', "sh", *spinning(),
                    status=1, preexec_fn=limit)
    assert result.stdout == "done\n" and "File too large" in result.stderr
    assert "warning" in run(UREGSAMPLE, "report").stderr


def test_several_processes_until_the_last_has_ended():
    wait_then_spin = ["sh", "-c", 'read go; exec "$@"', "sh"]
    with (spawn(*wait_then_spin, *spinning("one"),
                stdin=subprocess.PIPE) as one,
          spawn(*wait_then_spin, *spinning("two"),
                stdin=subprocess.PIPE) as two,
          spawn(*RECORD, "-p", f"{one.pid},{two.pid}") as recorder):
        wait_for(PROFILE.exists)
        one.communicate(b"\n")
        two.communicate(b"\n")
        assert recorder.wait() == 0
    assert_callers({name: BUSY["busy"] for name in ("one", "two")})


def test_cut_stacks_are_explained_and_can_fail_the_run():
    result = record("--stack-size", "64", "--min-complete", "99%",
                    *spinning(), status=3)
    assert re.search(r"stack too large: raise --stack-size", result.stderr)
    record("--user-only", "--min-complete", "90", *spinning())


def test_one_step_to_a_report():
    record("-o", "out.folded", *spinning())
    record("-o", "out.html", *spinning())
    assert "main;first_image;spin " in Path("out.folded").read_text()
    assert "first_image" in Path("out.html").read_text()
    piped = record("--format", "folded", "sh", "-c", '"$@"; echo noise', "sh",
                   *spinning())
    assert "first_image" in piped.stdout and "noise" in piped.stderr


def test_event_and_period():
    record("-e", "faults", "-c", "10", *spinning(ms=1))
    event, = stats()["events"]
    assert (event["name"], event["period"]) == ("page-faults", 10)
    assert event["weight"] == 10 * event["samples"] > 0
    assert "page-faults" in run(UREGSAMPLE, "list").stdout


def test_own_processes_need_no_root():
    def limit():
        """The default before Linux 5.16."""
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (64 << 10, 64 << 10))

    paranoid = Path("/proc/sys/kernel/perf_event_paranoid").read_text()
    if os.geteuid() or int(paranoid) > 2:
        pytest.skip("needs root, to give it up, and perf_event_paranoid <= 2")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        for path in UREGSAMPLE, program("lifetime"):
            shutil.copy(path, folder)
        run("./uregsample", "record", "./lifetime", "spin", "busy", "50",
            cwd=folder, user=NOBODY, group=NOBODY, extra_groups=[],
            preexec_fn=limit)
        assert "main;first_image;spin" in report(
            "-i", f"{folder}/{PROFILE}", "--format", "folded")


def test_dump_needs_the_module_unless_told_otherwise():
    assert "modprobe uregsample" in run(DUMP, status=1).stderr
    text = run(DUMP, "--source", "perf", "-n", 20, "--",
               *spinning(ms=100_000)).stdout
    assert text.count("\n  end: ") == 20 and " first_image+0x" in text


def test_a_report_is_made_like_any_file():
    umask = os.umask(0o022)
    try:
        record("-o", "out.tree", "--", *spinning())
    finally:
        os.umask(umask)
    assert Path("out.tree").stat().st_mode & 0o777 == 0o644


def test_dev_stdout_is_kept_clear_of_the_command():
    done = record("-o", "/dev/stdout", "--format", "top", "--", "echo", "x+y")
    assert "\nx+y" not in "\n" + done.stdout and "x+y\n" in done.stderr


@pytest.mark.parametrize("options", ["--off-cpu", "--stack-size=1M", "-C4000"])
@pytest.mark.parametrize("command", [RECORD, [DUMP, "--source=perf"]],
                         ids=["record", "dump"])
def test_what_this_machine_refuses_gives_status_2(command, options):
    run(*command, options, "--", "true", status=2)


def test_dump_refuses_sampling_options_for_a_file():
    assert "-F" in run(DUMP, "-F", 9, "/dev/null", status=2).stderr


def test_two_ids_of_one_process_sample_it_once():
    def events(*ids):
        return record("-o", "p.urs", "-p", ",".join(map(str, ids)), "--", "sh",
                      "-c", "ls -l /proc/$PPID/fd").stdout.count("perf_event")

    script = ("import threading, time\n"
              "thread = threading.Thread(target=time.sleep, args=[600])\n"
              "thread.start()\n"
              "print(thread.native_id, flush=True)")
    with spawn(sys.executable, "-c", script, stdout=subprocess.PIPE) as target:
        tid = int(target.stdout.readline())
        assert events(target.pid, tid) == events(target.pid) > 0
