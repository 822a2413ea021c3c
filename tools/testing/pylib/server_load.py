# SPDX-License-Identifier: GPL-2.0
"""Runs programs/server_load, and reads what the module made of it."""

import contextlib
import subprocess

from reports import stats
from urstest import program, spawn


def load(*words):
    return [program("server_load"), *words]


@contextlib.contextmanager
def running(*command):
    """A process that has printed its first line."""
    with spawn(*command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline()
        yield process


def truths(output):
    return {name: int(number) for name, number in
            (line.split() for line in output.splitlines() if " " in line)}


def weight_in(stacks, *names):
    return sum(weight for stack, weight in stacks.items()
               if set(names) <= set(stack.split(";")))


def assert_whole(what, least_samples):
    """Nothing is lost, and 99% of the samples reach their root."""
    found = stats()
    print(f"{what}: {found['complete']} of {found['samples']} are complete")
    assert (found["source"], found["lost"]) == ("device", 0)
    assert found["samples"] >= least_samples
    assert found["complete"] >= 0.99 * found["samples"], found["ends"]
