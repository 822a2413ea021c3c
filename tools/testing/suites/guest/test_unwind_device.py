# SPDX-License-Identifier: GPL-2.0
"""Exact frames through the module, at its default stack size."""

import pytest

from stack_shapes import (LARGE, SMALL, Shape, assert_engines_agree,
                          assert_exact, record)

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
