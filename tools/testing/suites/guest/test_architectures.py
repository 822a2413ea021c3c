# SPDX-License-Identifier: GPL-2.0
"""Whole, named stacks through the module: x86-64, i386 and arm64."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from sampled import (CALLERS, LIBC, dump, each_build, is_32_bit, outline,
                     sample, symbols)
from urstest import ARM64, UREGSAMPLE, program, run, spawn

VDSO = "[vdso]"
ENOUGH = 10
# Short of a user side are only samples of exec, exit and sigreturn.
NO_USER_SIDE = {"exec", "exit", "no-user-regs"}


def whole_samples(build, function, *options):
    """Those in `function`; all others of the program must be whole too."""
    samples = [each for each in sample(build, function, "-F", 499, *options)
               if each["end"] not in NO_USER_SIDE and each["comm"] in build]
    assert {each["abi"] for each in samples} == {
        32 if is_32_bit(build) else 64}
    # The first and last instructions of a C library have no unwind rules.
    broken = [each for each in samples if each["end"] != "root"]
    assert len(broken) <= 2, broken
    return [each for each in samples if function in symbols(each)]


def having(samples, leaf):
    chosen = [each for each in samples if re.search(leaf, symbols(each)[0]
                                                    or "")]
    assert len(chosen) >= ENOUGH, [symbols(each) for each in samples]
    return chosen


@each_build
def test_leaf_function(build):
    for each in having(whole_samples(build, "leaf"), "^leaf$"):
        assert outline(each) == ["leaf", *CALLERS]


@each_build
def test_system_call(build):
    samples = [each for each in whole_samples(build, "system_calls")
               if each["syscall"] == (173 if ARM64 else
                                      64 if is_32_bit(build) else 110)]
    inner = ["__kernel_vsyscall"] if is_32_bit(build) else []
    for each in having(samples, "vsyscall|getppid"):
        assert each["compat"] == is_32_bit(build)
        assert outline(each) == [VDSO] * len(inner) + [
            LIBC, "system_calls", *CALLERS]
        assert symbols(each)[:len(inner)] == inner
        assert "getppid" in symbols(each)[len(inner)]


@each_build
def test_vdso(build):
    outlines = [outline(each) for each in whole_samples(build, "clocks")]
    inside = [names for names in outlines if names[0] == VDSO]
    assert len(inside) >= ENOUGH
    for names in inside:
        assert names == [VDSO, LIBC, "clocks", *CALLERS]


@each_build
@pytest.mark.parametrize("function", ["signalled", "on_altstack"])
def test_signal_handler(build, function):
    # The handler returns to the vDSO's trampoline, or on x86-64 to libc's.
    between = [VDSO, LIBC] if ARM64 or is_32_bit(build) else [LIBC]
    samples = whole_samples(build, function)
    for each in having(samples, "^leaf$"):
        assert outline(each) == ["leaf", "handler", *between, function,
                                 *CALLERS]
        assert len(each["stack"]) == (2 if function == "on_altstack" else 1)


@each_build
def test_record_and_report(build):
    run(UREGSAMPLE, "record", "--source", "device", "-F", 499, "--",
        program(build), "system_calls")
    stats = json.loads(run(UREGSAMPLE, "report", "--format", "stats").stdout)
    assert stats["source"] == "device"
    folded = run(UREGSAMPLE, "report", "--format", "folded").stdout
    assert re.search(r";_start;.*;main;outer;middle;system_calls;\w*getppid;" +
                     ("__kernel_vsyscall;" if is_32_bit(build) else "") +
                     r".*(syscall|svc)\w*_\[k\]", folded), folded


def test_kernel_and_module_frames_are_named():
    samples = whole_samples("nested_calls", "module_calls")
    listing = run("grep", "-F", "[uregsample]", "/proc/kallsyms").stdout
    ours = {line.split()[2]: int(line.split()[0], 16)
            for line in listing.splitlines()}
    in_module = 0
    for each in samples:
        chain, frames = each["chain"], each["kernel_frames"]
        assert chain["hypervisor"] == []
        assert chain["user"] == [each["frames"][0]["ip"]]
        assert chain["kernel"] == [frame["ip"] for frame in frames]
        assert all(frame["symbol"] for frame in frames)
        own = [frame for frame in frames if "uregsample" in frame["file"]]
        if own and any("sys_ioctl" in frame["symbol"] for frame in frames):
            in_module += 1
            assert outline(each) == [LIBC, "module_calls", *CALLERS]
        for frame in own:
            assert 0 <= int(frame["ip"], 16) - ours[frame["symbol"]] < 4096
    assert in_module >= ENOUGH


def test_sigio_delivers_frames_that_are_long_gone():
    with spawn(program("sigio_self"), "raw", stdin=subprocess.PIPE,
               stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        samples = dump(Path("raw"))
    for each in having(samples, "^gone_inner$"):
        assert outline(each) == ["gone_inner", "gone_outer", "main", LIBC,
                                 "_start"]


@each_build
def test_thread_blocked_in_a_futex(build):
    waits = [each for each in sample(build, "contention", "--off-cpu")
             if each["tid"] != each["pid"] and not each["preempted"] and
             any("futex" in frame["symbol"] for frame in each["kernel_frames"])]
    assert waits
    for each in waits:
        assert outline(each) == [VDSO] * is_32_bit(build) + [
            LIBC, "take_lock", "waiter", LIBC]
        names = symbols(each)
        assert "pthread_mutex_lock" in names[names.index("take_lock") - 1]
