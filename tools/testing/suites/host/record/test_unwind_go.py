# SPDX-License-Identifier: GPL-2.0
"""Go's own tables, on samples from perf_event_open."""

import re

import pytest

import conda_forge
from go_stacks import BUILDS, ON_ONE_STACK, assert_callers, record_go
from naming import address_of, offset_of, symbolizer
from urstest import BUILD, SOURCE, UREGSAMPLE, program, run

pytestmark = pytest.mark.perf


@pytest.fixture(scope="module", params=[
    *BUILDS, pytest.param("newest", marks=pytest.mark.slow)])
def build(request):
    if request.param == "newest":
        run(conda_forge.install("go=1.26") / "bin/go", "build", "-ldflags=-s",
            "-buildvcs=false", "-o", BUILD / "programs/stacks/go/newest",
            cwd=SOURCE / "tools/testing/programs/stacks/go", timeout=600,
            env={"CGO_ENABLED": "0", "GOCACHE": str(BUILD / "go-cache")})
    return request.param


def test_exact_frames(build, tmp_path):
    stacks = record_go(build, ON_ONE_STACK, tmp_path, "--source", "perf",
                       milliseconds=80)
    for name, expected in ON_ONE_STACK.items():
        # In Go's signal handlers, perf copies only the signal stack.
        assert_callers(expected, {
            stack: count for stack, count in stacks[name].items()
            if "runtime.sigtramp" not in stack})


def test_without_the_goroutines_stack_the_reason_is_true(tmp_path):
    stacks = record_go("plain", ["systemstack"], tmp_path, "--source", "perf",
                       milliseconds=60)["systemstack"]
    assert {stack.split(" runtime.Stack.func1")[0] for stack in stacks
            if "runtime.Stack.func1" in stack} == {
        "[truncated:_continues_on_another_stack] runtime.systemstack"}


def test_unknown_table_version_costs_one_line(tmp_path):
    plain, path = program("stacks/go/plain"), tmp_path / "future"
    run("strip", "-o", path, plain)
    spin = offset_of(path, address_of(plain, "main.spin"))
    known = rb"[\xf0\xf1](\xff\xff\xff\0\0[\1\4]\x08)"
    path.write_bytes(re.sub(known, b"\xf2\\1", path.read_bytes()))
    with symbolizer() as asked:
        assert [asked.function(path, spin + i) for i in (0, 1)] == [None] * 2
        [warning] = asked.warnings()
    assert f"{path}: Go's function table has an unknown version" in warning


def test_inlined_functions_and_lines(build):
    path = program(f"stacks/go/{build}")
    run(UREGSAMPLE, "record", "--source", "perf", "--", path, "inlined", 60)
    script = run(UREGSAMPLE, "report", "--format", "script").stdout
    # A sample in a signal handler is cut at the function that it interrupted.
    call = re.search(r"main\.spin\+.*\n\s+(\w+) (?!\[truncated)", script)[1]
    with symbolizer() as asked:
        names = asked.names(path, offset_of(path, int(call, 16)))
    source = SOURCE / "tools/testing/programs/stacks/go/main.go"
    lines = [line.partition("// ")[2]
             for line in source.read_text().splitlines()]
    assert [name[:3] for name in names] == [
        [f"main.{function}", str(source), lines.index(comment) + 1]
        for function, comment in (("innerInlined", "inner call"),
                                  ("outerInlined", "outer call"),
                                  ("inlines", "real call"))]
