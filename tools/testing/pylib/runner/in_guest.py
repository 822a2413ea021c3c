# SPDX-License-Identifier: GPL-2.0
"""The suites that need a guest."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ursvm import host

from . import execute
from .on_host import instrumented
from .tally import Tally
from .tree import TESTING, Tree

GUEST_SECONDS = 3600
NO_SLOW_TESTS = {"URS_SLOW": ""}


def other_boots(tree: Tree) -> Iterator[tuple[list[str], list[str]]]:
    """Read */*.boots, whose lines are: ARCH VM-OPTION... -- TEST..."""
    for file in sorted(TESTING.glob("*/*.boots")):
        if file.stem == "slow" and not os.environ.get("URS_SLOW"):
            continue
        for line in file.read_text().splitlines():
            words = shlex.split(line, comments=True)
            if words and words[0] in (tree.arch.name, "any"):
                split = words.index("--")
                yield words[1:split], words[split + 1:]


def boot(tree: Tree, kernel: str, options: Sequence[str],
         tests: Sequence[Path],
         environment: execute.Environment = {}) -> Tally:
    where = " ".join([tree.arch.name, kernel, *options])
    print(f"== in a guest: {where}", flush=True)
    tally = Tally()
    with tempfile.TemporaryDirectory() as share:
        result = Path(share, "tally").resolve()
        inherited = {name: value for name, value in os.environ.items()
                     if name.startswith("URS_") and name != "URS_BUILD"}
        knobs = [f"--env={name}={value}"
                 for name, value in {**inherited, **environment}.items()]
        status = subprocess.call([
            host.VM / "run", "--arch", tree.arch.name, "--kernel", kernel,
            "--build", tree.base, "--share", share, *knobs,
            f"--timeout={GUEST_SECONDS}", f"--env=PYTHONPATH={TESTING}/pylib",
            *options, "--", "python3", "-m", "runner.inside", result, *tests])
        if result.exists():
            tally.add(Tally.load(result), f"{where}: ")
        if status or not result.exists():
            tally.failures.append(f"{where}: the guest failed ({status})")
    return tally


def collect(tree: Tree, suites: Sequence[str]) -> list[Path]:
    tests = tree.programs("UNIT_TESTS") if "unit" in suites else []
    tests += tree.programs("SELFTESTS") if "selftests" in suites else []
    scripts = tree.scripts("guest") if "guest" in suites else []
    if scripts:
        tree.make("test-programs")
        # Leave their bytecode for the guest, which is slow to compile it.
        subprocess.run([*execute.PYTEST, "--collect-only", *scripts],
                       capture_output=True)
    return tests + scripts


def run(tree: Tree, kernel: str, suites: Sequence[str],
        environment: execute.Environment = {}) -> Tally:
    if not tree.arch.native:
        host.install(f"vm-{tree.arch.name}")
    tests = collect(tree, suites)
    tally = Tally()
    if tests:
        tally.add(boot(tree, kernel, ["--emulate"], tests, environment))
    for options, names in other_boots(tree):
        again = [test for test in tests if test.name in names]
        if again:
            tally.add(boot(tree, kernel, ["--emulate", *options], again,
                           environment))
    return tally


def sanitized(plain: Tree, kernel: str, name: str) -> Tally:
    """The guest tests, for the code that runs only on a live device."""
    tests = collect(plain, ["guest"])
    if not tests:
        return Tally()
    tree = instrumented(plain, name)
    tree.make("programs", "test-tools")
    return boot(plain, kernel, ["--emulate"], tests,
                {**tree.environment, **NO_SLOW_TESTS, "URS_SANITIZER": name})
