# SPDX-License-Identifier: GPL-2.0
"""`uregsample report --sort` and `--slices`."""

import itertools
import re

import pytest

from made_profile import CYCLES, MS, OFF_CPU, Frame, MadeProfile, Task
from reports import (HOSTILE_SHOWN, SECOND, make_hostile, make_shop, report,
                     rows, stats)
from urstest import UREGSAMPLE, run

TASK_KEYS = "pid tid comm cpu executable cgroup unit container pod".split()
FRAME_KEYS = ["dso", "symbol", "srcline"]


def table(*options):
    """The rows, as cells."""
    return [re.split(r"(?<=%) +|  +", line.strip())
            for line in report(*options).splitlines()
            if line and not line.startswith("#")]


@pytest.mark.parametrize("key, shop, db", [
    ("pid", "100:shop", "200:db"), ("tid", "100:shop", "201:db"),
    ("comm", "shop", "db"), ("cpu", "0", "1"),
    ("executable", "/opt/shop", "/usr/bin/dbd"),
    ("cgroup", "/system.slice/shop.service", "/pods/a/b"),
    ("unit", "shop.service", "docker.scope"),
    ("container", "[none]", "0123456789ab")])
def test_task_keys(key, shop, db):
    make_shop()
    wanted = [["80.00%", "80.0 ms", shop], ["20.00%", "20.0 ms", db]]
    assert table("--sort", key) == wanted
    assert table("--sort", key, "-i", ".") == wanted


def test_pods_come_from_the_cgroup():
    uid = "0f8fad5b-d9cb-469f-a165-70867728950e"
    made = MadeProfile()
    made.add("a", 3, task=Task(cgroup=f"/kubepods/burstable/pod{uid}/abc"))
    made.add("a", 1, task=Task(cgroup="/init.scope"))
    made.save("uregsample.urs")
    assert [row[-1] for row in table("-s", "pod", "-i", ".")] == [uid, "[none]"]


def shares(keys, *options):
    return {tuple(row[4:]): tuple(row[:2])
            for row in table("--sort", keys, *options)}


def test_frame_keys_have_self_and_total():
    make_shop()
    assert shares("dso") == {
        ("shop",): ("70.00%", "80.00%"), ("libc.so.6",): ("15.00%", "15.00%"),
        ("[kernel.kallsyms]",): ("10.00%", "10.00%"),
        ("[jit]",): ("5.00%", "5.00%"), ("app",): ("0.00%", "30.00%")}
    by_symbol = shares("sym")
    assert by_symbol["main",] == ("0.00%", "90.00%")
    assert by_symbol["next_token [inlined]",] == ("20.00%", "20.00%")
    assert by_symbol["vfs_read [kernel]",] == ("10.00%", "10.00%")
    assert shares("srcline", "-i", ".")["shop.c:20",] == ("50.00%", "50.00%")


def test_columns_are_in_the_order_of_the_keys():
    make_shop()
    found = shares("comm, symbol,pid")
    assert found["shop", "main", "100"] == ("0.00%", "70.00%")
    assert found["db", "main", "200"] == ("0.00%", "20.00%")
    assert found["db", "query", "200"] == ("0.00%", "15.00%")


def test_any_keys_give_distinct_rows_that_add_up():
    make_shop()
    keys = TASK_KEYS + FRAME_KEYS
    for chosen in [*itertools.combinations(keys[::-1], 2), keys]:
        found = table("--sort", ",".join(chosen))
        assert sum(float(row[0][:-1]) for row in found) == 100, chosen
        assert len({tuple(row[-len(chosen):]) for row in found}) == len(found)


def test_a_process_has_the_name_of_its_main_thread():
    made = MadeProfile()
    made.add("a", pid=7, comm="sh")
    made.add("a", pid=7, comm="server")
    made.add([], pid=7, tid=8, comm="worker")
    made.add("a", event=CYCLES, weight=5, pid=9)
    made.save("uregsample.urs")
    assert table("--sort", "pid") == [["100.00%", "3.0 ms", "7:server"],
                                      ["100.00%", "5", "9:app"]]
    assert shares("symbol")["[unknown]",] == ("33.33%", "33.33%")


def test_names_stay_text_and_wide_ones_keep_their_column():
    make_hostile()
    assert report("--sort", "unit,symbol").count(HOSTILE_SHOWN) >= 4
    made = MadeProfile()
    made.add([Frame("f", file="漢字漢")], 2, comm="漢字漢")
    made.add([Frame("g", file="abcde")], comm="abcde")
    made.save("uregsample.urs")
    for options in [], ["--sort", "comm,symbol"]:
        assert re.search("漢字漢  f\n.*abcde   g\n", report(*options))


def make_spike():
    made = MadeProfile(start=SECOND)
    made.add("main;steady", 100, step=100 * MS, time=SECOND)
    made.add("main;spike", 190, step=MS, time=7500 * MS, comm="burst")
    return made.save("uregsample.urs")


def test_slices_show_a_spike_and_lead_to_it():
    make_spike()
    found = rows(report("--slices", "1s"))
    assert len(found) == 10
    assert found[0] == "0.000s 10.0 ms # 100.00% steady".split()
    assert found[6] == ["6.000s", "200.0", "ms", "#" * 20, "95.00%", "spike"]
    assert stats("--time", "6.000s,7.000s")["samples"] == 200
    closer = rows(report("--slices", "500ms", "--time", "6s,7s", "-s", "comm"))
    assert [(row[0], row[-1]) for row in closer] == [("6.000s", "app"),
                                                     ("6.500s", "burst")]


def test_a_wait_is_shared_out_among_its_slices():
    made = MadeProfile(start=SECOND, wall_offset=86399 * SECOND)
    made.add("sleep", weight=2250 * MS, event=OFF_CPU, time=1500 * MS)
    made.save("uregsample.urs")
    assert [row[1:4] for row in rows(report("-f", "slices", env={"TZ": "UTC"}))
            ] == [["1970-01-02T00:00:00", "500.0", "ms"],
                  ["1970-01-02T00:00:01", "1.00", "s"],
                  ["1970-01-02T00:00:02", "750.0", "ms"]]


def test_the_hint_for_too_many_slices_works():
    made = MadeProfile(start=SECOND)
    made.add("late", time=200 * SECOND)
    made.save("uregsample.urs")
    error = run(UREGSAMPLE, "report", "--slices", "1ms", status=1).stderr
    assert "late" in report(*re.search(r"use (--slices \w+)", error)[1].split())
