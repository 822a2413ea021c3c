# SPDX-License-Identifier: GPL-2.0
"""The file that is read is the one that was mapped, or none."""

import fcntl
import os
import re
import shutil
import struct
import sys
import time
from pathlib import Path

import pytest

from naming import (INLINED, build, build_id_of, mapping_of, offset_of,
                    symbolizer, waiting)
from urstest import SANITIZED, UREGSAMPLE, program, run

FS_IOC_GETVERSION = 0x80087601
# Then only /proc/PID/exe and /proc/PID/fd lead to a deleted file.
NO_MAP_FILES = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"] \
    if os.geteuid() == 0 else []


@pytest.fixture(scope="module")
def probe():
    offset = offset_of(program("names-outer"), "probe")
    assert offset == offset_of(program("names-other"), "probe")
    return offset


@pytest.fixture
def prog():
    return Path(shutil.copy(program("names-outer"), "prog")).resolve()


def rebuild(path):
    path.unlink()
    shutil.copy(program("names-other"), path)


def overwrite(path):
    # File times come from a clock that steps once a tick.
    time.sleep(0.02)
    shutil.copy2(program("names-other"), path)


def inode_of(path):
    status = path.stat()
    return {"device": status.st_dev, "inode": status.st_ino}


def assert_refused(asked, file, probe, cause):
    assert asked.function(file, probe) is None
    assert asked.function(file, probe + 1) is None
    [warning] = asked.warnings()
    assert cause in warning


@pytest.mark.parametrize("prefix", [[], NO_MAP_FILES], ids=["all", "few"])
@pytest.mark.parametrize("change", [Path.unlink, rebuild])
def test_file_changed_while_it_runs(prog, probe, change, prefix):
    with waiting(*prefix, prog) as process, symbolizer(*prefix) as asked:
        mapping = mapping_of(process.pid, "prog") | {"seen_at": time.time_ns()}
        change(prog)
        assert asked.names(asked.get(**mapping), probe) == INLINED


def test_file_stays_readable_once_it_is_held(prog, probe):
    with symbolizer() as asked:
        file = asked.get(prog, **inode_of(prog))
        rebuild(prog)
        assert asked.names(file, probe) == INLINED


@pytest.mark.parametrize("prefix", [[], NO_MAP_FILES], ids=["all", "few"])
def test_memfd(prog, probe, prefix):
    with open(os.memfd_create("inside"), "wb") as memfd:
        memfd.write(prog.read_bytes())
        memfd.flush()
        with waiting(*prefix, f"/proc/self/fd/{memfd.fileno()}",
                     pass_fds=[memfd.fileno()]) as process, \
                symbolizer(*prefix) as asked:
            file = asked.get(**mapping_of(process.pid, "memfd:inside"))
            assert not file["jit"]
            assert asked.names(file, probe) == INLINED


@pytest.mark.parametrize("change", [rebuild, overwrite])
@pytest.mark.parametrize("proof", ["inode", "build ID"])
def test_file_changed_before_it_is_opened(prog, probe, change, proof):
    known = inode_of(prog) | {"seen_at": time.time_ns()} \
        if proof == "inode" else {"build_id": build_id_of(prog)}
    time.sleep(0.02)
    change(prog)
    with symbolizer() as asked:
        assert_refused(asked, asked.get(prog, **known), probe, "replaced")


def test_new_hard_link_to_an_installed_file_is_no_change(prog, probe):
    if run("stat", "-c%W", prog).stdout.strip() == "0":
        pytest.skip("this file system has no birth times")
    os.utime(prog, (1e9, 1e9))
    known = inode_of(prog) | {"seen_at": time.time_ns()}
    time.sleep(0.02)
    os.link(prog, "cached")
    with symbolizer() as asked:
        assert asked.function(asked.get(prog, **known), probe) == "outer"


def test_same_inode_number_on_another_device(prog, probe):
    known = inode_of(prog)
    known["device"] += 1
    if run("stat", "-fc%T", ".").stdout.strip() in ("overlayfs", "btrfs"):
        pytest.skip("this file system has no single device")
    with symbolizer() as asked:
        assert_refused(asked, asked.get(prog, **known), probe, "replaced")


def test_reused_inode_number(prog, probe):
    try:
        with prog.open() as file:
            [generation] = struct.unpack(
                "I4x", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8)))
    except OSError:
        pytest.skip("this file system has no inode generations")
    with symbolizer() as asked:
        file = asked.get(prog, generation=generation, **inode_of(prog))
        assert asked.function(file, probe) == "outer"
        file = asked.get(prog, generation=generation + 1, **inode_of(prog))
        assert_refused(asked, file, probe, "replaced")


def test_file_overwritten_after_it_is_opened(prog, probe):
    with symbolizer() as asked:
        old = asked.get(prog, **inode_of(prog))
        assert asked.get(prog, **inode_of(prog))["id"] == old["id"]
        assert asked.function(old, offset_of(prog, "main")) == "main"
        overwrite(prog)
        assert_refused(asked, old, probe, "overwritten")
        new = asked.get(prog, **inode_of(prog))
        assert asked.function(new, probe) == "other"


@pytest.mark.parametrize("build_id", ["0x1234abcd", "none"])
def test_two_files_with_one_build_id_or_none(build_id):
    with symbolizer() as asked:
        for name in "outer", "other":
            path = build(name, "main.c", "inlines.c", f"-Douter={name}",
                         f"-Wl,--build-id={build_id}")
            file = asked.get(path, **inode_of(path),
                             build_id=build_id[2:] * (build_id != "none"))
            assert asked.function(file, offset_of(path, "probe")) == name


def test_perf_cache_has_what_was_rebuilt(prog, probe):
    digits = build_id_of(prog)
    run("perf", "buildid-cache", "--add", prog, env={"HOME": os.getcwd()})
    rebuild(prog)
    with symbolizer() as asked:
        assert asked.names(asked.get(prog, build_id=digits), probe) == INLINED


def vdso_names(asked, **mapping):
    file = asked.get(**mapping)
    return {asked.function(file, offset) for offset in range(0, 8192, 4)}


def test_vdso_of_both_widths_after_the_process_is_gone():
    path = build("prog32", "main.c", "inlines.c", "-static",
                 cc="i686-linux-gnu-gcc")
    try:
        with waiting(path) as process, symbolizer() as asked:
            mapping = mapping_of(process.pid, "[vdso]")
            alive = vdso_names(asked, **mapping)
    except OSError:
        pytest.skip("this kernel does not run 32-bit programs")
    assert {"__kernel_vsyscall", "__vdso_clock_gettime"} <= alive
    with symbolizer() as asked:
        wide = vdso_names(asked, path="[vdso]", start=1 << 46, end=2 << 46)
        assert "__vdso_clock_gettime" in wide
        assert "__kernel_vsyscall" not in wide
        assert vdso_names(asked, **mapping) == alive


def test_vdso_of_another_kernel():
    with symbolizer() as asked:
        assert vdso_names(asked, path="[vdso]", build_id="ab" * 20) == {None}


@pytest.mark.skipif(SANITIZED, reason="the sanitizers keep freed memory")
def test_many_files_take_bounded_memory_and_descriptors():
    python = Path(sys.executable).resolve()
    offset = offset_of(python, int(re.search(
        r"(\w+) T Py_Main\n", run("nm", "-D", python).stdout)[1], 16))
    with symbolizer("prlimit", "--nofile=64", no_inline=True) as asked:
        for n in range(600):
            os.symlink(python, f"link{n}")
            file = asked.get(f"link{n}")
            assert asked.function(file, offset) == "Py_Main"
            if n % 2:
                asked.ask("drop", file["handle"])
        assert asked.memory("VmHWM") < 60 << 20


@pytest.mark.perf
def test_report_is_the_same_without_the_binaries(prog):
    def reports():
        return [run(UREGSAMPLE, "report", "--format", name).stdout
                for name in ("folded", "top", "script")]

    run(UREGSAMPLE, "record", "--source", "perf", "--", prog, "200")
    first = reports()
    assert ";main;outer" in first[0]
    rebuild(prog)
    assert reports() == first
    prog.unlink()
    assert reports() == first
