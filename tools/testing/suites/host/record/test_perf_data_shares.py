# SPDX-License-Identifier: GPL-2.0
"""However perf has recorded, each function's share is that of `perf report`."""

import collections
import platform
import re
import shlex
from pathlib import Path

import pytest

from reports import folded, report
from urstest import program, run

pytestmark = pytest.mark.perf

FUNCTIONS = ["fault_slowly", "fault_in_a_burst", "spin_in_a_thread",
             "spin_in_a_child"]
CLOCK, FAULTS = "-e cpu-clock:u", "-e page-faults:u"
DWARF = "--call-graph dwarf,1024"

RECORDINGS = [
    CLOCK,
    f"{CLOCK} -c 300000 -g",
    f"{CLOCK} --no-period {DWARF}",
    f"{FAULTS} -F 2000",
    f"{FAULTS} -F 2000 -g",
    f"{FAULTS} -F 2000 {DWARF} -z",
    f"{FAULTS} -c 7 --no-period",
    f"{FAULTS} -F 2000 {DWARF} -o -",
    f"{FAULTS} -F 2000 --per-thread",
    f"{FAULTS} -F 2000 --overwrite -g",
    f"{FAULTS} -F 2000 --threads {DWARF}",
    f"{CLOCK} {FAULTS} -e minor-faults/period=11/u {DWARF}",
    "-e {cpu-clock,page-faults}:u -g",
    f"-e {{cpu-clock,page-faults}}:uS {DWARF}",
    # perf 6.1 subtracts one thread's value from another's if they inherit.
    "-e page-faults:uS -F 2000 --no-inherit",
    "-e cpu-clock -e page-faults",
]
MORE_RECORDINGS = [
    "-e task-clock:u -F 5000 --sample-cpu --sample-identifier",
    f"{CLOCK} --no-period -c 200000",
    f"{FAULTS} -c 1",
    f"{FAULTS} -c 7 --period -d --phys-data --data-page-size",
    f"{FAULTS} -F 100 -g -z -o -",
    f"{FAULTS} -F 2000 --no-inherit -s",
    f"{FAULTS} -F 2000 --per-thread --no-timestamp {DWARF}",
    f"{FAULTS} -F 2000 --tail-synthesize {DWARF} -z",
    f"{FAULTS} -F 2000 --threads -z",
    f"{FAULTS} -F 2000 --aio -m 8 --switch-events --namespaces",
    f"{FAULTS} -F 2000 -k monotonic -W -I --user-regs=ip,sp --buildid-mmap",
    f"{FAULTS} -F 2000 --all-cgroups --running-time -R",
    # The first event's ring gets the mappings. From one that is overwritten
    # they come last, and perf report then leaves the early samples unnamed.
    f"{CLOCK} -e page-faults/overwrite/u",
    "-e page-faults/call-graph=fp/u -e cpu-clock/call-graph=dwarf/u",
    "-e {page-faults,cpu-clock,minor-faults}:uS -F 2000 -g -z",
    "-e {cpu-clock,page-faults}:uS --overwrite",
    "-e {cpu-clock,page-faults}:uS --running-time -o -",
    f"-e cpu-clock -e page-faults {DWARF}",
    "-e cpu-clock -e page-faults -g",
]


def record(options):
    words = ["perf", "record", "-q", "--no-buildid-cache", "--no-bpf-event",
             "--user-callchains", "-o", "perf.data", *shlex.split(options),
             program("shares"), 50]
    output = run(*words, text=False).stdout
    if options.endswith("-o -"):
        Path("perf.data").write_bytes(output)


def shares(weights):
    """Those of the program's functions and the kernel, in percent."""
    total = sum(weights.values())
    return {name: 100 * weights[name] / total for name in [*FUNCTIONS, "[k]"]}


def perf_report():
    """The periods of each function, by event."""
    text = run("perf", "report", "-i", "perf.data", "--stdio", "--no-group",
               "--no-children", "--no-inline", "-g", "none", "--fields",
               "period,sym").stdout
    events = {}
    for line in text.splitlines():
        if heading := re.match(r"# Samples: .* of events? '(.*)'", line):
            weights = events[heading[1]] = collections.Counter()
        elif row := re.match(r" *(\d+) +(\[.\]) (\S+)", line):
            weights[row[3] if row[2] == "[.]" else row[2]] += int(row[1])
    return {event: weights for event, weights in events.items() if weights}


def folded_leaves(*options):
    weights = collections.Counter()
    for stack, count in folded(*options).items():
        leaf = stack.rpartition(";")[2]
        weights["[k]" if leaf.endswith("_[k]") else leaf] += count
    return weights


@pytest.mark.parametrize("options", [
    *RECORDINGS,
    *(pytest.param(each, marks=pytest.mark.slow) for each in MORE_RECORDINGS)])
def test_shares_are_those_of_perf_report(options):
    record(options)
    events = perf_report()
    assert len(events) >= options.count("-e ") + options.count(",page-faults")
    for event, weights in events.items():
        expected = shares(weights)
        assert sum(expected.values()) > 10
        ours = ["-i", "perf.data", "--no-inline", "-e", event]
        leaves = folded_leaves(*ours)
        if "clock" in event:
            # A clock's folded counts are whole samples of the mean period.
            rounding = 100 * len(folded(*ours)) / sum(leaves.values())
            assert shares(leaves) == pytest.approx(expected, abs=rounding)
        else:
            assert sum(leaves.values()) == sum(weights.values())
            assert shares(leaves) == pytest.approx(expected)
        table = report(*ours, "--limit", 0)
        for function in FUNCTIONS:
            row = re.search(rf"(?m)^ *([\d.]+)%.* {function}\b", table)
            assert float(row[1] if row else 0) == pytest.approx(
                expected[function], abs=0.051), table


@pytest.mark.skipif(
    [int(n) for n in re.findall(r"\d+", platform.release())[:2]] < [6, 12],
    reason="a counter read in samples is inherited only from Linux 6.12")
def test_each_thread_that_inherits_a_counter_has_its_own_value():
    def faults(options):
        record(options)
        return sum(folded_leaves("-i", "perf.data").values())

    assert faults("-e page-faults:uS -c 2") == pytest.approx(
        faults(f"{FAULTS} -c 1"), rel=0.03)
