# SPDX-License-Identifier: GPL-2.0
"""--at FILE:SYMBOL: exact values and counts, by each calling convention."""

import collections
import json

import pytest

from sampled import CALLERS, LIBC, each_build, is_32_bit, outline, sample
from urstest import UREGSAMPLE, program, run

CALLS = 60


def arguments_of_call(number, build):
    """As arguments() in nested_calls.c passes them."""
    words = 1 << (32 if is_32_bit(build) else 64)
    return [number, words - number, 0x1000 + number, 7 if number % 3 else 9, 0,
            words // 2 - 1 - number]


def record(build, function, *options):
    run(UREGSAMPLE, "record", "--source", "device", *options, "--",
        program(build), function)


def report(*options):
    return run(UREGSAMPLE, "report", *options).stdout


@each_build
@pytest.mark.parametrize("every", [1, 7])
def test_dump_gives_one_call_in_n(build, every):
    samples = sample(build, "arguments", "--at", f"{program(build)}:probed",
                     "-c", every)
    values = [[int(word, 16) for word in each["args"][:6]] for each in samples]
    numbers = [each[0] for each in values]
    assert values == [arguments_of_call(number, build) for number in numbers]
    # Each block of calls has one sample, but the last block is unfinished.
    whole = CALLS // every
    assert [(number - 1) // every for number in numbers] in (
        list(range(whole)), list(range(whole + (CALLS % every > 0))))
    if every > 1:
        assert len({number % every for number in numbers}) > 1
    for each in samples:
        assert each["period"] == every
        assert outline(each) == ["probed", "arguments", *CALLERS]


@each_build
def test_record_counts_values(build):
    record(build, "arguments", "--at", f"{program(build)}:probed")
    stats = json.loads(report("--format", "stats"))
    assert (stats["samples"], stats["complete"]) == (CALLS, CALLS)
    assert [(int(value["value"], 16), value["calls"])
            for value in stats["arguments"][3]["values"]] == [(7, 40), (9, 20)]
    [line] = report("--format", "folded").splitlines()
    assert line.endswith(f";main;outer;middle;arguments;probed {CALLS}")


@each_build
def test_malloc_is_that_of_the_programs_own_library(build):
    samples = sample(build, "allocations", "--at", "libc.so.6:malloc")
    sizes = collections.Counter(
        int(each["args"][0], 16) for each in samples
        if outline(each) == [LIBC, "allocate", "allocations", *CALLERS])
    assert sizes == {12345: 50, 54321: 20}


def test_report_shows_who_allocates_which_sizes():
    record("nested_calls", "allocations", "--at", "libc.so.6:malloc")
    section = report().split("# Argument 1 from allocate\n")[1]
    assert [line.split()[1:3] for line in section.splitlines()[:2]] == [
        ["50", "12345"], ["20", "54321"]]


def test_every_function_and_event_is_recorded():
    names = [f"{program('nested_calls')}:{name}"
             for name in ("probed", "arguments")]
    record("nested_calls", "arguments", "--at", names[0], "--at", names[1],
           "-e", "faults/period=1/u", "--no-inline")
    *calls, faults = json.loads(report("--format", "stats"))["events"]
    assert [(event["name"], event["weight"]) for event in calls] == [
        (names[0], CALLS), (names[1], 1)]
    assert faults["name"] == "page-faults" and faults["weight"] > 20
