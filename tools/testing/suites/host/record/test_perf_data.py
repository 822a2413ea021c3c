# SPDX-License-Identifier: GPL-2.0
"""Reports on what the real perf has recorded."""

import json
import random
import re
from pathlib import Path

import pytest

from live import CALLERS, assert_callers, spinning
from reports import folded, stats
from urstest import DUMP, UREGSAMPLE, program, run

pytestmark = pytest.mark.perf

DWARF = ["--call-graph", "dwarf,16384"]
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
    ["-z"], ["-z", "-m", "16"], ["--buildid-mmap"], ["-s", "-d", "-W", "-I"],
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
