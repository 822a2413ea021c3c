# SPDX-License-Identifier: GPL-2.0
"""Run a command in a Debian guest that has the uregsample module loaded.

The output and the exit status are the command's. A hang gives status 124;
a kernel warning, a failed unload or any other failure of the guest gives 125.
"""

import argparse
import os
import signal
import sys
from pathlib import Path

from . import arch, build, catalog, guest, host, qemu, roots
from .job import Job

STATUS_HANG = 124
STATUS_FAILURE = 125


def folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def positive(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name, value


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/testing/vm/run", description=__doc__,
        usage="%(prog)s [OPTION]... -- COMMAND...")
    add = parser.add_argument
    add("--arch", choices=arch.BY_NAME, default=arch.HOST.name, metavar="A",
        help="x86_64 or arm64 (default: %(default)s)")
    add("--kernel", default=catalog.DEFAULT, metavar="K",
        help=f"{', '.join(catalog.NAMES['x86_64'])} (default: %(default)s)")
    add("--share", type=folder, metavar="DIR",
        help="the working folder, writable, at the same path "
        "(default: the guest's own /tmp)")
    add("--root", type=folder, metavar="DIR",
        help="boot this Debian tree with nothing of ours built or loaded; "
        "changes to it are dropped")
    add("--init", default="", metavar="PROGRAM",
        help="with --root: make this process 1, beside the command")
    add("--cpus", type=positive, default=2, metavar="N",
        help="virtual CPUs (default: %(default)s)")
    add("--nodes", type=positive, default=1, metavar="N",
        help="NUMA nodes, which share the CPUs and the memory evenly")
    add("--cpu", metavar="MODEL",
        help="QEMU's CPU model: max, the default, is AMD; Nehalem is Intel")
    add("--memory", default="2G", metavar="SIZE",
        help="the guest's memory (default: %(default)s)")
    add("--append", action="append", default=[], metavar="ARGS",
        help="more for the kernel's command line, such as pti=on")
    add("--timeout", type=positive, default=900, metavar="SECONDS",
        help="when to call it a hang (default: %(default)s)")
    add("--env", type=assignment, action="append", default=[],
        metavar="NAME=VALUE", help="set a variable for the command")
    add("--no-load", action="store_true",
        help="leave loading $URS_MODULE to the command")
    add("--emulate", action="store_true",
        help="never use KVM; vm-singlestep needs this")
    add("--console", action="store_true",
        help="show the kernel's console on standard error")
    add("--make", action="append", default=[], metavar="TARGET",
        help="also build this make target for the guest")
    add("--no-build", action="store_true", help="use what is built already")
    add("--build", default=host.SOURCE / "build", type=Path, metavar="DIR",
        help="the build folder, as make's O (default: build)")
    add("command", nargs="+", help=argparse.SUPPRESS)
    return parser


def plan(options: argparse.Namespace) -> Job:
    target = arch.BY_NAME[options.arch]
    if not target.native:
        host.install(f"vm-{target.name}")
    return Job(kernel=catalog.get(options.kernel, target),
               command=options.command,
               root=options.root or (Path("/") if target.native
                                     else roots.sysroot(target)),
               whole_root=bool(options.root), init=options.init,
               build=build.folder(options.build.resolve(), target),
               share=options.share, cpus=options.cpus, nodes=options.nodes,
               cpu=options.cpu or target.cpu, memory=options.memory,
               append=options.append, timeout=options.timeout,
               load=not (options.no_load or options.root),
               environment=dict(options.env))


def own_program(job: Job) -> list[str]:
    """Let the command name a file of ours as on the host; list its target."""
    program = Path(job.command[0]).resolve()
    if "/" not in job.command[0]:
        return []
    if program.is_relative_to(job.build):
        job.command[0] = str(program)
        return [build.for_make(program)]
    if program.is_relative_to(host.SOURCE) and program.exists():
        job.command[0] = str(program)
    return []


def build_for(job: Job, options: argparse.Namespace) -> None:
    targets = ["programs", "guest-modules", *own_program(job), *options.make]
    if not options.no_build:
        build.make(job.build, job.kernel.arch,
                   build.module_variables(job.build, job.kernel) + targets)
    job.modules = build.modules(job.build, job.kernel)


def run(options: argparse.Namespace) -> int:
    job = plan(options)
    if not job.whole_root:
        build_for(job, options)
    kvm = not (options.emulate or options.cpu) and qemu.kvm_works(job)
    return guest.run(job, kvm, options.console)


def main() -> int:
    options = parser().parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return run(options)
    except host.Failure as failure:
        host.say(str(failure))
        return (STATUS_HANG if isinstance(failure, guest.Hang)
                else STATUS_FAILURE)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE


if __name__ == "__main__":
    sys.exit(main())
