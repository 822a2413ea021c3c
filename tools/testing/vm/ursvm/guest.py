# SPDX-License-Identifier: GPL-2.0
"""Watch a running guest, and judge how it ended.

Only the verdict on the control port can make a run pass. The guest sends it
last, after the unload and its own checks, so a crash cannot look like success.
"""

import ctypes
import json
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from . import initramfs, qemu
from .host import CACHE, Failure, locked, say
from .job import Job

PR_SET_PDEATHSIG = 1
CONSOLE_LINES_SHOWN = 80
BOOT_SECONDS = 300
# With numa=fake, the workqueues warn of the nodes' CPUs as the kernel boots.
KERNEL_COMPLAINT = re.compile(
    r"^\[[ \d.]+\] (WARNING:(?! workqueue cpumask)|BUG:|Oops|Internal error|"
    r"Kernel panic|UBSAN:|"
    r"kernel BUG|general protection|Unable to handle|INFO: task .* blocked|"
    r"rcu: INFO:|-+\[ cut here)", re.MULTILINE)


class Hang(Failure):
    """The guest outlived its time."""


class BootHang(Hang):
    """The guest hung before it loaded the module or ran the command."""


class BootCrash(Failure):
    """QEMU or the guest ended before the module was loaded."""


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Monitor:
    """QEMU's machine protocol, QMP."""

    def __init__(self, link: socket.socket) -> None:
        link.settimeout(60)
        self.file = link.makefile("rw")
        self.greeted = False

    def execute(self, name: str, arguments: dict[str, str]) -> object:
        print(json.dumps({"execute": name, "arguments": arguments}),
              file=self.file, flush=True)
        for line in self.file:
            reply = json.loads(line)
            if "return" in reply or "error" in reply:
                return reply.get("return")
        return None

    def single_step(self, state: str) -> bool:
        if not self.greeted:
            self.execute("qmp_capabilities", {})
            self.greeted = True
        # QEMU 8.1 renamed the command.
        return any(self.execute("human-monitor-command",
                                {"command-line": f"{name} {state}"}) == ""
                   for name in ("singlestep", "one-insn-per-tb"))


def serve(job: Job, control: socket.socket, monitor: Monitor | None,
          forward: Callable[[], None]) -> str | None:
    """Answer the guest until its verdict, or None if QEMU ends first."""
    began, booted = time.monotonic(), False
    pending = b""
    while (elapsed := time.monotonic() - began) < job.timeout:
        forward()
        if not booted and elapsed > BOOT_SECONDS:
            raise BootHang(f"the guest did not boot in {BOOT_SECONDS} s")
        if not select.select([control], [], [], 0.1)[0]:
            continue
        data = control.recv(4096)
        if not data:
            if not booted:
                raise BootCrash("the guest stopped before it had booted")
            return None
        *lines, pending = (pending + data).split(b"\n")
        for line in lines:
            word, _, rest = line.decode(errors="replace").partition(" ")
            if word == "verdict":
                return rest
            if word == "booted":
                booted = True
                continue
            done = (word == "singlestep" and rest in ("on", "off") and
                    monitor and monitor.single_step(rest))
            control.sendall(b"ok\n" if done else b"refused\n")
    raise Hang(f"the guest hung, or needs more than {job.timeout:g} s "
               "(--timeout)")


def boot(job: Job, kvm: bool, scratch: Path, image: Path,
         show_console: bool) -> str | None:
    streams: list[tuple[BinaryIO, BinaryIO]] = [
        ((scratch / "stdout").open("rb"), sys.stdout.buffer),
        ((scratch / "stderr").open("rb"), sys.stderr.buffer)]
    if show_console:
        streams.append(((scratch / "console").open("rb"), sys.stderr.buffer))

    def forward() -> None:
        for source, sink in streams:
            sink.write(source.read())
            sink.flush()

    control, far_control = socket.socketpair()
    monitor, far_monitor = socket.socketpair()
    far = far_control.fileno(), far_monitor.fileno()
    process = subprocess.Popen(
        qemu.command(job, kvm, scratch, image, *far),
        pass_fds=far, stdin=subprocess.DEVNULL, stdout=sys.stderr,
        preexec_fn=die_with_parent)
    far_control.close()
    far_monitor.close()
    try:
        return serve(job, control, None if kvm else Monitor(monitor), forward)
    finally:
        process.kill()
        process.wait()
        forward()


def boot_twice_if_need_be(job: Job, kvm: bool, scratch: Path,
                          show_console: bool) -> str | None:
    """On a busy host the debug kernel can hang in its own test of RCU, and
    QEMU can fail an assertion while the kernel sets up its devices."""
    image = initramfs.write(job, scratch)
    try:
        return boot(job, kvm, scratch, image, show_console)
    except (BootHang, BootCrash) as failure:
        say(f"{failure}; trying once more")
        for stream in qemu.STREAMS:
            (scratch / stream).write_bytes(b"")
        return boot(job, kvm, scratch, image, show_console)


def judge(verdict: str | None, console: str) -> int:
    if KERNEL_COMPLAINT.search(console):
        raise Failure("the kernel logged a warning or crashed")
    if verdict is None:
        raise Failure("the guest stopped without a verdict")
    if not verdict.isdigit():
        raise Failure(verdict)
    return int(verdict)


def excerpt(console: str) -> str:
    """The first complaint, which explains the later ones; else the end."""
    complaint = KERNEL_COMPLAINT.search(console)
    lines = (console[complaint.start():].splitlines()[:CONSOLE_LINES_SHOWN]
             if complaint else console.splitlines()[-CONSOLE_LINES_SHOWN:])
    return "".join(f"\n  {line}" for line in lines)


def run(job: Job, kvm: bool, show_console: bool) -> int:
    """Return the command's exit status, or raise Failure."""
    # Two emulated guests at once slow each other into their timeouts.
    with (locked(CACHE / "locks/guest"),
          tempfile.TemporaryDirectory(prefix="uregsample-vm-") as name):
        scratch = Path(name)
        for stream in qemu.STREAMS:
            (scratch / stream).touch()

        def console() -> str:
            return (scratch / "console").read_text(errors="replace")

        try:
            verdict = boot_twice_if_need_be(job, kvm, scratch, show_console)
            return judge(verdict, console())
        except Failure as failure:
            raise type(failure)(f"{failure}{excerpt(console())}") from None
