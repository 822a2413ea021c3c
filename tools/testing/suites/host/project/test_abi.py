# SPDX-License-Identifier: GPL-2.0
"""The ABI has one layout for every client, and no hidden padding."""

import re

from urstest import SOURCE, run

HEADER = SOURCE / "include/uapi/uregsample.h"


def layout(compiler):
    """The size of every struct and the offset of every field."""
    text = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.S)
    numbers = []
    for name, body in re.findall(r"^(struct \w+) {(.*?)^};", text,
                                 re.S | re.M):
        numbers.append(f"sizeof({name})")
        numbers += [f"__builtin_offsetof({name}, {field})"
                    for field in re.findall(r"(\w+)(?:\[.*\])?;", body)]
    source = f'#include "{HEADER}"\nint n[] = {{ {", ".join(numbers)} }};\n'
    assembly = run(compiler, "-Wpadded", "-Werror", "-S", "-o-", "-xc", "-",
                   input=source).stdout
    values = re.findall(r"^\t\.long\t(\d+)$", assembly, re.M)
    return dict(zip(numbers, values, strict=True))


def test_32_bit_clients_see_the_same_layout():
    wide = layout("gcc")
    assert wide["sizeof(struct uregsample_sample)"] == "80"
    assert layout("i686-linux-gnu-gcc") == wide


def test_the_module_pins_every_size_and_offset():
    text = (SOURCE / "module/control/abi.c").read_text()
    pinned = {f"sizeof(struct uregsample_{name})": size for name, size in
              re.findall(r"^PIN_SIZE\((\w+), (\d+)", text, re.M)}
    for name, field, offset in re.findall(
            r"^PIN_OFFSET\((\w+), (\w+), (\d+)", text, re.M):
        key = f"__builtin_offsetof(struct uregsample_{name}, {field})"
        pinned[key] = offset
    assert pinned == layout("gcc")
