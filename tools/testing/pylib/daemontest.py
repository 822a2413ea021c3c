# SPDX-License-Identifier: GPL-2.0
"""Starts and watches uregsampled, and the programs that it profiles."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from made_profile import MadeProfile
from urstest import (DAEMON, IN_GUEST, UREGSAMPLE, program, require_perf, run,
                     spawn, wait_for)

# Nothing here may leave the machine, or speak to its service manager.
for name in list(os.environ):
    if name.lower().endswith("_proxy") or name == "NOTIFY_SOCKET":
        del os.environ[name]

TENANT_STACK = "main;serve;burn"


def write_settings(path, settings):
    Path(path).write_text("".join(
        f"{name.replace('_', '-')} = {value}\n"
        for name, value in settings.items() if value is not None))


class Daemon:
    """A running uregsampled, with its settings in a file."""

    def __init__(self, process, settings, config, log):
        self.process = process
        self.settings = settings
        self.config = config
        self.log_file = log

    @property
    def folder(self):
        return Path(self.settings["directory"])

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait(self, condition):
        def check():
            assert self.process.poll() is None, self.log
            return condition()
        return wait_for(check)

    def wait_log(self, pattern):
        return self.wait(lambda: re.search(pattern, self.log))

    def profiles(self):
        return sorted(self.folder.glob("*.urs"))

    def wait_profiles(self, count=1):
        """Waits for `count` more to be written, and returns them."""
        known, new = set(self.profiles()), set()
        self.wait(lambda: new.update(set(self.profiles()) - known) or
                  len(new) >= count)
        return sorted(new)

    def wait_stacks(self, *filters, holding=TENANT_STACK):
        """Waits until the folder's folded stacks hold a text."""
        def look():
            self.wait_profiles()
            stacks = report(self.folder, "folded", *filters, status=None)
            return holding in stacks and stacks
        return self.wait(look)

    def reload(self, text=None, **changes):
        """Sends SIGHUP, and returns the line that answers it."""
        if text is None:
            write_settings(self.config, self.settings | changes)
        else:
            self.config.write_text(text)
        seen = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        answer = self.wait(lambda: re.search(
            r"(reloaded|keeping the old settings.*)\n", self.log[seen:]))[1]
        if answer == "reloaded":
            self.settings |= changes
        return answer

    @property
    def metrics_url(self):
        return re.findall(r"metrics are at (\S+)", self.log)[-1]

    def metrics(self):
        with urllib.request.urlopen(self.metrics_url, timeout=60) as page:
            lines = page.read().decode().splitlines()
        return {name: float(value) for name, value in
                (line.split() for line in lines if line[0] != "#")}

    def wait_metric(self, name, least):
        self.wait(lambda: self.metrics()[name] >= least)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        assert self.process.wait(60) == 0, self.log


@contextlib.contextmanager
def daemon(*, prefix=(), env=None, **settings):
    """Runs it for a with block, after which it must end cleanly.

    In the VM it samples everything through the module. Natively it samples
    the `pids` given through perf. Kernel symbols take seconds to load under
    emulation, so kernel frames are off unless a test asks for them.
    """
    settings = {"directory": "profiles", "interval": "200ms",
                "user_only": "yes"} | settings
    if not IN_GUEST:
        require_perf()
        assert settings["pids"]
        settings = {"source": "perf"} | settings
    config, log = Path("daemon.conf"), Path("daemon.log")
    write_settings(config, settings)
    with log.open("w") as out, spawn(*prefix, DAEMON, "-c", config, env=env,
                                     stderr=out) as process:
        running = Daemon(process, settings, config, log)
        try:
            running.wait_log("ready")
            yield running
            if process.returncode is None:
                running.stop()
        finally:
            print(running.log)


@contextlib.contextmanager
def tenant(*command, **options):
    """Runs programs/tenant, or a command that leads to it, once it is up."""
    with spawn(*command or [program("tenant")], stdout=subprocess.PIPE,
               **options) as process:
        process.line = process.stdout.readline().decode().strip()
        assert process.line
        yield process


@pytest.fixture(name="idle")
def idle_fixture():
    """The pid of a process that gives no samples."""
    with tenant() as process:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        yield process.pid


def made_now():
    """An empty MadeProfile that a server would not find too old."""
    return MadeProfile(start=1, wall_offset=time.time_ns())


def queue_for_push(made, day=1):
    """Puts a MadeProfile into the folder, as an earlier daemon would have."""
    name = f"2020010{day}T000000.000Z.urs"
    Path("profiles/.unsent").mkdir(parents=True, exist_ok=True)
    made.save(f"profiles/{name}")
    Path("profiles/.unsent", name).touch()


def unsent():
    return sorted(Path("profiles/.unsent").glob("*"))


@pytest.fixture(name="busy")
def busy_fixture():
    """The pid of a tenant."""
    with tenant() as process:
        yield process.pid


def report(path, form, *options, status=0):
    return run(UREGSAMPLE, "report", "-i", path, "--format", form, *options,
               status=status).stdout


def stats(path, *options):
    return json.loads(report(path, "stats", *options))
