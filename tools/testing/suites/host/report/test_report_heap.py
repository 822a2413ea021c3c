# SPDX-License-Identifier: GPL-2.0
"""Heap profiles in reports: sizes, bytes, pprof's types, diffs and times."""

import json

from made_heap import MIB, heap_profile
from reports import folded, report, rows, stats
from urstest import UREGSAMPLE, run


def test_the_leak_report_has_sizes():
    heap_profile().save("uregsample.urs")
    text = report("--event", "live-bytes")
    assert "# live-bytes: 30.0 MiB\n" in text
    assert rows(text) == [["100.00%", "30.0", "MiB", "remember", "(app)"],
                          ["main", "(app)"]]
    text = report("--event", "alloc-objects", "--limit", 1, "--depth", 1)
    assert rows(text) == [["99.97%", "10240", "parse", "(app)"], ["..."]]
    assert "# 1 more" in text


def test_folded_counts_are_bytes_and_a_block_is_one_sample():
    heap_profile().save("uregsample.urs")
    assert folded("--event", "alloc-bytes") == {
        "app;main;parse": 5 * MIB, "app;main;remember": 30 * MIB}
    assert stats()["samples"] == 13
    assert stats("--event", "live-bytes")["samples"] == 3
    assert [event["unit"] for event in stats()["events"]] == [
        "bytes", "objects", "bytes", "objects", "bytes"]


def test_a_time_filter_takes_the_blocks_allocated_then():
    heap_profile().save("uregsample.urs")
    assert folded("--event", "live-bytes", "--time", "1500ms,3500ms") == {
        "app;main;remember": 20 * MIB}


def test_pprof_has_the_usual_types():
    heap_profile().save("uregsample.urs")
    report("-o", "heap.pb.gz")
    raw = run("go", "tool", "pprof", "-symbolize=none", "-raw",
              "heap.pb.gz").stdout
    assert ("alloc_space/bytes alloc_objects/count inuse_space/bytes[dflt] "
            "inuse_objects/count peak_space/bytes") in raw


def test_diff_knows_that_a_large_block_is_no_chance():
    heap_profile(leaks=2).save("old.urs")
    heap_profile(leaks=3).save("new.urs")
    diff = UREGSAMPLE, "diff", "--event", "live-bytes", "old.urs", "new.urs"
    assert "+10.0 MiB" in run(*diff).stdout
    assert json.loads(run(*diff, "--format", "json").stdout)["unit"] == "bytes"
    run(*diff, "--fail-above", "10%", status=3)
