# SPDX-License-Identifier: GPL-2.0
"""The recipe and the merging of frames, on a Python that ptrace has stopped."""

import collections
import struct
from pathlib import Path

import pytest

from conda_forge import install
from python_stacks import (CASES, CHECKPOINTS, DEBIAN, SHORT_CALLS, Frame,
                           assert_checkpoints, each_python, impossible,
                           outline, python_frames, python_of)
from urstest import BUILD, SOURCE, UREGSAMPLE, program, run


def parse(text):
    if "|" not in text:
        return text
    function, file, line = text.split("|")
    return Frame(function, file, int(line))


def trace(*command, **options):
    """What the command has printed, and the end and stack of each stop."""
    done = run(BUILD / "suites/unit/trace_python", *command, **options)
    return done.stderr, [(end, list(map(parse, frames))) for end, *frames in
                         (line.split("\t") for line in
                          done.stdout.splitlines())]


def ask(python, expression):
    return run(python, "-c", f"import sys, sysconfig; print({expression})"
               ).stdout.strip()


@each_python
def test_stacks_are_those_that_python_reports(package):
    assert_checkpoints(*trace(python_of(package), CHECKPOINTS, *CASES))


@each_python
@pytest.mark.parametrize("warm_up", [
    pytest.param(0, marks=pytest.mark.slow), 100])
def test_no_instruction_has_an_impossible_stack(package, warm_up):
    python = python_of(package)
    _, steps = trace(python, SHORT_CALLS, "step", warm_up)
    whole = [stack for end, stack in steps if end == "root"]
    assert not impossible(python, whole)
    assert all(outline(stack).startswith("- <module> ") for stack in whole)
    assert {"add_leaf", "negate_leaf", "produce_leaf", "catch", "closure",
            "__await__", "__init__", "__del__", "doubled"} <= {
        frame.function.split(".")[-1] for stack in whole
        for frame in python_frames(stack)}

    ends = collections.Counter(end for end, _ in steps)
    print(ends)
    assert ends.keys() <= {"root", "walk-cut"}
    assert ends["walk-cut"] < 0.05 * len(steps)
    assert all(Frame("", "[python]", 0) in stack
               for end, stack in steps if end != "root")


@each_python
def test_library_that_a_program_opens(package):
    python = python_of(package)
    library = Path(ask(python, "'%(LIBDIR)s/libpython%(LDVERSION)s.so.1.0'"
                       " % sysconfig.get_config_vars()"))
    if not library.exists():
        pytest.skip(f"{package} comes without a shared library")
    assert_checkpoints(*trace(
        program("python/embed"), library, CHECKPOINTS, "callbacks", "threads",
        env={"PYTHONHOME": ask(python, "sys.prefix")}))


def test_stack_that_is_too_deep_is_marked_and_keeps_its_leaf():
    _, [(end, stack)] = trace(DEBIAN, "-c", """if True:
        import signal, sys
        def down(n):
            return down(n - 1) if n else signal.raise_signal(signal.SIGURG)
        sys.setrecursionlimit(10**6)
        down(100000)""")
    missing, *frames = python_frames(stack)
    assert (end, missing) == ("walk-cut", Frame("", "[python]", 0))
    assert len(frames) > 5000
    assert set(frames) == {Frame("down", "<string>", 4)}


def test_long_names_do_not_use_up_the_steps():
    _, [(end, stack)] = trace(DEBIAN, "-c", """if True:
        import signal
        def odd(n):
            return even(n - 1) if n else signal.raise_signal(signal.SIGURG)
        def even(n):
            return odd(n - 1)
        for each in odd, even:
            each.__code__ = each.__code__.replace(
                co_qualname=each.__name__.ljust(32000, "x"))
        odd(200)""")
    assert (end, len(python_frames(stack))) == ("root", 202)


def patched(python, symbol, offset, value):
    """A copy of the interpreter, with another word in one of its variables."""
    data = bytearray(python.read_bytes())
    address, = (int(words[0], 16) for words in map(
        str.split, run("nm", "-D", python).stdout.splitlines())
        if words[-1] == symbol)
    for kind, *numbers in (line.split()[:5] for line in run(
            "readelf", "-lW", python).stdout.splitlines() if " LOAD " in line):
        at, start, _, size = (int(number, 16) for number in numbers)
        if start <= address < start + size:
            struct.pack_into("<Q", data, address - start + at + offset, value)
    copy = Path("patched").resolve()
    copy.write_bytes(data)
    copy.chmod(0o755)
    return copy


def assert_native_only(python, prefix, reason):
    printed, [(end, stack)] = trace(python, CHECKPOINTS, "callbacks",
                                    env={"PYTHONHOME": str(prefix)})
    assert (end, outline(stack)) == ("root", "-")
    assert [line for line in printed.splitlines() if "Python frames" in line
            and str(python) in line and reason in line], printed


def test_unknown_version_gets_native_frames_and_a_reason():
    assert_native_only(patched(DEBIAN, "Py_Version", 0, 0x036300f0), "/usr",
                       "version 3.99 is unknown")


@pytest.mark.slow
def test_debug_offsets_that_differ_get_native_frames_and_a_reason():
    prefix = install("python=3.13")
    current_frame = 184
    assert_native_only(
        patched(prefix / "bin/python3", "_PyRuntime", current_frame, 80),
        prefix, "its structures differ")


@pytest.mark.perf
def test_without_the_module_the_summary_says_what_to_do():
    summary = run(UREGSAMPLE, "record", "--source", "perf", "--user-only",
                  "--no-inline", DEBIAN, SHORT_CALLS, 0.1).stderr
    assert summary.count("no frames without the module") == 1
    assert "_PyEval_EvalFrameDefault" in run(UREGSAMPLE, "report").stdout


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_table_is_what_its_script_generates():
    install("python=3.9")
    assert (run(SOURCE / "tools/scripts/python-layouts", timeout=1800).stdout ==
            (SOURCE / "user/runtimes/python/layouts.c").read_text())
