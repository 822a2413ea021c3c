# SPDX-License-Identifier: GPL-2.0
"""Raw captures. fixtures/capture-vN.raw is one of each version of the ABI."""

import json
import struct
from pathlib import Path

from reports import stats
from urstest import DUMP, FIXTURES, run

CAPTURE = FIXTURES / "capture-v1.raw"
SAMPLE = 2


def records(data):
    """Each whole record's type and bytes, by the uapi header alone."""
    while len(data) >= 16:
        size, kind = struct.unpack_from("<IH", data)
        if size > len(data):
            return
        yield kind, data[:size]
        data = data[size:]


def dump(data, **how):
    Path("raw").write_bytes(data)
    result = run(DUMP, "--json", "raw", **how)
    return list(map(json.loads, result.stdout.splitlines())), result.stderr


def test_version_1_opens_whole():
    raw = [data for kind, data in records(CAPTURE.read_bytes())
           if kind == SAMPLE]
    samples, warnings = dump(CAPTURE.read_bytes())
    assert all("kallsyms hides" in line for line in warnings.splitlines())
    assert len(samples) == len(raw) == stats("-i", CAPTURE)["samples"] > 10
    for sample, data in zip(samples, raw):
        assert struct.unpack_from("<HQII", data, 6) == (
            sample["cpu"], sample["time"], sample["pid"], sample["tid"])
        assert sample["event"] == "cpu-clock"
    busy = [sample for sample in samples if sample["comm"] == "busy"]
    assert len(busy) > 10
    for sample in busy:
        window, = sample["stack"]
        assert int(sample["regs"]["sp"], 16) == int(window["start"], 16) + 128
        assert (sample["end"], sample["frames"]) == ("no-mapping", [])


def test_cut_capture_gives_its_whole_records():
    whole, _ = dump(CAPTURE.read_bytes())
    samples, warnings = dump(CAPTURE.read_bytes()[:-3])
    assert samples == whole[:-1] and "cut short" in warnings


def test_records_of_a_newer_module_are_skipped():
    info, *rest = (data for _, data in records(CAPTURE.read_bytes()))
    unknown = struct.pack("<IHHQQ", 24, 999, 0, 1, 2)
    assert dump(info + unknown + b"".join(rest)) == dump(CAPTURE.read_bytes())


def test_another_abi_is_named():
    data = bytearray(CAPTURE.read_bytes())
    data[20] = 2
    assert "speaks ABI 2 and this tool ABI 1" in dump(data, status=1)[1]
