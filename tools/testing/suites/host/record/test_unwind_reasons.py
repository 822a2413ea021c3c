# SPDX-License-Identifier: GPL-2.0
"""A cut stack has its true reason, and following the remedy makes it whole.

The remedies that ask for the module are followed in test_unwind_device.py.
"""

import re
import shutil
from pathlib import Path

import pytest

from naming import split_debug
from stack_shapes import (GUESSED_MAIN, MAIN, assert_exact, busy_stacks,
                          cut_reasons, folded_stacks)
from urstest import SOURCE, UREGSAMPLE, program, run

pytestmark = pytest.mark.perf

SOURCES = SOURCE / "tools/testing/programs/unwinding"
OPAQUE = f"{MAIN} opaque spin"


def record(*words):
    """The summary, and the stacks."""
    done = run(UREGSAMPLE, "record", "--source", "perf", "--user-only",
               "--no-inline", "-o", "out.folded", *words)
    return done.stderr, folded_stacks(Path("out.folded").read_text())


def assert_cut(reason, remedy, *words):
    summary, stacks = record(*words)
    assert cut_reasons(busy_stacks(stacks)) == {reason}
    assert re.search(rf"{reason}: .*{remedy}", summary), summary


def assert_whole(*words):
    assert cut_reasons(busy_stacks(record(*words)[1])) == {None}


def opaque(*flags):
    run("gcc", "-O2", *flags, "-o", "prog", SOURCES / "calls_opaque.c",
        SOURCES / "opaque.S")
    return "./prog"


def test_raise_the_stack_size():
    command = "--", program("stacks/pie"), "deep", 40, 1000
    assert_cut("stack too large", "raise --stack-size", "--stack-size", "8KiB",
               *command)
    assert_whole("--stack-size", "32KiB", *command)


def test_rebuild_with_unwind_tables():
    assert_cut("no unwind info", "rebuild with unwind tables", opaque())
    assert_exact(OPAQUE, record(opaque("-DTABLES=.eh_frame"))[1])


def test_install_debug_files():
    split_debug(opaque("-DTABLES=.debug_frame"), "prog.debug")
    run("objcopy", "--add-gnu-debuglink=prog.debug", "prog")
    Path("prog.debug").rename("elsewhere")
    summary, _ = record("./prog")
    assert "no unwind info: install debug files" in summary
    Path("elsewhere").rename("prog.debug")
    assert_exact(OPAQUE, record("./prog")[1])


def test_rebuild_a_damaged_binary():
    path = Path(opaque("-DTABLES=.eh_frame"))
    # def_cfa_offset 8208, made an instruction that does not exist.
    path.write_bytes(path.read_bytes().replace(b"\x0e\x90\x40", b"\x3f\0\0"))
    assert_cut("damaged unwind info", "rebuild the binary", "./prog")
    assert_whole(opaque("-DTABLES=.eh_frame"))


def test_correct_the_directives():
    assert_cut("implausible frame", r"correct the \.cfi directives",
               opaque("-DTABLES=.eh_frame", "-DCFA_OFFSET=0"))
    assert_whole(opaque("-DTABLES=.eh_frame"))


def test_leave_out_the_unwinder():
    command = "--", program("stacks/i386"), "plain", 40
    assert_cut("unsupported code", "--unwinder, leave that out", "--unwinder",
               "libunwind", *command)
    assert_whole(*command)


def perf_record(*words):
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u",
        "--call-graph", "dwarf", *words)


def perf_stacks():
    return folded_stacks(run(UREGSAMPLE, "report", "-i", "perf.data",
                             "--no-inline", "--format", "folded").stdout)


def test_leave_out_the_choice_of_registers():
    perf_record("--user-regs=ip,sp", "--", program("stacks/pie"), "realigned",
                40)
    assert cut_reasons(busy_stacks(perf_stacks())) == {"register not known"}
    perf_record("--", program("stacks/pie"), "realigned", 40)
    assert cut_reasons(busy_stacks(perf_stacks())) == {None}


def test_keep_the_binary_in_place():
    shutil.copy(program("stacks/pie"), "prog")
    perf_record("--", "./prog", "plain", 40)
    Path("prog").rename("elsewhere")
    assert "binary not readable" in cut_reasons(perf_stacks())
    Path("elsewhere").rename("prog")
    assert cut_reasons(busy_stacks(perf_stacks())) == {None}


def test_an_untouched_page_is_a_hole_and_no_other_stack():
    assert_cut("stack not readable", "record with the module", "--",
               program("stacks/pie"), "big-frame", 40)


def test_a_signal_stack_is_another_stack_and_no_hole():
    assert_cut("continues on another stack", "record with the module", "--",
               program("stacks/pie"), "altstack", 40)


def test_the_red_zone_is_not_blamed_on_swapping():
    command = "--", program("stacks/pie"), "red-zone", 40
    assert_cut("red zone not copied", "record with the module", "--unwinder",
               "libunwind", *command)
    assert_exact(f"{GUESSED_MAIN} calls_cipher? red_zone_spin",
                 record(*command)[1])


def test_start_up_code_that_ends_in_a_return_is_a_root():
    run("gcc", "-nostdlib", "-static", "-o", "prog", SOURCES / "start_up.S")
    assert_exact("start_up spin", record("./prog")[1])


@pytest.mark.parametrize("flags", [
    "", "-static-libgcc -static-libstdc++", "-fno-omit-frame-pointer"])
def test_a_throw_has_no_false_callers(flags):
    run("g++", "-O2", *flags.split(), "-o", "prog", SOURCES / "throws.cpp")
    _, stacks = record("-F", 10000, "./prog")
    functions = re.compile(r"\b(?:main|catcher|cleans_up|thrower)\b")
    ours = {" ".join(functions.findall(stack))
            for stack in stacks if "_Unwind_RaiseException" in stack.split()}
    # While libgcc installs the cleanup, that is its caller.
    assert ours == {"main catcher cleans_up thrower", "main catcher cleans_up"}
    assert cut_reasons(stack for stack in stacks if "_Unwind_R" in stack) == {
        None}
