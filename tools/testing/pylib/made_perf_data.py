# SPDX-License-Identifier: GPL-2.0
"""perf.data files built byte by byte, for what this machine cannot record.

The layouts are those of <linux/perf_event.h>, and of perf.data-file-format.txt
in perf's documentation.
"""

import functools
import os
import struct
from pathlib import Path

from urstest import program, run

IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW, BRANCHES, REGS, STACK = (
    1 << bit for bit in (0, 1, 2, 4, 5, 7, 8, 10, 11, 12, 13))
IDENTIFIER, AUX = 1 << 16, 1 << 20
BASIC = IDENTIFIER | IP | TID | TIME | PERIOD

FREQ, PRECISE, SAMPLE_ID_ALL, DEFER = 1 << 10, 2 << 15, 1 << 18, 1 << 38
CYCLES, CPU_CLOCK, BPF_OUTPUT = (0, 0), (1, 0), (1, 10)
IN_KERNEL, IN_USER = 1, 2
KERNEL_CHAIN, USER_CHAIN, DEFERRED_CHAIN = -128, -512, -640
KERNEL_ADDRESS = 0xffffffffc0001000

PID = 100
SECOND = 10 ** 9
BASE = 0x55550000


def words(*values):
    return b"".join(struct.pack("Q", value % 2 ** 64) for value in values)


def padded(text):
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


def string(text):
    return struct.pack("I", len(padded(text))) + padded(text)


def chain(*addresses):
    return words(len(addresses), *addresses)


def raw(data):
    return struct.pack("I", len(data) + 4) + data + bytes(4)


@functools.cache
def address(function):
    """An address inside a function of the program that the files map."""
    symbols = {line.split()[-1]: line.split()[0] for line in
               run("nm", program("phases")).stdout.splitlines()}
    return BASE + int(symbols[function], 16) + 2


class MadePerfData:
    """One process, which runs the program `phases`. Events have ids from 1."""

    def __init__(self, machine="x86_64"):
        self.machine = machine
        self.events = []
        self.data = b""

    def event(self, name="cpu-clock", kind=CPU_CLOCK, fields=BASIC, flags=0,
              period=1000, read_format=0, branch_type=0, regs=0, tail=b""):
        """`tail` follows the 128 bytes of perf_event_attr in Linux 6.1."""
        self.attr_size = 128 + len(tail)
        attr = struct.pack("IIQQQQQ24xQQ", kind[0], self.attr_size, kind[1],
                           period, fields, read_format, flags | SAMPLE_ID_ALL,
                           branch_type, regs)
        self.events.append((name, attr.ljust(128, b"\0") + tail, fields))
        return self

    def record(self, kind, body=b"", misc=0):
        self.data += struct.pack("IHH", kind, misc, 8 + len(body)) + body

    def sideband(self, kind, body, time=0, misc=IN_USER, tid=PID):
        """A record of the first event that ends in a struct sample_id."""
        self.record(kind, body + words(tid << 32 | PID, time, 1), misc)

    def start(self, map_misc=IN_USER):
        """The process with its mapping and a second thread; then the CPUs."""
        path = program("phases")
        status = path.stat()
        for tid, comm in (PID, "app"), (PID + 1, "worker"):
            self.sideband(3, words(tid << 32 | PID) + padded(comm))
        self.sideband(10, struct.pack(
            "IIQQQIIQQII", PID, PID, BASE, 1 << 20, 0, os.major(status.st_dev),
            os.minor(status.st_dev), status.st_ino, 0, 5, 2) + padded(path),
            misc=map_misc)
        self.record(74, struct.pack("HHH2x", 0, 1, 0))
        return self

    def sample(self, ip, time, period=1000, rest=b"", event=1, tid=PID,
               pid=PID, misc=IN_USER):
        """`rest` has the fields that follow the period."""
        fields = self.events[min(event, len(self.events)) - 1][2]
        self.record(9, words(event, ip, tid << 32 | pid, time) +
                    words(*[0] * bool(fields & CPU)) +
                    words(*[period] * bool(fields & PERIOD)) + rest, misc)

    def end_pass(self):
        self.record(68)

    def exit(self, time):
        for tid in PID + 1, PID:
            self.sideband(4, words(PID, tid, time), time)

    def save(self, path="perf.data"):
        count = len(self.events)
        attrs = b"".join(attr + words(104 + 8 * index, 8)
                         for index, (_, attr, _) in enumerate(self.events))
        attrs_at = 104 + 8 * count
        data_at = attrs_at + len(attrs)
        machine = string(self.machine)
        names = struct.pack("II", count, self.attr_size) + b"".join(
            attr + struct.pack("I", 1) + string(name) + words(index + 1)
            for index, (name, attr, _) in enumerate(self.events))
        machine_at = data_at + len(self.data) + 32
        Path(path).write_bytes(
            b"PERFILE2" + words(104, self.attr_size + 16, attrs_at, len(attrs),
                                data_at, len(self.data), 0, 0,
                                1 << 6 | 1 << 12, 0, 0, 0) +
            words(*range(1, count + 1)) + attrs + self.data +
            words(machine_at, len(machine), machine_at + len(machine),
                  len(names)) + machine + names)
        return path
