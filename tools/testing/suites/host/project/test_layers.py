# SPDX-License-Identifier: GPL-2.0
"""Includes go one way: down the tables of folders in the docs, in no circle."""

import graphlib
import os
import re

import pytest

from urstest import SOURCE

TREES = ["module", "user"]


def includes(tree):
    """(file, header) for each include of one of the tree's own headers."""
    top = SOURCE / tree
    for path in sorted(top.rglob("*.[ch]")):
        for name in re.findall(r'(?m)^#include "(.*)"', path.read_text()):
            for header in path.parent / name, top / name:
                if header.exists():
                    yield (path.relative_to(top),
                           header.resolve().relative_to(top))
                    break


def circle(edges):
    """Some names that lead back to the first of them, or []."""
    sorter = graphlib.TopologicalSorter()
    for user, used in edges:
        if user != used:
            sorter.add(str(user), str(used))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


def documented_order(tree):
    page = (SOURCE / "Documentation/internals/architecture.md").read_text()
    return re.findall(rf"(?m)^\| `{tree}/([a-z]+)` \|", page)


@pytest.mark.parametrize("tree", TREES)
def test_each_folder_includes_only_those_above_it(tree):
    order = documented_order(tree)
    assert set(order) == {path.name for path in (SOURCE / tree).iterdir()
                          if path.is_dir()}
    assert [(str(path), str(header)) for path, header in includes(tree)
            if path.parts[0] in order and header.parts[0] in
            order[order.index(path.parts[0]) + 1:]] == []


def test_the_headers_that_the_whole_module_shares_include_no_folder():
    assert [(str(path), str(header)) for path, header in includes("module")
            if len(path.parts) == 1 and path.suffix == ".h" and
            len(header.parts) > 1] == []


@pytest.mark.parametrize("tree", TREES)
def test_no_files_form_a_circle(tree):
    """A source file and its header count as one."""
    assert circle((path.with_suffix(""), header.with_suffix(""))
                  for path, header in includes(tree)) == []


@pytest.mark.parametrize("tree", TREES)
def test_no_sibling_folders_form_a_circle(tree):
    def siblings(path, header):
        shared = len(os.path.commonprefix([path.parts, header.parts]))
        if shared < min(len(path.parts), len(header.parts)) - 1:
            yield ["/".join(file.parts[:shared + 1])
                   for file in (path, header)]

    assert circle(pair for edge in includes(tree)
                  for pair in siblings(*edge)) == []


@pytest.mark.parametrize("tree", [*TREES, "tools"])
def test_no_folder_is_crowded(tree):
    assert [(folder, len(files))
            for folder, _, files in os.walk(SOURCE / tree)
            if len(files) > 26 and "__pycache__" not in folder] == []
