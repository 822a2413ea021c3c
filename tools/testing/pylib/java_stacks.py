# SPDX-License-Identifier: GPL-2.0
"""Records programs/java/Shapes.java, and checks its stacks by its source."""

import contextlib
import gzip
import re
import shutil
import subprocess
from collections import Counter

import pytest

import conda_forge
from live import record
from protobuf_wire import Message
from reports import folded, report
from urstest import BUILD, IN_GUEST, SOURCE, spawn

LINES = (SOURCE / "tools/testing/programs/java/Shapes.java"
         ).read_text().splitlines()
# perf copies no more. The module's default is enough.
WHOLE_STACKS = [] if IN_GUEST else ["--stack-size", 65000]
# Without libc's debug file, a thread's first two functions have no names.
ROOT = (r"[^;]+;((_*clone3?|thread_start);start_thread;|"
        r"(\[libc\.so\.6\];){2}thread_native_entry;).*"
        r"JavaCalls::call_helper;call_stub;Shapes\$Worker\.run")

# What each shape must be seen to call. Marks such as _[j] are left out.
SHAPES = {
    "calls": r"Shapes\.calls(;Shapes\.tree){10}",
    "virtual": r"Shapes\.virtual;Shapes\$[ABC]\.step",
    "adapters": r"Shapes\.adapters;Shapes\.interpreted",
    "deoptimized": r"Shapes\.deoptimized;Shapes\.dependent;"
                   r"Shapes\.interpreted;Shapes\.tree",
    "exceptions": r"Shapes\.exceptions(;Shapes\.fail){3}",
    "garbage": r"Shapes\.garbage;",
    "jni": r"Shapes\.jni;.*java\.util\.zip\.Deflater\.deflateBytesBytes;"
           r"Java_java_util_zip_Deflater_deflateBytesBytes;",
    "kernel": r"Shapes\.kernel;java\.io\.FileInputStream\.read;"
              r"java\.io\.FileInputStream\.readBytes;",
}
VERSIONS = [pytest.param(version, marks=[
    pytest.mark.slow, pytest.mark.conda(f"openjdk={version}")])
    for version in (21, 25)]


def java(version=None):
    """Debian's JVM, or that version from conda-forge."""
    if version:
        return conda_forge.install(f"openjdk={version}") / "lib/jvm/bin/java"
    return shutil.which("java") or pytest.skip("this machine has no Java")


def shapes_command(shapes, ms, version=None, flags=()):
    return [java(version), *flags, "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=exclude,Shapes::interpreted", "-cp",
            BUILD / "programs/java", "Shapes", ms, *shapes]


@contextlib.contextmanager
def started(command, **options):
    """A JVM that waits for a byte of input before its work, and after it."""
    with spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
               bufsize=0, **options) as process:
        assert process.stdout.readline() == b"started\n"
        yield process


def record_running(process, *options):
    """Attaches to the JVM for as long as it works. Returns the summary."""
    return record(*WHOLE_STACKS, *options, "-p", process.pid, "sh", "-c",
                  "printf x; read done", stdin=process.stdout,
                  stdout=process.stdin).stderr


def unmarked(stacks):
    found = Counter()
    for stack, count in stacks.items():
        found[re.sub(r"_\[[a-z]\]|\([^;]*\)", "", stack)] += count
    return found


def calls_with_lines():
    """Each (caller, its line, callee) in the profile."""
    top = Message(gzip.decompress(report("--format", "pprof", text=False)))
    strings = top.texts(6)
    names = {each[1]: strings[each[2]].split("(")[0] for each in top.all(5)}
    places = {each[1]: [(names[line[1]], line[2]) for line in each.all(4)]
              for each in top.all(4)}
    for sample in top.all(2):
        frames = [place for at in sample.numbers(1) for place in places[at]]
        for (callee, _), (caller, line) in zip(frames, frames[1:]):
            yield caller, line, callee


def assert_true_callers():
    """Each caller is at a line that names its callee."""
    ours = re.compile(r"Shapes(\$\w+)?\.(\w+)")
    calls = {(caller, line, match[2])
             for caller, line, callee in calls_with_lines()
             if ours.fullmatch(caller) and (match := ours.fullmatch(callee))}
    assert calls
    assert not [(caller, line, callee) for caller, line, callee in calls
                if not re.search(rf"\b{callee}\(", LINES[line - 1])]


def assert_whole_stacks(shapes, allowed_cuts=()):
    stacks = unmarked(folded())
    for shape in shapes:
        own = {stack: count for stack, count in stacks.items()
               if stack.startswith(f"{shape};")}
        assert any(re.match(rf"{ROOT};Shapes\.once;{SHAPES[shape]}", stack)
                   for stack in own), (shape, own)
        cut = {stack: count for stack, count in own.items()
               if "[truncated" in stack and
               not any(reason in stack for reason in allowed_cuts)}
        assert sum(cut.values()) <= 5 + sum(own.values()) / 50, cut
        assert not [stack for stack in own if ";Shapes" in stack and
                    "[truncated" not in stack and not re.match(ROOT, stack)]
    assert_true_callers()
