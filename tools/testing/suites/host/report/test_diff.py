# SPDX-License-Identifier: GPL-2.0
"""uregsample diff, as a table. test_flamegraph.py looks at its graph."""

import re
from pathlib import Path

import pytest

from made_profile import CYCLES, INLINED, JIT, KERNEL, MS, Frame, MadeProfile
from urstest import UREGSAMPLE, program, run


def diff(before, after, *options, **how):
    return run(UREGSAMPLE, "diff", before.save("a.urs"), after.save("b.urs"),
               *options, **how)


def rows(result):
    """(function, change) of each row, in order."""
    return [(match[2], match[1]) for match in re.finditer(
        r"^ *([-+][\d.]+(?: [mu]?s)?(?: ~)?) .*\S  (\S.*)  \(.*\)$",
        result.stdout, re.MULTILINE)]


def pair():
    before, after = MadeProfile(), MadeProfile()
    for name, old, new in [("slower", 100, 400), ("faster", 300, 100),
                           ("gone", 50, 0), ("same", 70, 70),
                           ("noisy", 100, 110)]:
        before.add(["main", name], old)
        after.add(["main", name], new)
    after.add("main;added", 90, comm="helper")
    return before, after


def test_slowest_first_and_noise_marked():
    result = diff(*pair())
    assert result.stdout.startswith(
        "cpu-clock: 620.0 ms before, 770.0 ms after, +150.0 ms (+24.2%)\n")
    assert rows(result) == [
        ("slower", "+300.0 ms"), ("added", "+90.0 ms"),
        ("noisy", "+10.0 ms ~"), ("gone", "-50.0 ms"), ("faster", "-200.0 ms")]
    assert re.search(r" new .* added\b", result.stdout)


@pytest.mark.parametrize("options, names", [
    (["-n", "2"], ["slower", "faster"]),
    (["--min-percent", "10"], ["slower", "added", "faster"]),
    (["--sort", "total", "-n", "3"], ["slower", "main", "faster"]),
    (["--symbol", "faster"], ["faster"]),
    (["--comm", "app", "-n", "3"], ["slower", "gone", "faster"]),
])
def test_options_and_filters(options, names):
    assert [name for name, _ in rows(diff(*pair(), *options))] == names


@pytest.mark.parametrize("event", [{}, {"event": CYCLES}])
def test_rate_of_sampling_makes_no_difference(event):
    before, after = MadeProfile(), MadeProfile()
    before.add("main;work", 10, weight=10 * MS, **event)
    after.add("main;work", 400, weight=MS // 4, **event)
    assert "No function changed." in diff(before, after).stdout


def test_rebuild_makes_no_difference():
    before, after = MadeProfile(), MadeProfile()
    old = {"file": "/old/app-1", "build_id": "aa", "start": 0x1000}
    new = {"file": "/new/app-2", "build_id": "bb", "start": 0x2000}
    for first, second, flags in [
            ("moved", "moved", 0), ("helper", "helper", INLINED),
            ("f.isra.0", "f.constprop.1.cold", 0),
            ("g(int)", "g(int) [clone .part.0]", 0),
            ("a::b::h0123456789abcdef", "a::b::hfedcba9876543210", 0)]:
        before.add([Frame(first, **old)], 100, comm="app-1")
        after.add([Frame(second, flags, **new)], 100, comm="app-2")
    before.add([Frame("", **old | {"file": "/lib/libz.so"})], 100)
    after.add([Frame("", **new | {"file": "/lib/libz.so"})], 100)
    assert "No function changed." in diff(before, after).stdout


def test_different_functions_stay_apart():
    before, after = MadeProfile(), MadeProfile()
    for first, second in [
            (Frame("memcpy"), Frame("memcpy", KERNEL, "[kernel]")),
            (Frame("main.part.Read"), Frame("main.coldStart")),
            (Frame("", build_id="aa", start=16),
             Frame("", build_id="aa", start=32))]:
        before.add([first], 100)
        after.add([second], 100)
    assert [name for name, _ in rows(diff(before, after))] == [
        "[app+0x20]", "main.coldStart", "memcpy",
        "[app+0x10]", "main.part.Read", "memcpy"]


def test_overloads_stay_apart_but_a_new_signature_changes_nothing():
    before, after = MadeProfile(), MadeProfile()
    before.add([Frame("f", start=16, parameters="(int)")], 300)
    after.add([Frame("f", start=16, parameters="(int)")], 100)
    after.add([Frame("f", start=32, parameters="(char)")], 200)
    before.add([Frame("g", parameters="(int)")], 100)
    after.add([Frame("g", parameters="(long)")], 100)
    assert rows(diff(before, after)) == [("f(char)", "+200.0 ms"),
                                         ("f(int)", "-200.0 ms")]


def test_unnamed_jit_code_matches_whatever_its_pid():
    before, after = MadeProfile(), MadeProfile()
    before.add([Frame("", JIT, "[jit]", start=100)], 100)
    after.add([Frame("", JIT, "[jit]", start=200)], 100)
    assert "No function changed." in diff(before, after).stdout


def test_recursion_counts_once_in_a_total():
    before, after = MadeProfile(), MadeProfile()
    before.add("f", 100)
    after.add("f;f.part.0;f", 300)
    assert rows(diff(before, after, "--sort", "total")) == [("f", "+200.0 ms")]


def test_other_events_compare_only_by_share():
    before, after = MadeProfile(), MadeProfile()
    before.add("a", 500, weight=3, event=CYCLES)
    before.add("b", 500, weight=3, event=CYCLES)
    after.add("a", 600)
    after.add("b", 200)
    error = diff(before, after, status=1).stderr
    assert re.search("cycles .* cpu-clock.* --relative", error)
    assert rows(diff(before, after, "--relative")) == [
        ("a", "+200.0 ms"), ("b", "-200.0 ms")]


def test_small_weights_survive_scaling():
    before, after = MadeProfile(), MadeProfile()
    for name in "a", "b":
        before.add(name, 1000, weight=1, event=CYCLES)
        after.add(name, 100, weight=1, event=CYCLES)
    assert "No function changed." in diff(before, after, "--relative").stdout


def test_hostile_names_stay_text():
    before, after = pair()
    after.add([Frame("a\x1b[2J\n%s\udcff", file="/x\x1by")], 100)
    assert "a_[2J_%s\ufffd  (x_y)\n" in diff(before, after).stdout


@pytest.mark.parametrize("arguments, status, message", [
    (["a.urs"], 2, "two profiles"),
    (["a.urs", "a.urs", "c"], 2, "c: diff takes only two"),
    (["a.urs", "a.urs", "--format", "pprof"], 2, "--format: 'pprof'"),
    (["a.urs", "a.urs", "--sort", "x"], 2, "--sort: 'x'"),
    (["a.urs", "out"], 2, "out is the input"),
    (["a.urs", "a.urs", "-o", "b.urs"], 2, "diff writes a table"),
    (["a.urs", "missing"], 1, "missing: No such file"),
    (["a.urs", "a.urs", "--comm", "nobody"], 1, "first profile has no samples"),
])
def test_errors_name_the_cause_and_keep_the_output(arguments, status, message):
    pair()[0].save("a.urs")
    Path("out").write_text("precious")
    assert message in run(UREGSAMPLE, "diff", "-o", "out", *arguments,
                          status=status).stderr
    assert Path("out").read_text() == "precious"


@pytest.mark.perf
def test_recordings_at_two_rates():
    for name, rate, phases in [("a.urs", 499, ["alpha:300", "beta:100"]),
                               ("b.urs", 1999, ["alpha:300", "beta:400"])]:
        run(UREGSAMPLE, "record", "--source", "perf", "-e", "cpu-clock",
            "-F", rate, "-o", name, "--", program("phases"), *phases)
    changes = dict(rows(run(UREGSAMPLE, "diff", "--sort", "total",
                            "--min-percent", "15", "a.urs", "b.urs")))
    assert float(changes["beta"].split()[0]) == pytest.approx(300, abs=100)
    assert "alpha" not in changes
