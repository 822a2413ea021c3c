# SPDX-License-Identifier: GPL-2.0
"""Node.js: whole stacks, and JavaScript by name without any flag."""

import os
import subprocess
from pathlib import Path

import pytest

from conda_forge import install
from live import record
from node_stacks import (SHAPES, assert_lines, assert_possible,
                         has_enough_for_lines, installed_node, record_shapes)
from reports import folded, stats
from urstest import UREGSAMPLE, run, spawn, wait_for

pytestmark = pytest.mark.perf
# The optimizer for warm code records its inlined functions from 25 on.
WITHOUT_INLINED = ("v23.", "v24.")


def check(node, samples):
    def is_enough(found):
        return (has_enough_for_lines(found) and
                any(chain.count("recurse") > 50 for chain in found))

    found = record_shapes("-F", 1999, "sh", "-c", 'exec "$@"', "sh", node,
                          "--expose-gc", SHAPES, samples=samples,
                          until=is_enough)
    version = run(node, "-v").stdout
    assert_possible(found, not version.startswith(WITHOUT_INLINED))
    assert_lines()
    assert any(stack.split(";")[1] == "_start" and "revive (shapes.js)" in stack
               for stack in folded())


def test_stacks_names_and_lines():
    check(installed_node(), 1000)
    assert [path.name for path in Path().iterdir()] == ["uregsample.urs"]


@pytest.mark.slow
@pytest.mark.parametrize("version", [22, 24, 26])
def test_newer_versions(version):
    check(install(f"nodejs={version}") / "bin/node", 10000)


def test_a_running_process_with_a_module_and_a_worker():
    def has_whole_proved_stack():
        record("-p", node.pid, "--duration", "0.3s")
        return (any("inWorker (a b.mjs)_[j]" in stack for stack in folded()) and
                stats()["languages"]["javascript"]["complete"])

    Path("a b.mjs").write_text("""
        import { Worker, isMainThread } from "node:worker_threads";
        function inWorker() { for (let i = 0; ; i = (i + 1) | 0); }
        if (isMainThread) new Worker(new URL(import.meta.url)).on(
            "online", () => console.log("ready"));
        else inWorker();
        """)
    with spawn(installed_node(), "a b.mjs", stdout=subprocess.PIPE) as node:
        node.stdout.readline()
        wait_for(has_whole_proved_stack)


def test_the_environment_is_left_alone():
    script = "console.log(process.env.NODE_OPTIONS, process.execArgv.length)"
    assert record(installed_node(), "-e", script, env={
        "NODE_OPTIONS": "--no-warnings"}).stdout == "--no-warnings 2\n"


def perf_record(*words):
    """At a low rate, perf's ring lasts while perf waits for a CPU."""
    return run("perf", "record", "-q", "-o", "perf.data", "--no-buildid",
               "-e", "cpu-clock:u", "-F", 199, "--call-graph", "dwarf,16384",
               installed_node(), *words)


def test_a_deoptimized_caller_is_javascript_even_if_unread():
    perf_record("--allow-natives-syntax", "-e", """
        const { pbkdf2Sync } = require("crypto");
        function inner(n) { if (n) pbkdf2Sync("a", "b", n, 32, "sha256"); }
        function outer(n) { inner(n); return 1; }
        %PrepareFunctionForOptimization(inner);
        %PrepareFunctionForOptimization(outer);
        outer(0);
        %OptimizeFunctionOnNextCall(outer);
        outer(0);
        outer(1e6);""")
    hashing = [stack for stack in folded("-i", "perf.data")
               if "PBKDF2_HMAC" in stack]
    assert any("[javascript]_[j]" in stack for stack in hashing)
    assert not any("_[j];[node];[javascript]" in stack for stack in hashing)


@pytest.mark.parametrize("flags", [
    [], ["--perf-basic-prof", "--interpreted-frames-native-stack"]])
def test_perf_data_has_names_only_from_a_map(flags):
    Path("hot.js").write_text("""console.log(process.pid);
        function hot() { for (let i = 0; i < 1e6; i++) hot.n ^= i; }
        const start = process.cpuUsage();
        while (process.cpuUsage(start).user < 500000) hot();""")
    pid = perf_record(*flags, "hot.js").stdout.strip()
    try:
        result = run(UREGSAMPLE, "report", "-i", "perf.data", "-f", "folded")
    finally:
        if flags:
            os.unlink(f"/tmp/perf-{pid}.map")
    assert ("hot (hot.js)_[j]" in result.stdout) == bool(flags)
    assert ("--perf-basic-prof" in result.stderr) != bool(flags)
