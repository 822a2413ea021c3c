# SPDX-License-Identifier: GPL-2.0
"""Go's stacks through the module, across the runtime's changes of stack."""

import re

import pytest

from go_stacks import (ACROSS_STACKS, BUILDS, IN_A_LIBRARY, ON_ONE_STACK,
                       WITH_CGO, assert_callers, record_go)
from urstest import ARM64, program

QUICK = {"stripped": ACROSS_STACKS, "cgo-pie": WITH_CGO}


def check(build, shapes, folder):
    how = folder, "--source", "device", "-F", 499, "-e", "cpu-clock"
    stacks = record_go(build, shapes.keys() - {"signal"}, *how,
                       milliseconds=400)
    # Nearly all of its time is the kernel's, which is not sampled here.
    if "signal" in shapes:
        stacks |= record_go(build, ["signal"], *how, milliseconds=3000)
    for name, expected in shapes.items():
        assert_callers(expected, stacks[name])
    counts = [(stack, count) for name in shapes
              for stack, count in stacks[name].items()]
    cut = [each for each in counts if each[0].startswith("[truncated")]
    assert sum(count for _, count in cut) <= 2 + sum(
        count for _, count in counts) / 200, cut


@pytest.mark.parametrize("build", QUICK)
def test_stacks_go_on_to_the_goroutine(build, tmp_path):
    check(build, QUICK[build], tmp_path)


def test_stacks_go_on_to_the_program_that_loaded_the_library(tmp_path):
    shapes = dict(IN_A_LIBRARY)
    # There a thread that is older than the library has lost its goroutine.
    if ARM64:
        del shapes["cgo"]
    check("loader", shapes, tmp_path)


def test_assembly_that_grows_its_frame_to_call_c(tmp_path):
    entry = f"{program('stacks/go/cgo-pie')}:x_cgo_sigaction"
    stacks = record_go("cgo-pie", ["plain"], tmp_path, "--at", entry,
                       milliseconds=1)
    seen = [stack for each in stacks.values() for stack in each]
    assert seen and all(re.fullmatch(
        r"runtime\.[^?[]* runtime\.sigaction(?: runtime\.sigaction\.func1)? "
        r"runtime\.callCgoSigaction x_cgo_sigaction", stack)
        for stack in seen), seen


@pytest.mark.slow
@pytest.mark.parametrize("build", BUILDS)
def test_every_shape_in_every_build(build, tmp_path):
    check(build, ON_ONE_STACK | ACROSS_STACKS |
          (WITH_CGO if "cgo" in build else {}), tmp_path)
