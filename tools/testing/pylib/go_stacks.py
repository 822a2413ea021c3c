# SPDX-License-Identifier: GPL-2.0
"""The builds of programs/stacks/go, and the stacks that they must give."""

import re

from stack_shapes import Shape, record
from urstest import BUILD

BUILDS = ["plain", "stripped", "pie", "cgo-pie"] + sorted(
    path.name for path in (BUILD / "programs/stacks/go").glob("go1*"))

WORKER = r"runtime\.goexit main\.worker"
# Which of the runtime's functions are inlined differs between versions.
RUNTIME = r"(?: (?:runtime|internal)[./]\S+)*"

# For each shape: a frame, and what must lie above it in every stack.
ON_ONE_STACK = {
    "plain": (r"main\.spin", rf"{WORKER} main\.plain main\.recurse\^100"),
    "panic": (r"main\.spin", rf"{WORKER} main\.panics main\.faults "
              rf"runtime\.sigpanic{RUNTIME} main\.handles"),
    "scheduler": (r"runtime\.gosched_m", r"runtime\.mcall"),
}
ACROSS_STACKS = {
    "systemstack": (r"runtime\.Stack\.func1",
                    rf"{WORKER} main\.usesSystemStack runtime\.Stack "
                    r"runtime\.systemstack"),
    "growth": (r"runtime\.copystack",
               r"runtime\.goexit main\.grows(?: main\.descend)+ "
               r"runtime\.morestack runtime\.newstack"),
    # arm64's vDSO has no CFI, so its caller is marked.
    "vdso": (r"(?:time\.now|runtime\.(?:walltime|nanotime1))\?? \S+",
             rf"{WORKER} main\.readsClock time\.Now(?: time\.\w+)*{RUNTIME}"),
    "signal": (r"runtime\.sigtramp",
               rf"{WORKER} main\.raises syscall\.Tgkill(?: [^?\s]+)+"),
}


def calls_c(function):
    return (rf"main\._Cfunc_{function} runtime\.cgocall runtime\.asmcgocall"
            rf"(?: runtime\.asmcgocall_landingpad)?(?: _cgo_\w+)? {function}")


def calls_go(function):
    return (rf"{function} crosscall2 runtime\.cgocallback{RUNTIME} "
            rf"_cgoexp_\w+(?: main\.{function})?")


IN_C = rf"main\.callsC {calls_c('in_c')}"
CALLED_BACK = (rf"main\.isCalledBack {calls_c('calls_back')} "
               f"{calls_go('callback')}")
NESTED = (rf"{WORKER} main\.nests {calls_c('calls_back_to_c')} "
          + calls_go("reenters"))
WITH_CGO = {
    "cgo": ("c_spin", f"{WORKER} {IN_C}"),
    "callback": (r"main\.spin", f"{WORKER} {CALLED_BACK}"),
    "nested": (r"(?:c_spin|main\.spin)", f"{NESTED} (?:{IN_C}|{CALLED_BACK})"),
    "c-thread": (r"main\.spin", r"\S+ \S+ c_thread calls_back "
                 + calls_go("callback")),
}
LOADER = rf"_start \w+ \S+ main {calls_go('enters')} main\.worker"
IN_A_LIBRARY = {
    "plain": (r"main\.spin", rf"{LOADER} main\.plain main\.recurse\^100"),
    "cgo": ("c_spin", f"{LOADER} {IN_C}"),
}


def record_go(build, names, folder, *options, milliseconds):
    shapes = {name: Shape(f"go/{build}", name, "") for name in names}
    return record(shapes, folder, *options, milliseconds=milliseconds)[1]


def assert_callers(expected, stacks):
    """The runtime's own threads and signals may add a few other stacks."""
    frame, callers = expected
    seen = {stack: count for stack, count in stacks.items()
            if re.search(rf"(?:^| ){frame}(?: |$)", stack)}
    right = sum(count for stack, count in seen.items()
                if re.match(rf"{callers} {frame}(?: |$)", stack))
    assert right >= max(3, 0.8 * sum(seen.values())), seen or stacks
    assert not [stack for stack in seen if stack.startswith("[truncated")]
