# SPDX-License-Identifier: GPL-2.0
"""Checks return addresses with Capstone, which the unwinder does not use."""

import functools
import os
import re

import capstone  # type: ignore[import]

from .measure import output

LONGEST_CALL = 10
SIGRETURN = re.compile(rb"(\x48\xc7\xc0|\xb8)\x0f\0\0\0\x0f\x05")


@functools.cache
def is_elf(path: str) -> bool:
    """An interpreted frame has its source file instead."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


@functools.cache
def segments(path: str) -> list[list[int]]:
    """The offset, address and size of each loaded segment."""
    return [[int(word, 16) for word in load] for load in re.findall(
        r"LOAD +(\S+) (\S+) \S+ (\S+)", output(["readelf", "-lW", path]))]


def read(path: str, address: int, size: int) -> bytes:
    for offset, start, length in segments(path):
        if 0 <= address - start < length:
            with open(path, "rb") as file:
                file.seek(offset + address - start)
                return file.read(size)
    return b""


class Code:
    """The x86-64 code of ELF files, by their own addresses."""

    def __init__(self) -> None:
        self.decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self.checked: dict[tuple[str, int], bool] = {}

    def is_call(self, code: bytes) -> bool:
        return any(size == len(code) and name.endswith("call") for
                   _, size, name, _ in self.decoder.disasm_lite(code, 0, 1))

    def is_in_call(self, path: str, address: int) -> bool:
        """Whether `address` is the last byte of a call."""
        if (path, address) not in self.checked:
            code = read(path, address + 1 - LONGEST_CALL, LONGEST_CALL)
            self.checked[path, address] = any(
                self.is_call(code[start:]) for start in range(len(code)))
        return self.checked[path, address]

    def is_sigreturn(self, path: str, address: int) -> bool:
        return is_elf(path) and bool(
            SIGRETURN.search(read(path, address - 9, 18)))
