# SPDX-License-Identifier: GPL-2.0
"""Exact frames through the module, at its default stack size."""

import contextlib
import os
import re
import shutil
from pathlib import Path

import pytest

import conda_forge
from naming import offset_of
from stack_shapes import (LARGE, SMALL, Shape, assert_engines_agree,
                          assert_exact, busy_stacks, cut_reasons,
                          folded_stacks, record)
from urstest import ARM64, SOURCE, UREGSAMPLE, program, run

SHAPES = SMALL | LARGE
DEVICE = ("--source", "device", "-F", "199")
# 16 bytes a frame at least, so over 1 MiB.
OVER_THE_BOUND = {"deeper": Shape("pie", "deep 100000", "")}


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    return record(SHAPES, tmp_path_factory.mktemp("shapes"), *DEVICE)[1]


@pytest.mark.parametrize("name", SHAPES)
def test_exact_frames(stacks, name):
    assert_exact(SHAPES[name].stack, stacks[name])


def test_both_engines_agree(tmp_path):
    names = ("callback", "signals", "big-frame", "altstack-above", "coroutine")
    messages, _ = record({name: SHAPES[name] for name in names}, tmp_path,
                         *DEVICE, "--unwinder", "check")
    assert_engines_agree(messages)


def test_stack_over_the_bound_keeps_its_innermost_part(tmp_path):
    messages, stacks = record(OVER_THE_BOUND, tmp_path, *DEVICE,
                              milliseconds=300)
    busy = [stack.split() for stack in stacks["deeper"]
            if stack.endswith("spin")]
    assert busy
    for label, recursion, *rest in busy:
        assert label == "[truncated:_stack_too_large]"
        assert 30000 < int(recursion.removeprefix("recurse^")) <= 65536
        assert rest == ["work", "spin"]
    assert "--stack-size" in messages


def test_larger_bound_holds_it_whole(tmp_path):
    _, stacks = record(OVER_THE_BOUND, tmp_path, *DEVICE, "--stack-size",
                       "8MiB", milliseconds=400)
    assert_exact("_start * * main deep recurse^100000 work spin",
                 stacks["deeper"])


def test_deep_coroutine_is_not_blamed_on_the_stack_size(tmp_path):
    """The remedy, a thread, is the shape "deep-thread"."""
    shapes = {"deep": Shape("pie", "deep-coroutine 10000", "")}
    messages, stacks = record(shapes, tmp_path, *DEVICE)
    assert cut_reasons(busy_stacks(stacks["deep"])) == {"top of stack unknown"}
    assert "run deeper code in a thread" in messages
    assert "--stack-size" not in messages


@contextlib.contextmanager
def return_probes(path, *offsets):
    """As another tracer sets them."""
    tracing = Path("tracing").resolve()
    tracing.mkdir()
    run("mount", "-t", "tracefs", "tracefs", tracing)
    (tracing / "uprobe_events").write_text("".join(
        f"r:stacks/at_{offset} {path}:{offset}\n" for offset in offsets))
    (tracing / "events/stacks/enable").write_text("1")
    try:
        yield
    finally:
        (tracing / "events/stacks/enable").write_text("0")
        (tracing / "uprobe_events").write_text("")
        run("umount", tracing)


def test_stacks_go_on_above_return_probes(tmp_path):
    path, shapes = program("stacks/pie"), {"plain": SMALL["plain"]}
    for name in "device", "perf":
        (tmp_path / name).mkdir()
    with return_probes(path, offset_of(path, "inner"), offset_of(path, "work")):
        messages, cut = record(shapes, tmp_path / "perf", "--source", "perf")
        _, whole = record(shapes, tmp_path / "device", *DEVICE)
    assert_exact("[truncated:_return_probe] work spin", cut["plain"])
    assert "return probe: record with the module" in messages
    assert_exact(SMALL["plain"].stack, whole["plain"])


@pytest.mark.skipif(ARM64, reason="arm64 cannot tell a fault from a breakpoint")
def test_stacks_go_on_above_return_probes_in_a_page_fault():
    path = program("stacks/page-faults")
    with return_probes(path, offset_of(path, "faults")):
        run(UREGSAMPLE, "record", *DEVICE, "--no-inline", "-o", "out.folded",
            path)
    stacks = [stack for stack in folded_stacks(Path("out.folded").read_text())
              if re.search(r" faults \S*page_fault", stack)]
    assert stacks
    assert all(re.match(r"_start \S+ \S+ main faults ", stack)
               for stack in stacks), stacks


@pytest.mark.slow
@pytest.mark.conda("ocaml=5")
def test_ocaml_stacks_lead_to_their_parents_and_to_c():
    prefix = conda_forge.install("ocaml=5")
    shutil.copy(SOURCE / "tools/testing/programs/unwinding/effects.ml", ".")
    run(prefix / "bin/ocamlopt", "-g", "-o", "effects", "effects.ml", env={
        "OCAMLLIB": f"{prefix}/lib/ocaml", "CONDA_OCAML_CC": "gcc",
        "PATH": f"{os.environ['PATH']}:{prefix}/bin"})
    run(UREGSAMPLE, "record", *DEVICE, "--user-only", "--no-inline", "-o",
        "out.folded", "./effects")
    busy = [stack for stack in folded_stacks(Path("out.folded").read_text())
            if "spin" in stack]
    assert busy
    for stack in busy:
        assert re.fullmatch(r"_start [^?]* main [^?]*outer\S* caml_runstack "
                            r"\S*inner\S* caml_runstack \S*innermost\S* "
                            r"\S*spin\S*", stack)
