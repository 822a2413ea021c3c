# SPDX-License-Identifier: GPL-2.0
"""Exact frames by both engines, on samples from perf_event_open."""

import json
import struct

import pytest

import workloads
from stack_shapes import (LARGE, SMALL, assert_engines_agree, assert_exact,
                          record)
from urstest import UREGSAMPLE, program, run

pytestmark = pytest.mark.perf

PERF = ("--source", "perf")
# libunwind reads only .eh_frame, and is never allowed to guess.
WITH_EH_FRAME = ("plain", "static", "segments", "split", "noreturn",
                 "callback", "signals", "fault", "coroutine")


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    return record(SMALL, tmp_path_factory.mktemp("fast"), *PERF,
                  milliseconds=40)[1]


@pytest.fixture(scope="module")
def libunwind_stacks(tmp_path_factory):
    shapes = {name: SMALL[name] for name in (*WITH_EH_FRAME, "no-cfi")}
    return record(shapes, tmp_path_factory.mktemp("libunwind"), *PERF,
                  "--unwinder=libunwind", milliseconds=40)[1]


@pytest.mark.parametrize("name", SMALL)
def test_exact_frames(stacks, name):
    assert_exact(SMALL[name].stack, stacks[name])


@pytest.mark.parametrize("name", WITH_EH_FRAME)
def test_exact_frames_by_libunwind(libunwind_stacks, name):
    assert_exact(SMALL[name].stack, libunwind_stacks[name])


def test_libunwind_does_not_guess(libunwind_stacks):
    assert_exact("[truncated:_no_unwind_info] without_cfi work spin",
                 libunwind_stacks["no-cfi"])


def test_stack_that_perf_cuts_says_so(tmp_path):
    _, stacks = record({"deep": LARGE["deep"]}, tmp_path, *PERF,
                       milliseconds=40)
    roots = {stack.split()[0] for stack in stacks["deep"]
             if stack.endswith("spin")}
    assert roots == {"[truncated:_stack_too_large]"}


@pytest.mark.parametrize("name", ["g++", "python3", "sqlite3"])
def test_real_programs_reach_the_root_by_both_engines(name):
    done = run(UREGSAMPLE, "record", *PERF, "--user-only", "-F", "4000",
               "--unwinder=check", "--", *workloads.command(name, small=True))
    stats = json.loads(run(UREGSAMPLE, "report", "--format", "stats").stdout)
    assert stats["complete"] >= 0.99 * stats["samples"], done.stderr
    assert_engines_agree(done.stderr)


def section_of(data, name):
    """The offset and size of a section of a 64-bit ELF file."""
    table, = struct.unpack_from("<Q", data, 0x28)
    count, names = struct.unpack_from("<HH", data, 0x3c)
    headers = [struct.unpack_from("<I20xQQ", data, table + 64 * index)
               for index in range(count)]
    return next((offset, size) for at, offset, size in headers
                if data.startswith(name + b"\0", headers[names][1] + at))


@pytest.mark.parametrize("engine", ["fast", "libunwind"])
@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr"])
def test_damaged_cfi_costs_one_warning(tmp_path, section, engine):
    data = bytearray(program("stacks/pie").read_bytes())
    offset, size = section_of(data, section.encode())
    data[offset:offset + size] = b"\x7f" * size
    damaged = tmp_path / "damaged"
    damaged.write_bytes(data)
    damaged.chmod(0o755)

    done = run(UREGSAMPLE, "record", *PERF, "--user-only", "--unwinder",
               engine, "-o", "out.folded", "--", "sh", "-c",
               f"{damaged} plain 40; {damaged} plain 40; "
               f"{program('stacks/no-pie')} plain 40")
    assert done.stderr.count(f"{damaged}: {section} is damaged") == 1
    busy = [line.rsplit(" ", 1)[0]
            for line in (tmp_path / "out.folded").read_text().splitlines()
            if ";spin " in line]
    whole = ";main;outer;inner;work;spin"
    expected = {
        (".eh_frame", "fast"): ";main_[g];outer_[g];inner_[g];work_[g];spin",
        (".eh_frame", "libunwind"): "[truncated: damaged unwind info];spin",
    }.get((section, engine), whole)
    assert {stack.split(";")[0] for stack in busy} == {"damaged", "no-pie"}
    for stack in busy:
        assert stack.endswith(whole if "no-pie" in stack else expected)
