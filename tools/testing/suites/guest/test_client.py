# SPDX-License-Identifier: GPL-2.0
"""The manual's example client, and the device from a shell."""

import re
import struct
from pathlib import Path

import pytest

from urstest import ARM64, program, run, spawn, wait_for


@pytest.mark.parametrize("name", ["client", "client-32"])
def test_example_prints_ten_samples(name):
    if ARM64 and name == "client-32":
        pytest.skip("there is no AArch32 C library to link with")
    with spawn("taskset", "1", "sha1sum", "/dev/zero") as first, \
            spawn("taskset", "2", "sha1sum", "/dev/zero") as second:
        for busy in first, second:
            wait_for(lambda: Path(f"/proc/{busy.pid}/comm").read_text() ==
                     "sha1sum\n")
        lines = run(program(name)).stdout.splitlines()
    samples = [re.fullmatch(r"cpu (\d) pid (\d+) (.*): \d+ bytes", line)
               for line in lines]
    assert len(samples) == 10 and all(samples)
    seen = {(int(s[1]), int(s[2])) for s in samples if s[3] == "sha1sum"}
    assert seen <= {(0, first.pid), (1, second.pid)}
    # Cycles start at a high rate, so there all ten may be of the client.
    assert seen or ARM64


def test_head_makes_a_capture():
    capture = run("head", "-c", "4096", "/dev/uregsample", text=False).stdout
    assert len(capture) == 4096
    assert struct.unpack_from("=H", capture, 4) == (1,)
    assert capture[24:32] == b"UREGSAMP"
