# SPDX-License-Identifier: GPL-2.0
"""`uregsample report` on folders of profiles, and on very many samples."""

import os
import time
from pathlib import Path

import pytest

from made_profile import GUESSED, MS, Frame, MadeProfile
from reports import SECOND, folded, report, rows, stats
from urstest import UREGSAMPLE, run

DATE = 1_700_000_000


def make_folder():
    """A minute each, 12, 7 and 2 minutes ago; a reboot before the last."""
    os.mkdir("all")
    for name, minutes, uptime in ("z", 12, 9000), ("y", 7, 9300), ("x", 2, 5):
        start = uptime * SECOND
        made = MadeProfile(start=start, lost=1, wall_offset=(
            time.time_ns() - minutes * 60 * SECOND - start))
        made.add(f"main;{name}", minutes)
        made.add("main", time=start + 60 * SECOND)
        made.save(f"all/{name}.urs")


def test_a_folder_is_merged_by_the_date():
    make_folder()
    for other in ".new.urs", "notes.txt":
        Path("all", other).write_text("no profile")
    os.mkfifo("all/pipe.urs")
    assert folded("-i", "all") == {"app;main": 3, "app;main;x": 2,
                                   "app;main;y": 7, "app;main;z": 12}
    whole = stats("-i", "all")
    assert whole["lost"] == 3
    assert 660 <= whole["duration_ns"] / SECOND < 700
    assert folded("-i", "all", "--since", "10m", "--until", "5m") == {
        "app;main": 1, "app;main;y": 7}
    assert folded("-i", "all", "--time", "9m,") == {"app;main": 1,
                                                    "app;main;x": 2}


def test_files_out_of_range_are_not_read_and_bad_ones_cost_only_themselves():
    make_folder()
    with open("all/z.urs", "r+b") as oldest:
        oldest.seek(50)
        oldest.write(b"damage")
    assert not run(UREGSAMPLE, "report", "all", "--since", "10m").stderr
    result = run(UREGSAMPLE, "report", "all")
    assert "leaving out all/z.urs: damaged" in result.stderr
    assert "# 11 samples" in result.stdout
    assert "no profile could be read" in run(
        UREGSAMPLE, "report", "all", "--until", "10m", status=1).stderr


def make_daemon_file(start, seconds, function):
    made = MadeProfile(start=SECOND, wall_offset=(start - 1) * SECOND)
    made.add(function, time=seconds * SECOND)
    name = time.strftime("%Y%m%dT%H%M%S.000Z.urs", time.gmtime(start))
    return Path(made.save(name))


def test_the_daemons_files_are_ruled_out_by_their_names():
    day = 86400
    for far in DATE - 2 * day, DATE + 2 * day:
        make_daemon_file(far, 60, "far").write_text("would get a warning")
    make_daemon_file(DATE - day, day + 10, "long")
    make_daemon_file(DATE + 20, 60, "short")
    result = run(UREGSAMPLE, "report", ".", "-f", "folded", "--since",
                 f"@{DATE}", "--until", f"@{DATE + 3600}")
    assert (result.stdout, result.stderr) == ("app;long 1\napp;short 1\n", "")


def make_large(path, samples):
    made = MadeProfile(start=SECOND, wall_offset=DATE * SECOND)
    made.add("main;a", samples * 3 // 4, pid=1, count=2, weight=2 * MS)
    made.add(["main", Frame("b", GUESSED)], samples // 4, pid=2, cpu=1)
    return made.save(path)


def make_copies(path, count):
    os.mkdir(folder := f"copies{count}")
    for number in range(count):
        os.link(path, f"{folder}/{number}.urs")
    return folder


def peak_kib(*options):
    # Without its quarantine, ASan gives freed memory back.
    quiet = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    return int(run("/usr/bin/time", "-f", "%M", UREGSAMPLE, "report", *options,
                   env={"ASAN_OPTIONS": quiet}).stderr)


def test_added_up_samples_give_the_same_figures():
    folder = make_copies(make_large("one.urs", 100_000), 3)
    assert folded(folder) == {"app;main;a": 450_000, "app;main;b_[g]": 75_000}
    found = stats(folder)
    assert (found["samples"], found["guessed"], found["frames"],
            found["processes"]) == (300_000, 75_000, 600_000, 2)
    assert "# 300000 samples" in report(folder)
    assert [row[1:] for row in rows(report(folder, "--sort", "cpu,pid"))] == [
        ["450.00", "s", "0", "1:app"], ["75.00", "s", "1", "2:app"]]
    assert stats(folder, "--time", "0s,1us")["samples"] == 3000
    assert stats("one.urs", "--cpu", "1")["samples"] == 25_000


@pytest.mark.threads
def test_threads_give_the_same_result():
    os.mkdir("all")
    for minute in range(50):
        made = MadeProfile(start=SECOND, lost=1,
                           wall_offset=(DATE + 60 * minute) * SECOND)
        made.add(f"main;f{minute % 20}", minute + 1)
        made.save(f"all/{minute}.urs")
    Path("all/49.urs").write_text("damaged")
    one, three = (run(UREGSAMPLE, "report", "all", "--threads", threads)
                  for threads in (1, 3))
    assert (one.stdout, one.stderr) == (three.stdout, three.stderr)
    assert "# 1225 samples in 2880.00 s, 49 lost" in three.stdout
    assert "leaving out all/49.urs" in three.stderr


def test_memory_follows_the_stacks_and_not_the_samples():
    path = make_large("one.urs", 50_000)
    few, many = make_copies(path, 2), make_copies(path, 40)
    samples_kib = 40 * 50_000 * 40 // 1024
    assert peak_kib(many) < peak_kib(few) + samples_kib // 4
