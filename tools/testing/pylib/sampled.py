# SPDX-License-Identifier: GPL-2.0
"""Samples of programs/nested_calls.c, as uregsample-dump prints them."""

import itertools
import json
from pathlib import PurePath

import pytest

from urstest import ARM64, DUMP, program, run

LIBC = "libc.so.6"
CALLERS = ["middle", "outer", "main", LIBC, "_start"]
VARIANT = "nested_calls_signed" if ARM64 else "nested_calls_i386"

each_build = pytest.mark.parametrize("build", ["nested_calls", VARIANT])


def is_32_bit(build):
    return build.endswith("i386")


def dump(*words):
    """The samples of a run that lost none."""
    lines = run(DUMP, "--json", "--no-inline", *words).stdout.splitlines()
    records = [json.loads(line) for line in lines]
    assert not [record for record in records if record["type"] == "lost"]
    return [record for record in records if record["type"] == "sample"]


def sample(build, function, *options):
    return dump("--source", "device", *options, "--", program(build), function)


def symbols(sample):
    return [frame["symbol"] for frame in sample["frames"]]


def outline(sample):
    """The program's functions, and one file name for each run of others.

    A library's inner functions have names only if debug files are installed.
    """
    assert sample["end"] == "root", sample
    # Some vDSOs and PLTs have no CFI, so their callers are guessed.
    leaf = sample["frames"][0]
    if leaf["file"] != "[vdso]" and "@plt" not in (leaf["symbol"] or ""):
        assert not any(each.get("guessed") for each in sample["frames"]), sample
    names = []
    for file, frames in itertools.groupby(sample["frames"],
                                          lambda frame: frame["file"]):
        path = PurePath(file)
        names += ([frame["symbol"] for frame in frames]
                  if path.parent.name == "programs" else [path.name])
    return names
