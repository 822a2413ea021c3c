# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, driven over a pair of pipes by its DevTools protocol."""

import base64
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from urstest import spawn

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--disable-extensions", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
CONTROL = 2


class Browser:
    """One tab. `problems` has the page's errors, dialogs and requests."""

    def __init__(self, commands, replies):
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.last_id = 0
        self.session = {}
        self.problems = []
        self.url = None
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.unread:
            more = self.replies.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        assert event != "Page.javascriptDialogOpening", details
        if (event == "Runtime.exceptionThrown"
                or event == "Log.entryAdded"
                and details["entry"]["level"] == "error"
                or event == "Network.requestWillBeSent"
                and details["request"]["url"] != self.url):
            self.problems.append(details)
        return message

    def call(self, method, **params):
        self.last_id += 1
        self.commands.write(json.dumps(
            {"id": self.last_id, "method": method, "params": params}
            | self.session).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, script):
        reply = self.call("Runtime.evaluate", expression=script,
                          returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        """Wait until what has happened so far is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame("
                      "() => requestAnimationFrame(done)))")

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width,
                  height=height, deviceScaleFactor=scale, mobile=False)

    def open(self, path, scheme="light"):
        self.url = Path(path).resolve().as_uri()
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": scheme}])
        self.call("Page.navigate", url=self.url)
        while self.evaluate("location.href + document.readyState") != (
                self.url + "complete"):
            pass
        self.settle()

    def point(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y,
                      button="left", clickCount=1)

    def press(self, *keys, modifiers=0):
        for key in keys:
            typed = {"text": key} if len(key) == 1 and not modifiers else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key,
                      modifiers=modifiers, **typed)

    def type(self, text):
        self.call("Input.insertText", text=text)

    def screenshot(self, path):
        self.settle()
        image = self.call("Page.captureScreenshot", format="png")["data"]
        Path(path).write_bytes(base64.b64decode(image))


@contextlib.contextmanager
def start(kind=Browser):
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    # Chromium wants its two pipes as descriptors 3 and 4.
    plumbing = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with spawn("sh", "-c", plumbing, "sh", program, *flags,
                   f"--user-data-dir={home}", bufsize=0,
                   env={"HOME": home, "TMPDIR": home},
                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                   stderr=subprocess.DEVNULL) as process:
            yield kind(process.stdin, process.stdout)
