# SPDX-License-Identifier: GPL-2.0
"""Go's own tables, on samples from perf_event_open."""

import re

import pytest

from go_stacks import BUILDS, ON_ONE_STACK, assert_callers, record_go
from urstest import UREGSAMPLE, program, run

pytestmark = pytest.mark.perf

each_build = pytest.mark.parametrize("build", BUILDS)


@each_build
def test_exact_frames(build, tmp_path):
    stacks = record_go(build, ON_ONE_STACK, tmp_path, "--source", "perf",
                       milliseconds=80)
    for name, expected in ON_ONE_STACK.items():
        assert_callers(expected, stacks[name])


def test_without_the_goroutines_stack_the_reason_is_true(tmp_path):
    stacks = record_go("plain", ["systemstack"], tmp_path, "--source", "perf",
                       milliseconds=60)["systemstack"]
    assert {stack.split(" runtime.Stack.func1")[0] for stack in stacks
            if "runtime.Stack.func1" in stack} == {
        "[truncated:_continues_on_another_stack] runtime.systemstack"}


def test_unknown_table_version_costs_one_line(tmp_path):
    """Go checks the number as it starts, so perf records the true file."""
    path = tmp_path / "future"
    data = program("stacks/go/stripped").read_bytes()
    path.write_bytes(data)
    path.chmod(0o755)
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u",
        "--call-graph", "dwarf", "--", path, "plain", 60)
    header = re.search(rb"[\xf0\xf1]\xff\xff\xff\0\0[\1\4]\x08", data)
    with path.open("r+b") as file:
        file.seek(header.start())
        file.write(b"\xf2")
    done = run(UREGSAMPLE, "report", "-i", "perf.data")
    assert done.stderr.count(
        f"{path}: Go's function table has an unknown version") == 1
