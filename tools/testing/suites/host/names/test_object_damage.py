# SPDX-License-Identifier: GPL-2.0
"""A bad file costs its own names and one warning, and never the run."""

import os
import random
import re
import struct
from pathlib import Path

import pytest

from naming import BARE, INLINED, NAMELESS, build, offset_of, symbolizer
from urstest import run


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    path = build(folder / "good", "main.c", "inlines.c")
    return path, offset_of(path, "probe")


def sections_of(path):
    found = re.findall(r"\[ *(\d+)\] (\S+) +\S+ +\w{16} (\w+) (\w+)",
                       run("readelf", "-SW", path).stdout)
    return {name: (int(index), int(offset, 16), int(size, 16))
            for index, name, offset, size in found}


def check(good, path, names, cause):
    with symbolizer() as asked:
        file = asked.get(path)
        assert asked.names(file, good[1]) == names
        asked.names(file, good[1] + 1)
        assert asked.names(*good) == INLINED
        [warning] = asked.warnings()
    assert f"{path}: " in warning and cause in warning


def make_huge(path):
    Path(path).touch()
    os.truncate(path, 1 << 40)


@pytest.mark.parametrize("make, cause", [
    (lambda path: None, "No such file"),
    (os.mkfifo, "not a regular file"),
    (lambda path: os.symlink("/dev/zero", path), "not a regular file"),
    (lambda path: os.symlink(path, path), "symbolic links"),
    (os.mkdir, "Is a directory"),
    (make_huge, "too large"),
    (lambda path: Path(path).touch(), "empty"),
    (lambda path: Path(path).write_text("#!/bin/sh\n" * 9), "not a valid ELF"),
], ids="missing fifo device loop folder huge empty text".split())
def test_not_an_elf_file(good, make, cause):
    make("bad")
    check(good, "bad", NAMELESS, cause)


@pytest.mark.parametrize("size, cause", [(30, "not a valid ELF"), (100, "cut"),
                                         (5000, "cut"), (-100, "cut")])
def test_cut_file(good, size, cause):
    Path("bad").write_bytes(good[0].read_bytes()[:size])
    check(good, "bad", NAMELESS, cause)


@pytest.mark.parametrize("section, names", [
    (".debug_info", BARE),
    (".debug_line", [[name, None, 0] for name, _, _ in INLINED]),
    (".symtab", INLINED), (".strtab", INLINED)])
def test_section_beyond_the_file(good, section, names):
    data = bytearray(good[0].read_bytes())
    [table] = struct.unpack_from("<Q", data, 0x28)
    index = sections_of(good[0])[section][0]
    struct.pack_into("<Q", data, table + 64 * index + 24, 1 << 40)
    Path("bad").write_bytes(data)
    check(good, "bad", names, "damaged")


def claim_inflated_size(path, method, size):
    run("objcopy", f"--compress-debug-sections={method}", path, "bad")
    with open("bad", "r+b") as file:
        file.seek(sections_of("bad")[".debug_info"][1] + 8)
        file.write(struct.pack("<Q", size))


@pytest.mark.parametrize("size", [5, 1 << 16, 1 << 30, 1 << 60])
def test_compressed_section_lies_about_its_size(good, size):
    claim_inflated_size(good[0], "zlib", size)
    check(good, "bad", BARE, "damaged")


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_impossible_size_is_not_allocated(good, method):
    claim_inflated_size(good[0], method, 2 << 30)
    with symbolizer() as asked:
        before = asked.memory("VmPeak")
        assert asked.names("bad", good[1]) == BARE
        assert asked.memory("VmPeak") - before < 1 << 30


@pytest.mark.parametrize("method, ratio", [("zlib", 1000), ("zstd", 20000)])
def test_section_that_compresses_best_is_read(good, method, ratio):
    size = 64 << 20
    run("objcopy", "--dump-section", ".debug_str=strings", good[0], "padded")
    os.truncate("strings", size)
    run("objcopy", "--update-section", ".debug_str=strings", "padded")
    run("objcopy", f"--compress-debug-sections={method}", "padded")
    assert sections_of("padded")[".debug_str"][2] * ratio < size
    with symbolizer() as asked:
        assert asked.names("padded", good[1]) == INLINED


def test_file_shrinks_under_the_reader(good):
    Path("bad").write_bytes(good[0].read_bytes())
    with symbolizer() as asked:
        file = asked.get("bad")
        assert asked.function(file, offset_of("bad", "main")) == "main"
        os.truncate("bad", 0)
        assert asked.names(file, good[1]) == NAMELESS
        assert len(asked.warnings()) == 1


def test_random_damage(good):
    chance = random.Random(1)
    original = good[0].read_bytes()
    parts = [(offset, size) for _, offset, size
             in sections_of(good[0]).values() if size]
    parts += [(0, 1024), (len(original) - 2400, 2400)] * 8
    rounds = int(os.environ.get("URS_DAMAGE_ROUNDS", 300))
    with symbolizer() as asked:
        for n in range(rounds):
            data = bytearray(original)
            for offset, size in chance.sample(parts, 4):
                for _ in range(4):
                    data[offset + chance.randrange(size)] = chance.choice(
                        [0, 1, 0x7f, 0x80, 0xff, chance.randrange(256)])
            Path(f"bad{n}").write_bytes(data)
            file = asked.get(f"bad{n}")
            for offset in good[1], 0x1020, 0x1034, 0x1080:
                asked.at(file, offset)
            asked.ask("lookup", f"bad{n}", "outer")
            asked.ask("drop", file["handle"])
            os.remove(f"bad{n}")
        assert asked.names(*good) == INLINED
        warned = [line.split(": ")[2] for line in asked.warnings()]
    assert warned and len(warned) == len(set(warned))
