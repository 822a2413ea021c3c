# SPDX-License-Identifier: GPL-2.0
"""One tab of headless Chromium or Firefox, driven as a user would."""

import base64
import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from urstest import TIMEOUT, spawn, wait_for

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
    "--disable-background-networking", "--disable-component-update",
    "--disable-sync", "--disable-extensions", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
# Marionette itself turns off updates, telemetry and most other services.
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "app.normandy.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "ui.systemUsesDarkTheme": 0,
}
# A key's code in Windows, which Chromium wants, and its code in WebDriver.
KEYS = {
    "Backspace": (8, "\ue003"), "Tab": (9, "\ue004"), "Enter": (13, "\ue006"),
    "Shift": (16, "\ue008"), "Control": (17, "\ue009"),
    "Escape": (27, "\ue00c"), "End": (35, "\ue010"), "Home": (36, "\ue011"),
    "ArrowLeft": (37, "\ue012"), "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"), "ArrowDown": (40, "\ue015"),
}


class Browser:
    """What both have in common. `holding` is "Control", "Shift" or None."""

    def settle(self):
        """Wait until what has happened so far is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame("
                      "() => requestAnimationFrame(done)))")

    def open(self, path, fragment=""):
        """Loads the file anew, and waits until its body is no longer busy."""
        self.url = Path(path).resolve().as_uri()
        self.load(self.url + (fragment and f"#{fragment}"))
        failure = self.evaluate("""new Promise(function poll(done) {
            const text = document.getElementById("loading").textContent;

            if (!document.body.hasAttribute("aria-busy"))
                done("");
            else if (text.includes("could not"))
                done(text);
            else
                setTimeout(() => poll(done), 5);
        })""")
        assert not failure, failure

    def back(self):
        self.evaluate("""new Promise(done => {
            addEventListener("popstate", () => done(0), {once: true});
            history.back();
        })""")

    def click(self, x, y, times=1, holding=None):
        self.mouse([("move", x, y), *[("down", x, y), ("up", x, y)] * times],
                   holding)

    def point(self, x, y):
        self.mouse([("move", x, y)])

    def drag(self, start, end):
        self.mouse([("move", *start), ("down", *start), ("move", *end),
                    ("up", *end)])

    def screenshot(self, path):
        self.settle()
        Path(path).write_bytes(base64.b64decode(self.capture()))


class Chromium(Browser):
    """Speaks the DevTools protocol over a pair of pipes."""

    MODIFIERS = {None: 0, "Control": 2, "Shift": 8}

    def __init__(self, process):
        self.process = process
        self.unread = b""
        self.last_id = 0
        self.session = {}
        self.seen = []
        self.url = ""
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 20)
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
            self.seen.append(details)
        return message

    def call(self, method, **params):
        self.last_id += 1
        self.process.stdin.write(json.dumps(
            {"id": self.last_id, "method": method, "params": params}
            | self.session).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def take_problems(self):
        """The page's errors and requests since the last call."""
        seen, self.seen = self.seen, []
        return seen

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression,
                          returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def load(self, url):
        """Page.navigate would only scroll if just the fragment differs."""
        if self.evaluate("location.href").split("#")[0] == self.url:
            self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)
        wait_for(lambda: self.evaluate(
            "location.protocol + document.readyState") == "file:complete")

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width,
                  height=height, deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": scheme}])

    def mouse(self, steps, holding=None):
        kinds = {"move": "mouseMoved", "down": "mousePressed",
                 "up": "mouseReleased"}
        clicks = 0
        for step, x, y in steps:
            clicks += step == "down"
            self.call("Input.dispatchMouseEvent", type=kinds[step], x=x, y=y,
                      button="left" if clicks else "none", clickCount=clicks,
                      modifiers=self.MODIFIERS[holding])

    def press(self, *keys, holding=None):
        for key in keys:
            code = KEYS[key][0] if key in KEYS else (
                ord(key.upper()) if key.isalnum() else 0)
            text = "\r" if key == "Enter" else key
            typed = len(text) == 1 and holding != "Control"
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key,
                      windowsVirtualKeyCode=code, text=text if typed else "",
                      modifiers=self.MODIFIERS[holding])

    def type(self, text):
        self.call("Input.insertText", text=text)

    def capture(self):
        return self.call("Page.captureScreenshot", format="png")["data"]


class Firefox(Browser):
    """Speaks Marionette: WebDriver's commands as JSON, each after its size."""

    def __init__(self, process, stream):
        self.process = process
        self.stream = stream
        self.receive()
        self.call("NewSession", timeouts={"script": 1000 * TIMEOUT})
        self.call("Navigate", url="about:blank")

    def receive(self):
        size = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has ended"
            size += byte
        return json.loads(self.stream.read(int(size)))

    def call(self, command, **params):
        text = json.dumps([0, 0, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(text), text))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def take_problems(self):
        """The page's errors and refused requests since the last call."""
        return self.evaluate("(window.problems || []).splice(0)")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return ({expression});",
                         args=[])

    def load(self, url):
        assert self.take_problems() == []
        self.call("Navigate", url="about:blank")
        self.call("Navigate", url=url)
        self.evaluate("""(window.problems = []) &&
            ["error", "securitypolicyviolation"].forEach(type =>
                addEventListener(type, event =>
                    window.problems.push(event.message || type)))""")

    def resize(self, width, height):
        """Firefox keeps a window at least 500 pixels wide."""
        frame = self.evaluate(
            "[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("SetWindowRect", width=width + frame[0],
                  height=height + frame[1])

    def perform(self, source, holding):
        def send(*sources):
            self.call("PerformActions", actions=sources)

        if holding:
            send({"type": "key", "id": "keys", "actions": [
                {"type": "keyDown", "value": KEYS[holding][1]}]})
        send(source)
        # This also keeps two single clicks from being a double click.
        self.call("ReleaseActions")

    def mouse(self, steps, holding=None):
        self.perform({"type": "pointer", "id": "mouse", "actions": [
            {"type": f"pointer{step.title()}", "x": round(x), "y": round(y),
             "button": 0, "duration": 0} for step, x, y in steps]}, holding)

    def press(self, *keys, holding=None):
        self.perform({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": KEYS[key][1] if key in KEYS else key}
            for key in keys for kind in ("keyDown", "keyUp")]}, holding)

    def type(self, text):
        self.press(*text)

    def capture(self):
        return self.call("TakeScreenshot", full=False)


@contextlib.contextmanager
def start_chromium(home):
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    flags = CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    # Chromium wants its two pipes as descriptors 3 and 4.
    plumbing = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
    with spawn("sh", "-c", plumbing, "sh", program, *flags,
               f"--user-data-dir={home}", bufsize=0,
               env={"HOME": home, "TMPDIR": home}, stdin=subprocess.PIPE,
               stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield Chromium(process)


@contextlib.contextmanager
def start_firefox(home):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "neither firefox-esr nor firefox is on PATH"
    Path(home, "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
        for name, value in FIREFOX_PREFERENCES.items()))
    # Without the last, Firefox ignores services.settings.server.
    environment = {"HOME": home, "TMPDIR": home,
                   "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    port = Path(home, "MarionetteActivePort")
    with spawn(program, "--headless", "--marionette", "--no-remote",
               "--profile", home, env=environment,
               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        number = int(wait_for(lambda: port.exists() and port.read_text()))
        with socket.create_connection(("127.0.0.1", number)) as connection:
            yield Firefox(process, connection.makefile("rwb"))


@contextlib.contextmanager
def start(name="chromium"):
    starter = {"chromium": start_chromium, "firefox": start_firefox}[name]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with starter(home) as started:
            yield started
