# SPDX-License-Identifier: GPL-2.0
"""A command in a tmux server of its own, in the current folder."""

import contextlib
import re
import shlex
import time
from pathlib import Path

import pytest

from urstest import TIMEOUT, run, spawn, wait_for

# A relative path, because that of a socket has to be short.
TMUX = ["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null"]
SCRIPT = """
trap : INT QUIT
ulimit -c 0
stty -g >modes.before
sh -c 'echo $$ >pid; exec "$@"' sh "$@"
status=$?
stty -g >modes.after
echo "exit status $status"
read line
"""


class Terminal:
    def tmux(self, *words):
        return run(*TMUX, *words).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def show(self, variables):
        return self.tmux("display-message", "-p", variables).strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def pid(self):
        return int(Path("pid").read_text())

    def expect(self, pattern, without=None):
        """Wait until the screen fits, and return the match."""
        deadline = time.monotonic() + TIMEOUT / 2
        while True:
            screen = self.screen()
            match = re.search(pattern, screen, re.MULTILINE)
            if match and not (without and re.search(without, screen)):
                return match
            if time.monotonic() > deadline:
                pytest.fail(f"not {pattern!r} without {without!r}:\n{screen}")
            time.sleep(0.05)

    def exit_status(self):
        """Wait for the end, after which the terminal must be as it was."""
        status = int(self.expect(r"exit status (\d+)$")[1])
        assert self.show("#{alternate_on} #{cursor_flag} "
                         "#{keypad_cursor_flag}") == "0 1 0"
        assert Path("modes.after").read_text() == (
            Path("modes.before").read_text())
        return status


@contextlib.contextmanager
def terminal(*command, columns=100, rows=24):
    Path("script").write_text(SCRIPT)
    with spawn(*TMUX, "-D", env={"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}):
        wait_for(Path("tmux.socket").exists)
        pane = Terminal()
        # The screen's terminfo is in every Debian; that of tmux is not.
        pane.tmux("new-session", "-d", "-x", columns, "-y", rows, shlex.join(
            ["exec", "env", "TERM=screen", "sh", "script",
             *map(str, command)]))
        try:
            yield pane
        finally:
            run(*TMUX, "kill-server", status=None)
