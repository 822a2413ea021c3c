# SPDX-License-Identifier: GPL-2.0
"""Names from perf maps and jitdumps."""

import os
import random
import struct
import time
from pathlib import Path

import pytest

from naming import symbolizer
from urstest import UREGSAMPLE, program, run

PID = os.getpid()


@pytest.fixture
def jit_map():
    path = Path(f"/tmp/perf-{PID}.map")
    yield path
    path.unlink(missing_ok=True)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("text", [
    "1a00 20 Ring::area (hot)\n2000 8 b\n",
    "1a00 20 Ring::area (hot)\r\n2000 8 b\r\n",
    "1a00 20 Ring::area (hot)\r2000 8 b\r",
    "\ufeff1a00 20 Ring::area (hot)\n2000 8 b",
    "0x0000000000001A00 0X20 Ring::area (hot)\n0x2000 0x8 b\n",
    "\n  1a00\t20  Ring::area (hot) \t\n\n# note\n2000 8 b\n\n",
    "1a00 20 Ring::area (hot)\n1a00 20\n1a00 0 empty\n1a00 2g bad\n"
    "10000000000001a00 20 huge\n1 ffffffffffffffff wraps\n2000 8 b\n",
    "1a00 20 Ring::area (hot)\n10 1 " + "2000 8 " * 30000 + "\n2000 8 b\n",
], ids="plain crlf cr bom prefix blanks bad-lines long-line".split())
def test_spellings(jit_map, text):
    jit_map.write_bytes(text.encode())
    with symbolizer() as asked:
        assert asked.ask("jit", PID, 0x1a1f) == {
            "file": "[jit]", "address": 0x1a1f, "start": 0x1a00,
            "names": [["Ring::area (hot)", None, 0]]}
        assert [asked.jit(PID, at) for at in (0x19ff, 0x1a20, 0x2007)] \
            == [None, None, "b"]
        assert asked.warnings() == []


def test_another_format_is_warned_of(jit_map):
    jit_map.write_text("1000 10 a\n2000 10 b\n", encoding="utf-16")
    with symbolizer() as asked:
        assert asked.jit(PID, 0x1000) is None
        [warning] = asked.warnings()
    assert str(PID) in warning and "START SIZE name" in warning


def test_map_that_appears_grows_and_is_written_anew(jit_map):
    def name():
        asked.ask("refresh")
        return asked.jit(PID, 0x1008)

    with symbolizer() as asked:
        assert name() is None
        append(jit_map, "1000 10 first\n1004 8 sec")
        name()
        append(jit_map, "ond\n")
        assert name() == "second"
        jit_map.write_text("0ff0 40 rewritten, and longer than before\n")
        assert name() == "rewritten, and longer than before"
        jit_map.unlink()
        assert name() == "rewritten, and longer than before"
        jit_map.write_text("1000 10 _ZN3geo5scaleEi\n")
        assert name() == "geo::scale"
        jit_map.unlink()
        asked.ask("forget", PID)
        assert name() is None


def test_the_latest_code_at_an_address_wins(jit_map):
    chance = random.Random(1)
    memory = [None] * 50000
    with symbolizer() as asked:
        for batch in range(6):
            lines = ""
            for n in range(700):
                start = chance.randrange(49000)
                size = chance.choice([1, 8, 30, 900])
                memory[start:start + size] = [f"f{batch}.{n}"] * size
                lines += f"{start:x} {size:x} f{batch}.{n}\n"
            append(jit_map, lines)
            asked.ask("refresh")
            for address in chance.sample(range(len(memory)), 100):
                assert asked.jit(PID, address) == memory[address]


def test_line_holds_from_when_it_was_written(jit_map):
    def step(line):
        append(jit_map, line)
        between = time.monotonic_ns()
        asked.ask("refresh")
        asked.jit(PID, 0x1000)
        return between, time.monotonic_ns()

    def name_at(moment):
        return asked.ask("jit", PID, 0x1000, moment)["names"][0][0]

    with symbolizer() as asked:
        _, early = step("1000 10 old\n")
        # This reads the size again, so the next line is known to be later.
        step("")
        between, late = step("1000 10 new\n")
        assert [name_at(early), name_at(late)] == ["old", "new"]
        assert name_at(between) in ("new", "new | old")
        asked.start(recorded=True)
        assert name_at(early) == "new | old"


def dump_record(kind, moment, body):
    return struct.pack("<IIQ", kind, 16 + len(body), moment) + body


def dump_load(moment, start, name):
    return dump_record(0, moment, struct.pack("<16xQQ8x", start, 16) + name
                       + bytes(17))


@pytest.mark.parametrize("padding, bias", [(0, 0), (0xdeadbeef, 64), (0, 64)],
                         ids=["plain", "v8", "llvm"])
def test_jitdump(padding, bias):
    def found(address, moment):
        answer = asked.ask("jit", PID, address, moment, dump)
        return [*answer["names"][0], answer.get("guessed", False)]

    lines = struct.pack("<QQ", 0x1000, 2) \
        + struct.pack("<QI4x", 0x1000 + bias, 7) + b"a.js\0" \
        + struct.pack("<QI4x", 0x1008 + bias, 9) + b"\xff\0"
    dump = Path("jit-1.dump").resolve()
    content = struct.pack("<5I20x", 0x4a695444, 1, 40, 0, padding) \
        + dump_record(2, 10, lines) + dump_load(10, 0x1000, b"first") \
        + dump_record(1, 20, struct.pack("<16x3Q8x", 0x1000, 0x2000, 16)) \
        + dump_record(99, 25, b"") + dump_load(30, 0x1000, b"second")
    dump.write_bytes(content[:-5])
    with symbolizer() as asked:
        assert found(0x1007, 15) == ["first", "a.js", 7, False]
        assert found(0x2008, 21) == ["first", "a.js", 9, False]
        assert found(0x1000, 35) == ["first", "a.js", 7, True]
        dump.write_bytes(content)
        asked.ask("refresh")
        assert found(0x1000, 35) == ["second", None, 0, False]
        assert found(0x1000, 29) == ["first", "a.js", 7, False]
        assert found(0x1010, 35) == [None, None, 0, False]


def test_huge_map_keeps_its_latest_lines(jit_map):
    jit_map.write_text("".join(f"{n * 16:x} 10 f\n" for n in range(600000)))
    with symbolizer() as asked:
        assert asked.jit(PID, 599999 * 16) == "f"
        assert asked.jit(PID, 0) is None


def test_map_of_an_earlier_process_with_the_pid(jit_map):
    jit_map.write_text("1000 10 stale\n")
    os.utime(jit_map, (1, 1))
    with symbolizer() as asked:
        assert asked.jit(PID, 0x1000) is None
    with symbolizer(recorded=True) as asked:
        assert asked.jit(PID, 0x1000) == "stale"


def test_fifo_instead_of_a_map(jit_map):
    os.mkfifo(jit_map)
    with symbolizer() as asked:
        assert asked.jit(PID, 0x1000) is None


@pytest.mark.parametrize("words", [[], ["memfd"]])
@pytest.mark.perf
def test_recorded_jit(words):
    done = run(UREGSAMPLE, "record", "--source", "perf", "-o", "p.folded",
               "--", program("names-jit"), *words)
    os.remove(done.stdout.strip())
    assert ";count down (hot)_[j] " in Path("p.folded").read_text()
    assert "memfd" not in done.stderr


@pytest.mark.parametrize("magic, directories", [(0x10b, 96), (0x20b, 112)])
@pytest.mark.perf
def test_only_a_dotnet_image_is_named_like_jit_code(magic, directories):
    def record(runtime_header):
        image = bytearray(b"MZ".ljust(8192, b"\0"))
        struct.pack_into("<I64x4s20xH", image, 0x3c, 0x80, b"PE", magic)
        struct.pack_into("<I", image, 0x98 + directories + 14 * 8,
                         runtime_header)
        Path("made.dll").write_bytes(image)
        done = run(UREGSAMPLE, "record", "--source", "perf", "-o", "p.folded",
                   "--", program("names-jit"), "./made.dll")
        os.remove(done.stdout.strip())
        return ("count down (hot)" in Path("p.folded").read_text(),
                "made.dll" in done.stderr)

    assert record(runtime_header=0x2000) == (True, False)
    assert record(runtime_header=0) == (False, True)
