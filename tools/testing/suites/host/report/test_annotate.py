# SPDX-License-Identifier: GPL-2.0
"""`uregsample annotate`, with objdump as the judge of the instructions."""

import os
import re
import shutil
from pathlib import Path

import pytest

from made_profile import INLINED, KERNEL, Frame, MadeProfile
from reports import HOSTILE_SHOWN, SECOND, make_hostile
from urstest import UREGSAMPLE, program, run

SOURCE = """\
static inline int square(int x)
{
\treturn x * x; /* größe */
}

__attribute__((noinline)) int leaf(volatile int *p)
{
\treturn *p;
}

int work(volatile int *p)
{
\tint value = leaf(p);

\treturn square(value) ^ *p;
}
"""
X86_64 = ["gcc"], "objdump", "call", "imul"
I386 = ["gcc", "-m32"], "objdump", "call", "imul"
ARM64 = ["aarch64-linux-gnu-gcc"], "aarch64-linux-gnu-objdump", "bl", "mul"
INSTRUCTION = r"^(.{29}) *([0-9a-f]+):(?:  (.*))?$"


def annotate(*options, **how):
    return run(UREGSAMPLE, "annotate", *options, **how)


def instructions(text):
    """By address: the self and total shares, and the instruction."""
    return {int(address, 16): (figures.split()[:2], words) for
            figures, address, words in re.findall(INSTRUCTION, text, re.M)}


def objdump(tool, path, function):
    """The mnemonics of a function, by address."""
    text = run(tool, "-d", f"--disassemble={function}", "--no-show-raw-insn",
               path).stdout
    return {int(address, 16): name for address, name in
            re.findall(r"^ *([0-9a-f]+):\t(\w+)", text, re.M)}


def build(compiler, source=SOURCE):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    Path("work.c").write_text(source, newline="\r\n")
    run(*compiler, "-O2", "-g", "-nostdlib", "-static", "-Wl,-e,work",
        "-Wl,--build-id", "-o", "app", "work.c")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "app").stdout)
    return str(Path("app").resolve()), build_id[1]


def make_work(compiler, tool, call, multiply):
    """Of work()'s samples, 60% are in its multiplication and 40% in a call."""
    path, build_id = build(compiler)
    code = objdump(tool, path, "work")
    at = {name: address for address, name in code.items()}
    after_call = min(address for address in code if address > at[call])

    def work(address):
        return Frame("work", 0, path, build_id, min(code), "work.c", 15,
                     address - min(code))

    made = MadeProfile(start=SECOND, wall_offset=2_000_000_000 * SECOND)
    made.add([work(at[multiply]), Frame("square", INLINED, path)], 6)
    made.add([work(after_call - 1), "leaf"], 3)
    made.add([work(after_call - 1), "leaf", work(after_call - 1), "leaf"], 1)
    made.add("other", 10)
    made.save("uregsample.urs")
    return code, at[call], at[multiply]


@pytest.mark.parametrize("machine", [X86_64, I386, ARM64],
                         ids=["x86-64", "i386", "arm64"])
def test_samples_are_at_their_instructions_and_lines(machine):
    code, call, multiply = make_work(*machine)
    result = annotate("work")
    found = instructions(result.stdout)
    assert list(found) == list(code) and not result.stderr
    assert {address: shares for address, (shares, _) in found.items() if shares
            } == {multiply: ["60.00%", "60.00%"], call: ["0.00%", "40.00%"]}
    assert found[multiply][1].startswith(machine[3] + " ")
    assert re.fullmatch(machine[2] + r" \S+ <leaf>", found[call][1])
    assert "/app): 30.00% self, 50.00% total\n" in result.stdout
    hottest = result.stdout.split("hottest lines\n")[1].splitlines()
    assert [line[29:] for line in hottest[:2]] == [
        "work.c:3 [inlined square]  return x * x; /* größe */",
        "work.c:13  int value = leaf(p);"]
    assert annotate("square").stdout == result.stdout


def test_avx_512_is_decoded():
    path, _ = build(["gcc"], """void work(void) { asm(
        "kmovq %rbx, %k1; vptestmb %ymm17, %ymm17, %k2; .byte 6; nop"); }""")
    made = MadeProfile()
    start = min(objdump("objdump", path, "work"))
    made.add([Frame("work", 0, path, "", start)])
    made.save("uregsample.urs")
    assert [words.split()[0] for _, words in
            instructions(annotate().stdout).values()][-5:] == [
        "kmovq", "vptestmb", ".byte", "nop", "ret"]
    build(["gcc"], "void other(void) {}")
    assert "has changed since the recording" in annotate().stderr


def test_another_build_is_not_disassembled():
    _, call, multiply = make_work(*X86_64)
    build(["gcc"], SOURCE.replace("x * x", "x + 1"))
    result = annotate("work")
    assert "without instructions" in result.stderr
    found = instructions(result.stdout)
    assert found[multiply] == (["60.00%", "60.00%"], "") and len(found) == 2


def test_a_newer_source_file_is_named():
    make_work(*X86_64)
    os.utime("work.c", (2_100_000_000, 2_100_000_000))
    assert "work.c: is newer than the recording" in annotate("work").stderr


def test_kernel_code_shows_its_sampled_addresses():
    made = MadeProfile()
    for offset, samples in (16, 1), (4, 3):
        made.add([Frame("vfs_read", KERNEL, "[kernel.kallsyms]", start=0x1000,
                        offset=offset)], samples)
    made.save("uregsample.urs")
    assert instructions(annotate("vfs_read").stdout) == {
        0x1004: (["75.00%", "75.00%"], ""), 0x1010: (["25.00%", "25.00%"], "")}


def test_choice_of_functions():
    made = MadeProfile()
    for number in range(1, 8):
        made.add(f"f{number}", number)
    made.save("uregsample.urs")
    text = annotate().stdout
    assert re.findall(r"# f(\d) ", text) == list("76543")
    hint = re.search("# 2 more: (.*) shows all", text)[1].split()
    assert len(re.findall(r"# f(\d) ", annotate(*hint).stdout)) == 7
    assert '"nosuch"' in annotate("nosuch", status=1).stderr


def test_names_stay_text():
    make_hostile()
    text = annotate().stdout
    assert HOSTILE_SHOWN in text and "\x1b" not in text


@pytest.mark.perf
def test_a_real_recording():
    run(UREGSAMPLE, "record", "--source", "perf", "--", program("phases"),
        "alpha:200")
    text = annotate("burn").stdout
    found = instructions(text)
    assert list(found) == list(objdump("objdump", program("phases"), "burn"))
    assert sum(float(shares[1][:-1]) for shares, _ in found.values() if shares
               ) == pytest.approx(100, abs=0.2)
    assert re.search(r"phases\.c:\d+  \w", text)
