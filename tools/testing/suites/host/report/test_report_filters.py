# SPDX-License-Identifier: GPL-2.0
"""The filters of `uregsample report`, and folders of profiles."""

import re

import pytest

from made_profile import CYCLES, MS, OFF_CPU, MadeProfile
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
    ("--stack-dsos /opt/shop", 80), ("--stack-symbols main", 90),
    ("--dsos /opt/shop", 70), ("-d libc.so.6,[kernel.kallsyms]", 25),
    ("--symbols main", 0), ("-S next_token", 20), ("-S parse", 70),
    ("-S parse --stack-symbols main", 60), ("--comms db", 20),
    ("--exclude comm=db", 80), ("-x pid=100", 20), ("-x tid=201,100", 0),
    ("-x cpu=1", 80), ("-x executable=dbd", 80), ("-x cgroup=/pods", 80),
    ("-x unit=shop", 20), ("-x container=01", 80), ("-x event=cpu*", 0),
    ("-x dsos=shop", 30), ("-x stack-dsos=shop", 20), ("-x symbols=main", 100),
    ("-x stack-symbols=query,read", 75), ("-c shop -x symbols=next*", 60),
    ("-x comm=db -x symbols=vfs_read", 70),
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


def test_a_time_without_a_unit_is_a_timestamp_as_in_perf():
    made = MadeProfile(start=5 * SECOND)
    made.add("early", time=11 * SECOND)
    made.add("late", time=16 * SECOND)
    made.add("last", time=60 * SECOND)
    made.save("uregsample.urs")
    assert folded("--time", "10,12") == {"app;early": 1}
    assert folded("--time", "10s,12s") == {"app;late": 1}


def test_every_measure_can_be_chosen_alone_by_its_name():
    made = MadeProfile()
    made.add("a", event=CYCLES)
    made.add("b", event=("cycles:u", 0))
    made.add("c")
    made.add("d", event=OFF_CPU)
    made.save("uregsample.urs")

    def sections(*options):
        return re.findall(r"\n\n# (\S+): ", report(*options))

    assert sections() == ["cycles", "cycles:u", "wall"]
    for name in sections():
        assert sections("--event", name) == [name]


def test_a_filter_by_cgroup_needs_cgroups():
    make_wall()
    assert "has no cgroups" in run(UREGSAMPLE, "report", "--unit", "shop",
                                   status=1).stderr


def test_lost_samples_are_not_passed_off_as_filtered():
    make_shop()
    assert "3 lost before filtering," in report("-p", "200")
    assert "3 lost," in report()


def test_a_wait_is_cut_to_the_time_range():
    make_wall()
    assert folded("--time", "1.1s,1.2s") == {"app;main;lock;[off-cpu]": 100_000}


@pytest.mark.parametrize("date", ["2026-02-30", "1798193301"])
def test_impossible_date_is_refused(date):
    assert "is not a time" in run(UREGSAMPLE, "report", "--since", date,
                                  status=2).stderr


def test_since_needs_a_date():
    make_wall()
    assert "has no date" in run(UREGSAMPLE, "report", "--since", "1h",
                                status=1).stderr
    assert stats("--time", "0s,1ms")["samples"] == 30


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


def test_a_symbol_matches_any_name_of_shared_code():
    made = MadeProfile()
    made.add("first | second | third")
    made.save("uregsample.urs")
    assert [stats("-S", name)["samples"]
            for name in ("first", "second", "third", "sec")] == [1, 1, 1, 0]
