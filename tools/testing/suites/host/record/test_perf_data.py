# SPDX-License-Identifier: GPL-2.0
"""Reports on what the real perf has recorded."""

import json
import os
import random
import re
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from live import CALLERS, assert_callers, spinning
from made_perf_data import MadePerfData, address, words
from reports import folded, stats
from urstest import DUMP, UREGSAMPLE, program, run, spawn

pytestmark = pytest.mark.perf

# At this size perf's ring holds a whole run, however long perf waits for a CPU.
DWARF = ["--call-graph", "dwarf,4096"]
FORKS = [program("lifetime"), "fork"]


def perf_record(*options, event="cpu-clock:u", **how):
    """New kernels let only root ask for the kernel's part of a chain."""
    return run("perf", "record", "--no-buildid-cache", "--no-bpf-event",
               "--user-callchains", "-F", 999, "-o", "perf.data", "-e", event,
               *options, **how)


def perf_count(path="perf.data"):
    return len(run("perf", "script", "-i", path, "-G", "-F", "tid")
               .stdout.split())


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "perf.data"
    perf_record(*DWARF, "-o", path, *FORKS)
    return path


@pytest.mark.threads
def test_every_sample_is_read_and_unwound(plain):
    found = stats("-i", plain)
    assert found["source"] == "perf.data"
    assert found["samples"] == perf_count(plain)
    assert_callers(CALLERS["fork"], "-i", plain)
    assert (folded("-i", plain, "--threads", 1) ==
            folded("-i", plain, "--threads", 4) ==
            folded("-i", "-", input=plain.read_bytes().decode("latin-1"),
                   encoding="latin-1"))


def test_what_perf_left_out_is_not_made_up(plain):
    assert "--sample-cpu" in run(UREGSAMPLE, "report", "-i", plain, "--cpu", 0,
                                 status=1).stderr
    assert "[000]" not in run(UREGSAMPLE, "report", "-i", plain, "--format",
                              "script").stdout
    assert json.loads(run(DUMP, "--json", "-n", 1, plain).stdout
                      .splitlines()[-1])["cpu"] is None


def test_event_is_chosen_without_its_modifiers(plain):
    assert stats("-i", plain, "-e", "cpu-clock")["samples"] == perf_count(plain)


@pytest.mark.parametrize("options", [
    ["-z"], ["-z", "-m", "16", "--call-graph", "dwarf,16384"],
    ["--buildid-mmap"], ["-s", "-d", "-W", "-I"],
    ["-k", "monotonic", "--sample-cpu", "--sample-identifier"]])
def test_ways_of_recording(options):
    perf_record(*DWARF, *options, *FORKS)
    assert stats("-i", "perf.data")["samples"] == perf_count()
    assert_callers(CALLERS["fork"], "-i", "perf.data")


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_recording_in_a_pipe(options):
    data = perf_record(*DWARF, *options, "-o", "-", *FORKS, text=False).stdout
    Path("piped").write_bytes(data)
    assert_callers(CALLERS["fork"], "-i", "piped")
    piped = run(UREGSAMPLE, "report", "-i", "-", "--format", "stats",
                input=data, text=False)
    assert json.loads(piped.stdout)["samples"] == perf_count("piped")
    assert piped.stderr == b""


@pytest.mark.parametrize("events", ["cpu-clock:u,page-faults/period=5/u",
                                    "{cpu-clock,page-faults}:u"])
def test_several_events_stay_apart(events):
    perf_record(*DWARF, *FORKS, event=events)
    names = run("perf", "script", "-G", "-F", "event").stdout.split()
    found = stats("-i", "perf.data")["events"]
    assert len(found) == 2
    for event in found:
        assert event["samples"] == names.count(event["name"] + ":") > 0


def test_frame_pointer_chains_are_marked_as_guesses():
    perf_record("-g", program("lifetime_fp"), "spin", "busy", "50")
    stacks = folded("-i", "perf.data")
    assert any(re.match(r"busy;\[truncated: frame pointers only\];"
                        r".*main_\[g\];first_image_\[g\];spin$", stack)
               for stack in stacks), stacks


def test_recording_without_stacks_has_its_leaves():
    perf_record(*spinning())
    assert any(stack.endswith("];spin") for stack in folded("-i", "perf.data"))


@pytest.mark.parametrize("finished", [True, False])
def test_cut_file_gives_what_it_holds(plain, finished):
    data = bytearray(plain.read_bytes()[:plain.stat().st_size // 2])
    if not finished:
        data[48:56] = bytes(8)  # the data's size, which perf writes last
    Path("cut").write_bytes(data)
    result = run(UREGSAMPLE, "report", "-i", "cut", "--format", "stats")
    assert re.fullmatch(r".*warning: cut: cut short .*\n", result.stderr)
    whole = stats("-i", plain)["samples"]
    assert whole * 0.4 < json.loads(result.stdout)["samples"] < whole * 0.6


def test_damaged_file_never_crashes(plain):
    chance = random.Random(5)
    for _ in range(10):
        data = bytearray(plain.read_bytes()[:200_000])
        for _ in range(8):
            data[chance.randrange(8, 4000)] = chance.randrange(256)
        Path("damaged").write_bytes(data)
        result = run(UREGSAMPLE, "report", "-i", "damaged", status=None)
        assert result.returncode in (0, 1) and "damaged: " in result.stderr


@pytest.mark.parametrize("content, message", [
    (b"", "is empty"), (b"plain text, and long enough", "neither a raw"),
    (b"PERFILE2", "cut short"), (b"2ELIFREP" + bytes(200), "big-endian")])
def test_other_files_get_an_error_that_names_them(content, message):
    Path("odd").write_bytes(content)
    assert re.search(f"odd: .*{message}", run(DUMP, "odd", status=1).stderr)


def test_clock_without_periods_has_its_time():
    perf_record("--no-period", program("phases"), "alpha:100")
    event = stats("-i", "perf.data")["events"][0]
    assert event["weight"] == perf_count() * (10 ** 9 // 999)


def test_hint_for_other_events_without_periods():
    for options, warns in (["--no-period"], True), ([], False):
        perf_record(*options, program("shares"), 10, event="page-faults:u")
        errors = run(UREGSAMPLE, "report", "-i", "perf.data").stderr
        assert ("record without --no-period" in errors) == warns


def test_dwarf_is_the_remedy_for_frame_pointer_chains():
    for options, warns in (["-g"], True), (DWARF, False):
        perf_record(*options, *spinning())
        assert any("frame pointers only" in stack
                   for stack in folded("-i", "perf.data")) == warns


def test_hint_for_mappings_that_perf_gave_up_on():
    code = ("import mmap, sys; print(len(maps := [mmap.mmap(-1, 1, prot=7) "
            "for _ in range(20000)]), flush=True); sys.stdin.read()")
    with spawn(sys.executable, "-c", code, stdin=PIPE, stdout=PIPE) as target:
        target.stdout.readline()
        for timeout, warns in (1, True), (100_000, False):
            perf_record("--proc-map-timeout", timeout, "-p", target.pid, "true")
            errors = run(UREGSAMPLE, "report", "-i", "perf.data",
                         status=None).stderr
            assert ("longer --proc-map-timeout" in errors) == warns


def test_hint_for_a_large_file_in_a_pipe():
    made = MadePerfData().event().start()
    made.sample(address("burn"), 1)
    data = bytearray(Path(made.save()).read_bytes())
    data[48:56] = words(1 << 30)  # the data's size
    Path("large").write_bytes(data)
    for path, warns in ("-", True), ("large", False):
        result = run(UREGSAMPLE, "report", "-i", path, input=bytes(data),
                     text=False)
        assert (b"give the file by name" in result.stderr) == warns


@pytest.mark.skipif(os.geteuid(), reason="only root sees the kernel's names")
@pytest.mark.parametrize("option", ["--overwrite", "--tail-synthesize"])
def test_kernel_has_names_when_perf_describes_it_last(option):
    perf_record(option, "dd", "if=/dev/zero", "of=/dev/null", "bs=64",
                "count=200000", event="cpu-clock:k")
    theirs = set(run("perf", "script", "-F", "ip,sym").stdout.split()[1::2])
    ours = {stack.rpartition(";")[2].removesuffix("_[k]")
            for stack in folded("-i", "perf.data")}
    assert len(ours & theirs) > len(theirs) / 2


@pytest.mark.parametrize("options", [
    ["--overwrite"], ["--overwrite", "-o", "-"], ["--threads"],
    ["--threads", "-z"]])
def test_records_in_another_order(options):
    output = perf_record(*DWARF, "-m", 256, *options, *FORKS, text=False).stdout
    if output:
        Path("perf.data").write_bytes(output)
    assert_callers(CALLERS["fork"], "-i", "perf.data")


def test_header_of_a_folder_is_not_enough():
    perf_record("--threads", "true")
    Path("perf.data/data").rename("data")
    assert "only the header of a folder" in run(UREGSAMPLE, "report", "-i",
                                                "data", status=1).stderr


def test_cgroups_are_those_of_the_recording():
    perf_record("--all-cgroups", *spinning())
    cgroup = run("perf", "report", "--stdio", "-q", "--fields",
                 "cgroup").stdout.split()[0]
    assert cgroup.startswith("/")
    found = stats("-i", "perf.data", "--cgroup", cgroup)
    assert found["samples"] == perf_count()


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_totals_of_perf_stat_are_named(output):
    data = run("perf", "stat", "-e", "cpu-clock:u", "record", "-o", output,
               "true", text=False).stdout
    assert b"'perf stat record'" in run(UREGSAMPLE, "report", "-i", output,
                                        input=data, text=False, status=1).stderr
