# SPDX-License-Identifier: GPL-2.0
"""Run test programs where we are, on the host or in a guest.

A result is believed only if the program also ended as it should: a crash, a
timeout or a missing result is a failure of its own.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from .tally import Tally

PROGRAM_SECONDS = 900
PYTEST = [sys.executable, "-m", "pytest", "-q"]
PYTEST_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PYTEST_FOUND_NOTHING = 5

Environment = Mapping[str, str]


def capture(command: Sequence[str | Path], environment: Environment,
            seconds: float) -> tuple[str, str]:
    """Run in an empty folder; return the output and what was wrong, if any."""
    with (tempfile.TemporaryDirectory() as folder,
          tempfile.TemporaryFile("w+", errors="replace") as log):
        process = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **environment},
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            start_new_session=True)
        try:
            status = process.wait(seconds)
            problem = f"exit status {status}" if status else ""
        except subprocess.TimeoutExpired:
            problem = f"timed out after {seconds:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        return log.read(), problem


def count_tap(text: str, problem: str) -> Tally:
    tally = Tally()
    results = re.findall(r"^(not )?ok \d+ ?(.*)$", text, re.MULTILINE)
    for failed, description in results:
        if failed:
            tally.failures.append(description)
        elif "# SKIP" in description:
            tally.skipped += 1
        else:
            tally.passed += 1
    plan = re.search(r"^1\.\.(\d+)( # SKIP)?", text, re.MULTILINE)
    if plan and plan[2] and not results and problem in ("", "exit status 4"):
        return Tally(skipped=1)
    if not problem and not (plan and 0 < int(plan[1]) == len(results)):
        problem = "the results do not match the plan"
    if problem and not tally.failures:
        tally.failures.append(problem)
    return tally


def harness(program: Path, environment: Environment) -> Tally:
    """Run a kselftest program; show all it said only if it failed."""
    start = time.monotonic()
    text, problem = capture([program], environment, PROGRAM_SECONDS)
    own = count_tap(text, problem)
    for line in text.splitlines():
        if own.failures or "# SKIP" in line:
            print(f"    {line}")
    print(f"{program.name}: {own} ({time.monotonic() - start:.1f} s)",
          flush=True)
    tally = Tally()
    tally.add(own, f"{program.name}: ")
    return tally


def count_junit(report: Path) -> Tally:
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase"):
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            tally.failures.append(
                f"{case.get('classname')}: {case.get('name')}")
        elif "skipped" in outcomes:
            tally.skipped += 1
        else:
            tally.passed += 1
    return tally


def pytest(words: Sequence[str], environment: Environment) -> Tally:
    """Run pytest, in which conftest.py limits each test's time."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        status = subprocess.call(
            [*PYTEST, "--continue-on-collection-errors", "--durations=20",
             "--durations-min=5", f"--junitxml={report}", *words],
            stdin=subprocess.DEVNULL,
            env={**os.environ, **PYTEST_ENVIRONMENT, **environment})
        tally = count_junit(report) if report.exists() else Tally()
    if status not in (0, PYTEST_FOUND_NOTHING) and not tally.failures:
        tally.failures.append(f"pytest: exit status {status}")
    return tally
