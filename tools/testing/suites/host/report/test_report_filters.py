# SPDX-License-Identifier: GPL-2.0
"""The filters of `uregsample report`, and folders of profiles."""

import os
import time
from pathlib import Path

import pytest

from made_profile import MS, MadeProfile
from reports import SECOND, folded, make_shop, make_wall, report, stats
from urstest import UREGSAMPLE, run


@pytest.mark.parametrize("options, samples", [
    ("-p 100", 80), ("-p 100,200", 100), ("-p 201", 0), ("-t 201", 20),
    ("--thread 100-200", 80), ("-C 1", 20),
    ("--comm db", 20), ("--comm d", 0), ("--comm sh*,x", 80),
    ("-c db -c shop", 100), ("-c db -p 100", 0),
    ("--executable dbd", 20), ("--executable /opt/shop", 80),
    ("--cgroup /pods", 20), ("--cgroup /pod", 0), ("--cgroup /", 100),
    ("--cgroup pods/a/b/", 20), ("-G /sys/fs/cgroup/system.slice", 80),
    ("--unit shop", 80), ("--unit docker.scope", 20),
    ("--container 0123", 20), ("--container 123", 0),
    ("--file libc.so.6", 15), ("--file libc*", 15), ("--file /opt/shop", 80),
    ("--file [kernel.kallsyms]", 10),
    ("--symbol parse", 70), ("--symbol next_token,query", 35),
    ("--symbol query --file libc.so.6", 15),
    ("--kernel", 10), ("--user", 90),
    ("--event cpu-clock", 100), ("--event cycles", 0),
    ("--time 1s,3s", 30), ("--time 0.5-1.5", 20), ("--time 4..", 20),
    ("--time ,1s", 40), ("--time 101,103", 30), ("--time 50,60", 0),
    ("--since @1700000104", 20), ("--until 2023-11-14T22:15:01Z", 40),
    ("--since 2023-11-14T23:15:01+01:00 --until @1700000102", 20),
    ("--since 10m", 0), ("--until 10m", 100), ("--since 2023-11-13", 100),
])
def test_filter(options, samples):
    make_shop()
    assert stats(*options.split())["samples"] == samples


def test_names_with_commas_and_parameters():
    made = MadeProfile()
    made.add("pair<int, char>::swap(int, int)", 1, comm="a, b")
    made.add("char", 2, comm="c")
    made.save("uregsample.urs")
    assert stats("-S", "pair<int, char>::swap")["samples"] == 1
    assert stats("-S", "pair<int, char>::swap , char")["samples"] == 3
    assert stats("-c", "a, b")["samples"] == 1


def test_a_wait_is_cut_to_the_time_range():
    make_wall()
    assert folded("--time", "1.1s,1.2s") == {"app;main;lock;[off-cpu]": 100_000}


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


@pytest.mark.parametrize("date", ["2026-02-30", "1798193301"])
def test_impossible_date_is_refused(date):
    assert "is not a time" in run(UREGSAMPLE, "report", "--since", date,
                                  status=2).stderr


def test_since_needs_a_date():
    make_wall()
    assert "has no date" in run(UREGSAMPLE, "report", "--since", "1h",
                                status=1).stderr


def test_a_filtered_profile_keeps_no_other_names():
    made = MadeProfile()
    made.add("public", weight=MS, pid=1)
    made.add("secret", weight=MS, pid=2)
    made.save("uregsample.urs")
    report("-p", "1", "-o", "part.urs")
    assert folded("part.urs") == {"app;public": 1}
    report("part.urs", "--callers", "secret", status=1)
    report("-p", "1", "--callers", "secret")


def test_a_symbol_takes_its_clones_but_not_a_go_package():
    made = MadeProfile()
    for name in "main", "main.cold", "main.part.0", "main.work":
        made.add(name)
    made.save("uregsample.urs")
    assert stats("--symbol", "main")["samples"] == 3
