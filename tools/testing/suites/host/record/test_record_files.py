# SPDX-License-Identifier: GPL-2.0
"""record's output files, its signals, and its hints."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from live import RECORD, record, spinning
from recording import (NOBODY, PROFILE, as_root, events, lost_while_stopped,
                       writes)
from reports import folded, stats
from urstest import DUMP, UREGSAMPLE, program, run, spawn, wait_for

pytestmark = pytest.mark.perf


@pytest.mark.parametrize("name", ["out.urs", "out.folded"])
def test_second_recorder_is_refused_and_the_first_is_kept(name):
    with spawn(*RECORD, "-o", name, "sh", "-c", 'touch began; read go; "$@"',
               "sh", *spinning(), stdin=subprocess.PIPE) as first:
        wait_for(Path("began").exists)
        os.symlink(name, f"link-{name}")
        for path in name, f"./link-{name}":
            second = record("-o", path, "touch", "ran", status=1)
            assert re.search("another recording .* with -o", second.stderr)
        assert not Path("ran").exists()
        record("-o", f"other-{name}", "true")
        first.communicate(b"\n")
        assert first.returncode == 0
    samples = Path(name).read_bytes()
    assert b"first_image" in samples or stats("-i", name)["samples"] > 10
    record("-o", name, "true")
    assert Path(f"{name}.old").read_bytes() == samples


def test_old_is_the_last_recording_and_opens():
    for word in "one", "two", "three":
        record("true", word)
    assert sorted(os.listdir()) == [PROFILE.name, f"{PROFILE}.old"]
    assert stats("-i", f"{PROFILE}.old")["command"] == "true two"


@as_root
@pytest.mark.parametrize("owner, mode, expected", [
    (NOBODY, 0o755, NOBODY), (0, 0o1777, NOBODY), (0, 0o755, 0)])
def test_under_sudo_the_profile_is_the_users(owner, mode, expected):
    os.mkdir("folder")
    os.chown("folder", owner, owner)
    os.chmod("folder", mode)
    record("true", cwd="folder",
           env={"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)})
    status = ("folder" / PROFILE).stat()
    assert (status.st_uid, status.st_gid) == (expected, expected)
    assert status.st_mode & 0o077 == 0


def interrupt_twice(recorder):
    recorder.send_signal(signal.SIGINT)
    wait_for(lambda: "ShdPnd:\t0000000000000000" in
             Path(f"/proc/{recorder.pid}/status").read_text())
    time.sleep(0.5)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 128 + signal.SIGINT
    assert "interrupted again" in recorder.stderr.read()


def test_second_signal_does_not_wait_for_the_command():
    with spawn(*RECORD, "sh", "-c",
               "trap '' INT TERM; touch began; exec sleep 1000 2>&-",
               stderr=subprocess.PIPE, text=True) as recorder:
        wait_for(Path("began").exists)
        interrupt_twice(recorder)


def test_second_signal_does_not_wait_for_the_output():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    with spawn(*RECORD, "--format", "stats", "sh", "-c",
               "touch began; exec sleep 1000 >&- 2>&-", stdout=writer,
               stderr=subprocess.PIPE, text=True) as recorder:
        wait_for(Path("began").exists)
        interrupt_twice(recorder)
    os.close(reader)
    os.close(writer)


def test_timeout_leaves_a_whole_profile():
    """timeout(1) sends its one signal twice."""
    with spawn("timeout", "1000", *RECORD, *spinning(ms=10**6)) as timeout:
        wait_for(PROFILE.exists)
        timeout.send_signal(signal.SIGALRM)
        timeout.wait()
    assert run(UREGSAMPLE, "report").stderr == ""


def test_hints_against_loss():
    if int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("only Linux 6.0 counts the last losses")

    def summary(size, hertz):
        return lost_while_stopped("--stack-size", "4k", "--buffer-size", size,
                                  "-F", hertz, command=spinning(ms=80))

    assert "raise --buffer-size or lower -F" in summary("128k", 999)
    assert ", 0 lost" in summary("2M", 999)
    assert ", 0 lost" in summary("128k", 20)


def test_hint_for_large_stacks():
    assert "raise --stack-size" in record("--stack-size", 64,
                                          *spinning()).stderr
    assert "too large" not in record("--stack-size", "32k", *spinning()).stderr


@pytest.mark.parametrize("options, hint, better", [
    (["-e", "faults", "-c", "1M"], "lower -c", ["-e", "faults", "-c", 1]),
    pytest.param(["-e", "cs", "--user-only"], "without --user-only",
                 ["-e", "cs"], marks=as_root),
])
def test_hints_for_no_samples(options, hint, better):
    assert hint in record(*options, "sleep", "0.01").stderr
    assert "no samples" not in record(*better, "sleep", "0.01").stderr
    assert stats()["samples"]


@as_root
def test_exec_and_exit_are_no_cut_stacks():
    record("-F", 10000, "sh", "-c", "for i in $(seq 30); do /bin/true; done")
    found = stats()["ends"]
    assert found["exec"] and found.get("stack-hole", 0) < found["exec"] / 4


def test_one_event_without_samples_is_named():
    done = record("-e", "cpu-clock,alignment-faults", *writes(1), "count=9999")
    assert "no samples of alignment-faults" in done.stderr
    assert "no samples of cpu-clock" not in done.stderr
    assert events()["cpu-clock"]["samples"]


def test_proved_and_guessed_stacks_are_told_apart():
    done = record("--user-only", "sh", "-c", '"$0" jit-frame 150; "$@"',
                  program("stacks/pie"), *spinning())
    complete, proved, guessed = map(float, re.search(
        r"([\d.]+)% complete: ([\d.]+)% proved, ([\d.]+)% guessed",
        done.stderr).groups())
    stacks = folded()
    marked = sum(count for stack, count in stacks.items()
                 if "_[g]" in stack and "[truncated" not in stack)
    assert guessed == pytest.approx(100 * marked / sum(stacks.values()), abs=1)
    assert proved > 10 < guessed and proved + guessed == pytest.approx(complete)


def test_hint_for_too_few_descriptors():
    def with_limit(count, status):
        return record("-e", "faults,cs,minor-faults,major-faults,cpu-clock,"
                      "task-clock,migrations,alignment-faults,emulation-faults",
                      "--buffer-size", "128k", "true", status=status,
                      preexec_fn=lambda: resource.setrlimit(
                          resource.RLIMIT_NOFILE, (count, count))).stderr

    assert "raise 'ulimit -Hn'" in with_limit(20, status=1)
    with_limit(resource.getrlimit(resource.RLIMIT_NOFILE)[1], status=0)


def test_unknown_register_is_answered_with_known_ones():
    # An NMI in the kernel gives only some of the user registers.
    dump = [DUMP, "--source", "perf", "--user-only", "-n", 1, "--user-regs"]
    names = run(*dump, "nothing", status=2).stderr.split("only")[1].split()
    assert f" {names[1]} " in run(*dump, names[1], "--", *spinning()).stdout
