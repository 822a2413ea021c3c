# SPDX-License-Identifier: GPL-2.0
"""What the text formats of `uregsample report` say."""

import json
import re

import pytest

from made_profile import (CALLS, CYCLES, EXEC, EXIT, GUESSED, GUEST, INLINED,
                          JIT, KERNEL, KERNEL_CHAIN_CUT, LOST, MS, OFF_CPU,
                          RUNNABLE, STACK_CUT, Frame, MadeProfile)
from reports import (FORMATS, HOSTILE_SHOWN, JSON_FORMATS, SHOP_FOLDED,
                     TEXT_FORMATS, folded, make_hostile, make_shop, make_wall,
                     report, rows, stats)
from urstest import UREGSAMPLE, run


def test_folded_marks_each_kind_of_frame():
    make_shop()
    assert list(folded().items()) == list(SHOP_FOLDED.items())
    assert "db;main;query;query;[libc.so.6+0x27a40]" in folded("--offsets")


def test_no_inline_applies_to_a_stored_profile():
    make_shop()
    assert folded("--no-inline")["shop;main;parse"] == 60
    assert "shop.c" not in report("--no-inline", "-f", "lines")


def test_stats():
    make_shop()
    found = stats()
    wanted = {"samples": 100, "lost": 3, "complete": 90, "ring_bytes": 0,
              "guessed": 5, "processes": 2, "stacks": 6, "max_depth": 4,
              "command": "shop --serve", "start_ns": 1_700_000_100 * 10**9,
              "ends": {"root": 90, "no-unwind-info": 10}}
    assert {key: found[key] for key in wanted} == wanted
    assert found["lost_by_cause"]["ring-full"] == 3
    assert found["events"][0]["weight"] == 100 * MS


def test_completeness_goes_by_weight():
    made = MadeProfile()
    made.add("main;work", 90)
    made.add([Frame("main", GUESSED), "work"], 8)
    made.add([Frame("do_exit", KERNEL)], end=EXIT)
    made.add([Frame("do_execve", KERNEL)], end=EXEC)
    made.add("deep", weight=900 * MS, event=OFF_CPU, end=STACK_CUT)
    made.save("uregsample.urs")
    found = stats()
    assert (found["samples"], found["complete"]) == (101, 100)
    shares = found["percent_by_weight"]
    assert [shares[key] for key in ("complete", "proved", "guessed")
            ] == pytest.approx([10, 9.2, 0.8])
    assert max(shares["ends"].values()) == pytest.approx(90)
    assert "10.00% complete by weight (0.80% guessed)" in report()
    assert {"app;do_exit_[k]", "app;do_execve_[k]"} < set(folded())


def test_top_counts_a_recursive_function_once():
    make_shop()
    table = rows(report())
    assert table[0] == "50.00% 70.00% 50.0 ms 70.0 ms shop parse".split()
    shares = {" ".join(row[7:]): row[:2] for row in table}
    assert shares["query"] == ["0.00%", "15.00%"]
    assert shares["[libc.so.6+0x27a40]"] == ["15.00%", "15.00%"]
    assert shares["run [guessed]"] == ["0.00%", "5.00%"]


def test_tables_say_what_they_leave_out():
    make_shop()
    for limit in ["-n", "2"], ["--min-percent", "50%"]:
        text = report(*limit)
        assert len(rows(text)) == 2
        hint = re.search("# 8 more: (.*) shows all", text)[1]
        assert len(rows(report(*limit, *hint.split()))) == 10


def test_tree():
    make_shop()
    text = report("-f", "tree", "--min-percent", "12")
    assert [(line[:7].strip(), line[29:]) for line in text.splitlines()
            if re.match(r" *\d", line)] == [
        ("80.00%", "shop"), ("70.00%", " main"), ("60.00%", "  parse"),
        ("20.00%", "   next_token [inlined]"),
        ("20.00%", "db"), ("20.00%", " main"), ("15.00%", "  query"),
        ("15.00%", "   query"), ("15.00%", "    [libc.so.6+0x27a40]")]
    hint = re.search("3 branches under 12% left out: (.*) shows all", text)[1]
    assert "left out" not in report("-f", "tree", *hint.split())
    assert len(rows(report("-f", "tree", "--depth", "1"))) == 2


@pytest.mark.parametrize("options", [
    ["--callers", "parse"], ["-f", "callers", "parse"], ["--callers", "p*e"],
    ["-f", "callers"]])
def test_callers(options):
    make_shop()
    direct, chains = report(*options).split("callers indented (--depth 8)")
    assert [(row[1], row[-1]) for row in rows(direct)] == [
        ("60.00%", "main"), ("10.00%", "info]")]
    assert [(row[0], row[-1]) for row in rows(chains)] == [
        ("70.00%", "parse"), ("60.00%", "main"), ("10.00%", "info]")]


def test_callers_of_a_function_that_is_not_there():
    make_shop()
    result = run(UREGSAMPLE, "report", "--callers", "nosuch", status=1)
    assert '"nosuch"' in result.stderr
    assert "Callers of next_token" in report("--callers", "*token*")


def test_lines():
    make_shop()
    shares = {row[7]: row[:2] for row in rows(report("-f", "lines"))}
    assert shares["shop.c:20"] == ["50.00%", "50.00%"]
    assert shares["shop.c:25"] == ["0.00%", "20.00%"]
    assert shares["shop.c:7"] == ["20.00%", "20.00%"]


def test_script():
    make_shop()
    samples = report("-f", "script").split("\n\n")
    assert len(samples) == 101
    assert run(UREGSAMPLE, "script", "-c", "db").stdout.split("\n\n") == (
        samples[80:])
    assert samples[40].splitlines() == [
        "shop 100/100 [000] 101.000000: 1000000 cpu-clock:",
        "\t            1000 next_token+0x0 (inlined)",
        "\t            1000 parse+0x0 (/opt/shop)",
        "\t            1000 main+0x0 (/opt/shop)"]
    assert "vfs_read+0x0 ([kernel.kallsyms])" in samples[60]
    assert samples[70].endswith("[truncated: no unwind info] ([unknown])")
    assert "27a40 [unknown] (/lib/libc.so.6)" in samples[80]


def test_samples_at_a_lowered_rate_count_for_more():
    made = MadeProfile()
    made.add("early", 10)
    made.add("late", 10, weight=4 * MS, count=4)
    made.save("uregsample.urs")
    assert folded() == {"app;early": 10, "app;late": 40}
    assert stats()["samples"] == 20


def test_samples_weigh_their_period():
    made = MadeProfile()
    made.add("main;burst", 19, weight=5000, event=CYCLES)
    made.add("main;slow", 100, weight=50, event=CYCLES)
    made.save("uregsample.urs")
    assert folded() == {"app;main;burst": 95_000, "app;main;slow": 5000}
    for name in "top", "lines":
        assert [(row[0], row[2], row[-1]) for row in rows(report("-f", name))
                ][:2] == [("95.00%", "95000", "burst"),
                          ("5.00%", "5000", "slow")]
    assert ["95.00%", "95.00%", "95000", "burst"] in rows(report("-f", "tree"))
    assert rows(report("--callers", "slow"))[0][0] == "5.00%"


def test_a_clock_with_changing_periods_is_weighed_too():
    made = MadeProfile()
    made.add("a", 10, weight=3 * MS)
    made.add("b", 10, weight=MS)
    made.save("uregsample.urs")
    assert folded() == {"app;a": 15, "app;b": 5}


def test_samples_without_periods_are_counted():
    made = MadeProfile()
    made.add("a", 3, weight=0)
    made.add("b", 1, weight=0)
    made.save("uregsample.urs")
    assert rows(report())[0] == "75.00% 75.00% 3 3 app a".split()


def test_tables_mark_inlined_functions():
    made = MadeProfile()
    made.add(["main", Frame("always", INLINED)], 4)
    made.add(["main", Frame("both", INLINED)], 2)
    made.add(["main", "both"], 1)
    made.save("uregsample.urs")
    assert [" ".join(row[7:]) for row in rows(report())] == [
        "always [inlined]", "both [partly inlined]", "main"]


def test_the_run_queue_is_not_blocked_time():
    made = MadeProfile()
    made.add("main;lock", 10)
    made.add("main;lock", weight=200 * MS, event=OFF_CPU)
    made.add("main;lock", weight=50 * MS, event=OFF_CPU, flags=RUNNABLE)
    made.save("uregsample.urs")
    for options, total in ([], "260.0"), (["-e", "off-cpu"], "250.0"):
        text = report(*options)
        assert re.search("blocked +runnable", text)
        assert rows(text)[0][4:10:2] == [total, "200.0", "50.0"]
    assert "lock [off-cpu 200.0 ms] [runnable 50.0 ms]" in report("-f", "tree")


def test_a_guest_and_a_cut_kernel_chain_get_a_frame():
    made = MadeProfile()
    stack = ["main", "ioctl", Frame("kvm", KERNEL), Frame("enter", KERNEL)]
    made.add(stack, 1)
    made.add(stack, 2, flags=GUEST)
    made.add(stack, 3, flags=KERNEL_CHAIN_CUT)
    made.save("uregsample.urs")
    cut = "[truncated: kernel call chain]"
    assert folded() == {"app;main;ioctl;kvm_[k];enter_[k]": 1,
                        "app;main;ioctl;kvm_[k];enter_[k];[guest]": 2,
                        f"app;main;ioctl;{cut};kvm_[k];enter_[k]": 3}
    assert [(row[0], row[-1]) for row in rows(report())[:2]] == [
        ("66.67%", "enter"), ("33.33%", "[guest]")]
    assert stats()["max_depth"] == 4


def test_lost_samples_keep_their_weight_and_are_no_samples():
    made = MadeProfile()
    made.add("work", 30, pid=0)
    made.add("[lost]", weight=10 * MS, count=0, flags=LOST, comm="[lost]",
             pid=0)
    made.save("uregsample.urs")
    assert folded() == {"app;work": 30, "[lost];[lost]": 10}
    assert [row[-1] for row in rows(report("-s", "pid"))] == ["0:app", "[lost]"]
    assert stats()["events"][0]["samples"] == 30


def test_an_event_whose_samples_were_all_lost_is_shown():
    made = MadeProfile()
    made.add("work", 30)
    made.add("[lost]", weight=700, count=0, flags=LOST, comm="[lost]", pid=0,
             event=CALLS)
    made.save("uregsample.urs")
    assert folded()["malloc;[lost];[lost]"] == 700
    for name in FORMATS:
        report("-f", name, "-o", "out")


def test_unnamed_jit_code_is_named_after_its_process():
    made = MadeProfile()
    made.add([Frame("", JIT, "[jit]", start=1234)])
    made.save("uregsample.urs")
    assert "  [jit pid 1234]\n" in report()


def test_overloads_show_their_parameters():
    made = MadeProfile()
    made.add(["a", Frame("put", start=1, parameters="(int)")], 4)
    made.add(["b", Frame("put", start=2, parameters="(char, int)")], 2)
    made.add([Frame("get", start=3, parameters="(int)")], 1)
    made.save("uregsample.urs")
    assert folded() == {"app;a;put(int)": 4, "app;b;put(char, int)": 2,
                        "app;get": 1}
    assert [stats("-S", name)["samples"] for name in
            ("put", "*ut", "put(char, int)", "get(int)")] == [6, 6, 2, 1]
    assert report("--callers", "*ut").count("Callers of put(") == 2


def test_waits_are_microseconds_and_told_apart():
    make_wall()
    assert folded() == {"app;main;lock": 10_000, "app;main;work": 20_000,
                        "app;main;lock;[off-cpu]": 250_000}
    assert folded("-e", "off-cpu") == {"app;main;lock": 250_000}
    assert folded("-e", "cpu-clock") == {"app;main;lock": 10,
                                         "app;main;work": 20}
    assert rows(report())[0][2:8] == "260.0 ms 260.0 ms 250.0 ms".split()


def test_events_of_different_units_are_not_summed():
    made = MadeProfile()
    made.add("a", 2)
    made.add("b", 3, weight=12345, event=CYCLES)
    made.save("uregsample.urs")
    result = run(UREGSAMPLE, "report", "-f", "folded")
    assert result.stdout == "cpu-clock;app;a 2\ncycles;app;b 37035\n"
    assert not result.stderr
    assert folded("-e", "cycles") == {"app;b": 3 * 12345}
    assert [row[0] for row in rows(report())] == ["100.00%", "100.00%"]


def test_calls_show_callers_and_frequent_arguments():
    made = MadeProfile()
    for caller, size, samples in ("a", 16, 5), ("a", 0, 1), ("b", 4096, 4):
        made.add(["main", caller, "malloc", Frame("check", INLINED)], samples,
                 weight=10, event=CALLS, arguments=(size, 2**64 - 1))
    made.save("uregsample.urs")
    parts = {part.split("\n")[0]: rows(part) for part in report().split("\n\n")}
    assert [(row[3], row[-1]) for row in parts["# Callers of malloc (app)"]
            ] == [("60", "a"), ("40", "b")]
    assert parts["# Argument 1: 3 distinct"] == [
        ["50.00%", "50", "16", "0x10"], ["40.00%", "40", "4096", "0x1000"],
        ["10.00%", "10", "0", "0x0"]]
    assert parts["# Argument 2: 1 distinct"][0][2] == "-1"
    assert parts["# Argument 1 from b"] == [["40.00%", "40", "4096", "0x1000"]]
    assert stats()["arguments"][0]["values"][0] == {"value": "0x10",
                                                    "calls": 50}


def test_every_probed_function_is_shown():
    made = MadeProfile()
    made.add("main;malloc", event=CALLS, arguments=(16,))
    made.add("main;free", event=("free", 3), arguments=(32,))
    made.save("uregsample.urs")
    assert re.findall(r"Callers of (\w+)", report()) == ["malloc", "free"]
    assert [event["arguments"][0]["values"][0]["value"]
            for event in stats()["events"]] == ["0x10", "0x20"]


@pytest.mark.parametrize("name", TEXT_FORMATS + JSON_FORMATS)
def test_names_stay_text(name):
    make_hostile()
    text = report("-f", name, text=False).decode()
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]|\nf", text)
    if name in JSON_FORMATS:
        assert "</script>\ufffd" in str(json.loads(text))
    elif name == "folded":
        shown = HOSTILE_SHOWN.replace(";", ":")
        assert text == f"_{shown[1:]};main;{shown} 3\n"
    else:
        assert HOSTILE_SHOWN in text
        assert not text.startswith(" ")


def test_deep_stacks_need_no_deep_recursion():
    depth = 50_000
    made = MadeProfile()
    made.add(["main", *["down"] * depth], 2)
    made.save("uregsample.urs")
    for name in FORMATS:
        output = run("prlimit", "--stack=262144", UREGSAMPLE, "report", "-f",
                     name, "-S", "down", text=False).stdout
        assert 0 < len(output) < 200 * depth
    assert folded() == {"app;main" + ";down" * depth: 2}


@pytest.mark.parametrize("event", [CYCLES, OFF_CPU, CALLS])
def test_every_format_takes_no_samples_and_no_frames(event):
    made = MadeProfile()
    made.add([], event=event)
    made.save("uregsample.urs")
    assert list(folded()) == ["app"]
    for name in FORMATS:
        report("-f", name, text=False)
        result = run(UREGSAMPLE, "report", "-f", name, "-p", "1", text=False)
        assert b"no samples pass the filters" in result.stderr
