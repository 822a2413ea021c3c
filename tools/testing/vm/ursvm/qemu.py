# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line."""

import os
import re
import subprocess
from pathlib import Path

from . import emulator
from .host import Failure
from .job import Job

KVM_PROBE_SECONDS = 5
STREAMS = "console", "stdout", "stderr"
# A loaded host stalls an emulated CPU for long; a real hang meets our timeout.
KERNEL_ARGUMENTS = [
    "loglevel=5", "printk.time=1", "panic=-1", "oops=panic", "nosoftlockup",
    "rcupdate.rcu_cpu_stall_timeout=300", "cryptomgr.notests",
    "no_timer_check", "tsc=reliable", "secretmem.enable=1",
]


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def numa(job: Job) -> list[str]:
    if job.nodes == 1:
        return []
    size = re.fullmatch(r"(\d+)([MG]?)", job.memory.upper())
    if not size or job.cpus % job.nodes:
        raise Failure("--nodes needs --memory in M or G, and must divide "
                      "--cpus")
    memory = int(size[1]) * (1024 if size[2] == "G" else 1) // job.nodes
    cpus = job.cpus // job.nodes
    return [word for n in range(job.nodes) for word in (
        "-object", f"memory-backend-ram,id=ram{n},size={memory}M",
        "-numa", f"node,memdev=ram{n},cpus={n * cpus}-{(n + 1) * cpus - 1}")]


def bare(job: Job, accelerator: str) -> list[str]:
    arch = job.kernel.arch
    # Linux warns of a cache that two nodes share.
    smp = f"{job.cpus}" + (f",sockets={job.nodes}" if job.nodes > 1 else "")
    return [*emulator.command(arch), "-nodefaults", "-no-user-config",
            "-display", "none", "-no-reboot", "-nic", "none",
            "-M", arch.board, "-accel", accelerator, "-cpu", job.cpu,
            "-smp", smp, "-m", job.memory, *numa(job),
            "-kernel", str(job.kernel.image)]


def kvm_works(job: Job) -> bool:
    """Some machines have a /dev/kvm under which every guest hangs."""
    if not (job.kernel.arch.native and os.access("/dev/kvm", os.W_OK) and
            re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())):
        return False
    try:  # with no root, the kernel boots to the end and panics
        probe = subprocess.run(
            bare(job, "kvm") + ["-append", "panic=-1"], capture_output=True,
            stdin=subprocess.DEVNULL, timeout=KVM_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0


def command(job: Job, kvm: bool, scratch: Path, initramfs: Path,
            control: int, monitor: int) -> list[str]:
    """The console and the job's output go to files in `scratch`."""
    append = [f"console={job.kernel.arch.console}", *KERNEL_ARGUMENTS,
              *(["panic_on_warn=1"] if job.kernel.name == "debug" else []),
              *job.append]
    words = bare(job, "kvm" if kvm else "tcg") + [
        "-initrd", str(initramfs), "-append", " ".join(append),
        "-chardev", f"socket,id=control,fd={control}",
        "-chardev", f"socket,id=monitor,fd={monitor}",
        "-mon", "monitor,mode=control",
        "-serial", "chardev:console", "-device", "virtio-serial-pci"]
    for name in STREAMS:
        words += ["-chardev", f"file,id={name},path={escaped(scratch / name)}"]
    for number, name in enumerate(("stdout", "stderr", "control"), 1):
        words += ["-device", f"virtserialport,chardev={name},nr={number}"]
    for export in job.exports():
        words += ["-virtfs",
                  f"local,path={escaped(export.host)},mount_tag={export.tag},"
                  "security_model=none,multidevs=remap,"
                  f"readonly={'off' if export.writable else 'on'}"]
    return words
