# SPDX-License-Identifier: GPL-2.0
"""The stacks that workloads/shapes.js can have, and how to check them."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from live import RECORD
from naming import line_of
from reports import folded, report, rows
from urstest import spawn, wait_for

SHAPES = Path(__file__).parent / "workloads/shapes.js"
TOP = "(anonymous:1)"
CALLS = {
    TOP: {"main", "(anonymous:6)"},
    "main": {"shortCalls", "recurse", "closures", "sorting", "generators",
             "exceptions", "throughCxx", "regexp", "assembly", "Größe",
             "runsEven", "runsOdd"},
    "shortCalls": {"middle"}, "middle": {"leaf"},
    "recurse": {"recurse", "leaf"},
    "closures": {"mapped"}, "mapped": {"leaf"},
    "sorting": {"compare"}, "compare": {"leaf"},
    "generators": {"generate"}, "generate": {"leaf"},
    "exceptions": {"thrower"}, "thrower": {"leaf"},
    "throughCxx": {"revive"}, "revive": {"leaf"},
    "regexp": {"[regexp]"}, "assembly": {"[wasm]"},
    "Größe": {"名前"}, "名前": {"leaf"},
    "runsEven": {"make", "even"}, "runsOdd": {"make", "odd"},
    "make": {TOP},
}
# These are seen whatever is inlined.
EXPECTED = {"recurse", "compare", "revive", "generate", "thrower", "[wasm]",
            "even", "odd"}
OURS = re.compile(
    r"(.*) \((?:shapes|made)\.js\)_\[j\].*|(\[(?:regexp|wasm)\])_\[j\]")


def installed_node():
    return shutil.which("node") or pytest.skip("this guest has no Node.js")


def chains(*options):
    """The functions of shapes.js in each stack that is whole and proved."""
    found = {}
    for stack, count in folded(*options, status=None).items():
        if not re.search(r"_\[g\]|\[truncated|\[javascript\]", stack):
            chain = tuple(match[1] or match[2] for match in
                          map(OURS.fullmatch, stack.split(";")) if match)
            found[chain] = found.get(chain, 0) + count
    found.pop((), None)
    found.pop(("[regexp]",), None)  # Node.js's own, as it starts
    return found


def reachable(caller):
    found, todo = set(), [caller]
    while todo:
        new = CALLS.get(todo.pop(), set()) - found - {TOP}
        found |= new
        todo += new
    return found | CALLS.get(caller, set())


def assert_possible(found, with_inlined=True):
    """Without the inlined functions, a stack may skip callers."""
    def callees(caller):
        return CALLS.get(caller, ()) if with_inlined else reachable(caller)

    assert {chain: count for chain, count in found.items()
            if chain[0] != TOP or any(
                callee not in callees(caller)
                for caller, callee in zip(chain, chain[1:]))
            } == {}


def has_enough_for_lines(found):
    """A few samples could all be on a function's first line."""
    return sum(found[chain] for chain in found if "thrower" in chain) >= 20


def assert_lines():
    """A caller's time is on the line of its call."""
    totals = {}
    for row in rows(report("-f", "lines", "--frames", "javascript")):
        if match := re.search(r"shapes\.js:([1-9]\d*) (\S+)", " ".join(row)):
            totals.setdefault(match[2], []).append(
                (float(row[1].rstrip("%")), int(match[1])))
    assert max(totals[TOP])[1] == len(SHAPES.read_text().splitlines())
    assert max(totals["exceptions"])[1] == line_of(SHAPES, "try { thrower")
    assert max(totals["thrower"])[1] - line_of(SHAPES, "leaf(2000)") in (0, 1)


def record_shapes(*target, samples, expected=EXPECTED, until=bool, **how):
    """Records until there are enough proved stacks, and returns those."""
    def is_enough():
        found = chains() if Path("uregsample.urs").exists() else {}
        return (sum(found.values()) >= samples and
                expected <= set().union(*found) and until(found))

    with spawn(*RECORD, *target, stderr=subprocess.PIPE, **how) as recorder:
        wait_for(lambda: recorder.poll() is not None or is_enough())
        assert recorder.poll() is None, recorder.stderr.read()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
    return chains()
