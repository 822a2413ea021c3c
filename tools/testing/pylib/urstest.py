# SPDX-License-Identifier: GPL-2.0
"""What all Python tests share: where things are, and how to run them."""

import contextlib
import functools
import os
import platform
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("URS_BUILD", SOURCE / "build")).resolve()
FIXTURES = SOURCE / "tools/testing/suites/fixtures"

UREGSAMPLE = BUILD / "uregsample"
DUMP = BUILD / "uregsample-dump"
DAEMON = BUILD / "uregsampled"

IN_GUEST = "URS_KERNEL" in os.environ
ARM64 = platform.machine() == "aarch64"
SANITIZED = "URS_SANITIZER" in os.environ
TIMEOUT = 300 if IN_GUEST else 120

# A test asks for a debuginfod server of its own, or for none.
os.environ.pop("DEBUGINFOD_URLS", None)


def program(name):
    """The path of a program built from tools/testing/programs."""
    path = BUILD / "programs" / name
    assert path.exists(), f"{path} is not built: make test-programs"
    return path


@contextlib.contextmanager
def spawn(*command, env=None, **options):
    """Popen for a with block, whose end kills the whole process group."""
    process = subprocess.Popen([str(word) for word in command],
                               env=os.environ | (env or {}),
                               start_new_session=True,
                               **{"stdin": subprocess.DEVNULL} | options)
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(*command, status=0, timeout=TIMEOUT, input=None, text=True, **options):
    """Run a command to its end, and return a CompletedProcess.

    The test fails unless the exit status is `status`; None takes any.
    `env` adds to the environment. Other options are Popen's.
    """
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if input is not None:
        defaults["stdin"] = subprocess.PIPE
    if text:
        defaults |= {"encoding": "utf-8", "errors": "surrogateescape"}
    line = shlex.join(map(str, command))
    with spawn(*command, **defaults | options) as process:
        try:
            out, err = process.communicate(input, timeout)
        except subprocess.TimeoutExpired as expired:
            pytest.fail(f"{line}: no end after {timeout} s\n{expired.stderr}")
    if status is not None and process.returncode != status:
        pytest.fail(f"{line}: exit status {process.returncode}, not {status}\n"
                    f"{(out or '')[-2000:]}\n{err}")
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def wait_for(condition, timeout=TIMEOUT):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true after {timeout} s"
        time.sleep(0.05)
    return value


@functools.cache
def perf_is_allowed():
    """Asks perf, so that no fault of ours can turn tests into skips."""
    return run("perf", "stat", "-e", "cpu-clock:u", "true",
               status=None).returncode == 0


def require_perf():
    if not IN_GUEST and not perf_is_allowed():
        pytest.skip("this user may not call perf_event_open: run as root, or "
                    "with kernel.perf_event_paranoid at 2 or less")


def load_filesystem(name):
    """In a guest: load the kernel's module for it, unless it is built in."""
    if name not in Path("/proc/filesystems").read_text():
        run("insmod", f"{os.environ['URS_MODULES']}/{name}.ko")
