# SPDX-License-Identifier: GPL-2.0
"""For tests of names: build small programs, and ask what is at an address."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

from urstest import BUILD, SOURCE, TIMEOUT, run, spawn

SOURCES = SOURCE / "tools/testing/programs/names"


def build(output, *words, cc="gcc"):
    """Compile with -O2 -g. A word that names one of our sources is one."""
    words = [SOURCES / word if (SOURCES / word).is_file() else word
             for word in map(str, words)]
    run(cc, "-O2", "-g", "-D_GNU_SOURCE", "-o", output, *words)
    return Path(output).resolve()


def address_of(path, symbol, *options):
    lines = run("nm", *options, path).stdout.splitlines()
    [address] = {line.split()[0] for line in lines
                 if line.endswith(" " + symbol)}
    return int(address, 16)


def offset_of(path, symbol):
    """Where a symbol, or an address, is in the file, by binutils."""
    address = address_of(path, symbol) if isinstance(symbol, str) else symbol
    for load in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)",
                           run("readelf", "-lW", path).stdout):
        offset, start, size = (int(word, 16) for word in load)
        if start <= address < start + size:
            return address - start + offset
    raise AssertionError(f"{symbol} is not in {path}")


def build_id_of(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def line_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if text in line]
    return number


def location_of(source, text):
    return [str(SOURCES / source), line_of(source, text)]


def split_debug(path, debug, *options):
    """Move the symbols and DWARF of a file to another."""
    Path(debug).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", *options, path, debug)
    run("strip", path)


# What inlines.c has at its label `probe`.
INLINED = [["innermost", *location_of("inlines.h", "probe:")],
           ["middle", *location_of("inlines.c", "innermost(n)")],
           ["outer", *location_of("inlines.c", "middle(n)")]]
BARE = [["outer", None, 0]]
NAMELESS = [[None, None, 0]]


class Symbolizer:
    """The naming stage, run by suites/unit/ask_symbols.c."""

    def __init__(self, process, errors):
        self.process = process
        self.errors = errors

    def ask(self, *words):
        self.process.stdin.write("\t".join(map(str, words)) + "\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, f"it died: {self.warnings()}"
        return json.loads(line)

    def start(self, no_inline=False, recorded=False, build_id="", text=0,
              release="", seen_at=0):
        self.ask("start", int(no_inline), int(recorded), build_id, text,
                 release, seen_at)

    def get(self, path, device=0, inode=0, generation=0, build_id="",
            seen_at=0, pid=0, start=0, end=0):
        return self.ask("get", path, device, inode, generation, build_id,
                        seen_at, pid, start, end)

    def at(self, file, offset):
        """`file` is a path, or what get() gave."""
        if not isinstance(file, dict):
            file = self.get(file)
        return self.ask("object", file["handle"], offset)

    def names(self, file, offset):
        return self.at(file, offset)["names"]

    def function(self, file, offset):
        return self.names(file, offset)[-1][0]

    def kernel(self, address):
        return self.ask("kernel", address)["names"][0][0]

    def jit(self, pid, address):
        return self.ask("jit", pid, address)["names"][0][0]

    def memory(self, field):
        """A size from its /proc/PID/status, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) << 10

    def warnings(self):
        return self.errors.read_text(errors="replace").splitlines()


@contextlib.contextmanager
def symbolizer(*prefix, env=None, **start):
    """A Symbolizer whose home is the current folder."""
    errors = Path("symbolizer.err").resolve()
    with errors.open("w") as stderr, \
            spawn(*prefix, BUILD / "suites/unit/ask_symbols",
                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                  stderr=stderr, encoding="utf-8",
                  env={"HOME": os.getcwd(), "XDG_CACHE_HOME": ""}
                  | (env or {})) as process:
        asked = Symbolizer(process, errors)
        asked.start(**start)
        yield asked
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0, asked.warnings()


def mapping_of(pid, name):
    """The code of a process whose path has `name`, as words for get()."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, rights, _, device, inode, *path = line.split(maxsplit=5)
        if "x" in rights and path and name in path[0]:
            start, end = (int(word, 16) for word in span.split("-"))
            major, minor = (int(word, 16) for word in device.split(":"))
            return {"path": path[0], "device": os.makedev(major, minor),
                    "inode": int(inode), "pid": pid, "start": start,
                    "end": end}
    raise AssertionError(f"{pid} has not mapped {name}")


@contextlib.contextmanager
def waiting(*command, **options):
    """Run a program that prints a line when it is ready, and then waits."""
    with spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
               **options) as process:
        assert process.stdout.readline()
        yield process
