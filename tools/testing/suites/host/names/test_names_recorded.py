# SPDX-License-Identifier: GPL-2.0
"""Names that depend on the caller, the time or the process's memory."""

import os
import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from naming import address_of, build, build_id_of, symbolizer, waiting
from urstest import UREGSAMPLE, run

pytestmark = pytest.mark.perf
# Lazy binding would make the dynamic loader a callee of our functions.
RECORD = ["env", "LD_BIND_NOW=1", UREGSAMPLE, "record", "--source", "perf",
          "-o"]
BOOKKEEPING = r"announce|clock|_\[k\]|vdso|@plt"


def report(*words):
    return run(UREGSAMPLE, "report", *words).stdout


def stacks_of(*words):
    """Samples by the user frames below main, unless taken in the C library."""
    stacks = Counter()
    for line in report("--format", "folded", "--exclude", "dsos=libc.so.6",
                       *words).splitlines():
        stack, count = line.rsplit(" ", 1)
        found = re.search(r";main(?:_\[g\])?;(.*)", stack)
        if found and not re.search(BOOKKEEPING, found[1]):
            stacks[found[1]] += int(count)
    return stacks


def record(*command):
    done = run(*RECORD, "p.urs", *command)
    return stacks_of("-i", "p.urs"), done


def callees(stacks, caller):
    found = Counter()
    for stack, count in stacks.items():
        frames = re.sub(r"_\[[gj]\]", "", stack).split(";")
        if frames[0] == caller and len(frames) > 1:
            found[frames[1]] += count
    return found


@pytest.mark.parametrize("cc, flags, by_caller", [
    ("gcc", "-fuse-ld=lld", True), ("gcc", "-fuse-ld=gold -gdwarf-4", True),
    ("clang", "-fuse-ld=mold -gsplit-dwarf", True),
    ("gcc", "-fuse-ld=lld -g0", False)])
def test_folded_function_has_its_callers_name_or_both(cc, flags, by_caller):
    path = build("prog", "folded.c", "-ffunction-sections", "-Wl,--icf=all",
                 *flags.split(), cc=cc)
    stacks, _ = record(path)
    both = "add_row | add_row_fast"
    assert [set(callees(stacks, f"{name}_user"))
            for name in ("slow", "fast", "indirect")] \
        == ([{"add_row"}, {"add_row_fast"}, {both}] if by_caller
            else [{both}] * 3)


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    return build(tmp_path_factory.mktemp("moved") / "moved", "moved.c",
                 "-fno-toplevel-reorder")


@pytest.mark.parametrize("memory", ["anon", "memfd"])
def test_moved_code_keeps_its_names(moved, memory):
    stacks, _ = record(moved, memory)
    assert set(stacks) - {"work"} == {"work;relocated"}


def names_in_moved_code(*command):
    record("--duration", "1", *command)
    return set(re.findall(r"relocated|\[jit\]",
                          report("-i", "p.urs", "--format", "folded")))


@pytest.mark.parametrize("memory, name", [
    ("anon", "relocated"), ("memfd", "relocated"), ("other", "[jit]")])
def test_code_moved_before_the_recording(moved, memory, name):
    with waiting(moved, memory, "wait") as process:
        assert names_in_moved_code("-p", process.pid) == {name}


def test_other_code_over_a_program_does_not_get_its_names(moved):
    assert names_in_moved_code("--", moved, "other", "wait") == {"[jit]"}


@pytest.mark.parametrize("container", ["zip", "program"])
def test_elf_file_inside_another(container):
    library = build("inner.so", "embedded.c", "-DLIBRARY", "-shared", "-fPIC",
                    "-nostdlib", "-Wl,-e,inside")
    loader = build("loader", "embedded.c")
    base = 1 << 20
    if container == "zip":
        with zipfile.ZipFile("outer", "w") as archive:
            archive.writestr("a", bytes(base - 2 * len(b"a") - 60))
            archive.write(library, "b")
    else:
        Path("outer").write_bytes(loader.read_bytes().ljust(base, b"\0")
                                  + library.read_bytes())
    stacks, done = record(loader, "outer", base)
    assert set(stacks) - {"inside"} == {"inside;innermost"}
    assert "outer" not in done.stderr
    with symbolizer() as asked:
        found = asked.ask("code", f"{os.getcwd()}/outer@{base:#x}",
                          build_id_of(library), address_of(library, "inside"))
    assert found["names"][0][0] == "inside"


@pytest.fixture(scope="module")
def jit_reuse(tmp_path_factory):
    return build(tmp_path_factory.mktemp("jit") / "jit", "jit_reuse.c")


@pytest.mark.parametrize("format", ["map", "dump"])
def test_reused_jit_address_has_the_name_of_its_time(jit_reuse, format):
    stacks, done = record(jit_reuse, format)
    Path(f"/tmp/perf-{done.stdout.strip()}.map").unlink(missing_ok=True)
    doubt = {"jit_odd | jit_two"} if format == "map" else set()
    assert set(callees(stacks, "run_odd")) - doubt == {"jit_odd"}
    assert set(callees(stacks, "run_even")) - doubt == {"jit_two"}


def test_unnamed_jit_code_is_one_row_for_each_process(jit_reuse):
    _, done = record("sh", "-c", f"{jit_reuse} none; {jit_reuse} none")
    rows = re.findall(r"\[jit[^]]+\]", report("-i", "p.urs", "--format", "top"))
    assert sorted(rows) == sorted(f"[jit pid {pid}]"
                                  for pid in done.stdout.split())


def test_overloads_show_parameters_only_where_names_would_clash():
    path = build("prog", "overloads.cpp", cc="g++")
    os.mkdir("runs")
    for half in "ab":
        run(*RECORD, f"runs/{half}.urs", path, half)
    assert set(stacks_of("-i", "runs/a.urs")) \
        == {"put", "Table::scan_[i]", "single"}
    assert set(stacks_of("-i", "runs")) == {
        "put(int)", "put(double, char)", "Table::scan()_[i]",
        "Table::scan() const_[i]", "single"}
    assert set(stacks_of("-i", "runs", "--symbols", "put")) \
        == {"put(int)", "put(double, char)"}
