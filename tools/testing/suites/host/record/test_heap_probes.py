# SPDX-License-Identifier: GPL-2.0
"""Where --heap puts its probes, held against objdump; and what it refuses."""

import re
from pathlib import Path

import pytest

from urstest import BUILD, UREGSAMPLE, program, run

TOOL = BUILD / "suites/unit/heap_probes"
X86 = Path("/usr/lib/x86_64-linux-gnu")


def instruction_at(path, offset):
    """Decoded from well before, so that a wrong boundary would show."""
    listing = run("objdump", "-D", "-b", "binary", "-m", "i386:x86-64",
                  f"--start-address={offset - 256}", "--no-show-raw-insn",
                  f"--stop-address={offset + 16}", path).stdout
    found = re.search(rf"(?m)^ *{offset:x}:\t(\S+)", listing)
    return found and found[1]


@pytest.mark.parametrize("path", [
    X86 / "libc.so.6", X86 / "libjemalloc.so.2", X86 / "libmimalloc.so.2",
    X86 / "libtcmalloc_minimal.so.4", "heap/musl-static"], ids=str)
def test_probes_are_on_instructions_and_frees_come_first(path):
    path = path if isinstance(path, Path) else program(path)
    probes = [line.split() for line in run(TOOL, path).stdout.splitlines()]
    roles = "".join(role[0] for role, _ in probes)
    assert re.fullmatch("[fu]+r+[am]+", roles)
    for role, offset in probes:
        mnemonic = instruction_at(path, int(offset))
        assert mnemonic, f"no instruction starts at {offset}"
        assert role != "return" or mnemonic in ("ret", "jmp"), offset


def test_a_library_that_only_wraps_malloc_gets_none():
    assert run(TOOL, X86 / "libstdc++.so.6").stdout == ""


def test_32_bit_code_is_refused():
    result = run(TOOL, program("stacks/i386"), status=1)
    assert "only 64-bit code" in result.stderr


@pytest.mark.parametrize("options, message", [
    (["-a"], "needs whole processes"),
    (["-t", "1"], "needs whole processes"),
    (["--off-cpu"], "no other event"),
    (["-e", "faults"], "no other event"),
    (["-F", "99"], "--heap and tracepoints take -c"),
    (["--source", "perf"], "sampling allocations"),
])
def test_options_that_do_not_go_with_heap(options, message):
    result = run(UREGSAMPLE, "record", "--heap", *options, "true", status=2)
    assert message in result.stderr
