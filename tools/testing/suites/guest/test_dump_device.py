# SPDX-License-Identifier: GPL-2.0
"""uregsample-dump, on the device and on raw captures of it."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from live import spinning
from reports import stats
from urstest import ARM64, DUMP, program, run, spawn, wait_for

CALLEE_SAVED = {"x19", "x28"} if ARM64 else {"bx", "r12"}


def dump(*options, **how):
    result = run(DUMP, "--json", "--no-inline", *options, **how)
    return list(map(json.loads, result.stdout.splitlines())), result.stderr


def assert_spins(records, pid=None):
    samples = [record for record in records if record["type"] == "sample" and
               record["frames"][:1] and record["frames"][0]["symbol"] == "spin"
               and record["comm"] == "busy"]
    assert samples
    for sample in samples:
        names = [frame["symbol"] for frame in sample["frames"]]
        assert names[:3] == ["spin", "first_image", "main"]
        assert (names[-1], sample["end"], sample["abi"]) == ("_start", "root",
                                                             64)
        assert sample["pid"] == sample["tid"] == (pid or sample["pid"])
        assert sample["frames"][0]["ip"] == sample["regs"]["ip"]
        assert program("lifetime").samefile(sample["frames"][0]["file"])
        assert CALLEE_SAVED | {"sp"} <= set(sample["regs"])


@pytest.fixture
def busy():
    with spawn(*spinning(ms=10**6)) as process:
        comm = Path(f"/proc/{process.pid}/comm")
        wait_for(lambda: comm.read_text() == "busy\n")
        yield process


def test_command_and_limit():
    records, _ = dump("--user-only", "-n", 200, "--", *spinning(ms=10**6))
    assert sum(record["type"] == "sample" for record in records) == 200
    times = [record["time"] for record in records]
    assert times == sorted(times)
    assert_spins(records)


def test_text_of_a_running_process(busy):
    text = run(DUMP, "--user-only", "-n", 5, "-p", busy.pid).stdout
    assert text.count(f"] busy {busy.pid}/{busy.pid}: ") == 5
    for part in ("user registers", "call chain: hypervisor 0, kernel 0",
                 " first_image+0x", "lifetime.c:", "end: root"):
        assert part in text


def test_capture_with_no_ioctl_whole_cut_and_stale(busy):
    data = run("head", "-c", "30001", "/dev/uregsample", text=False).stdout
    Path("raw").write_bytes(data)
    records, warnings = dump("raw")
    assert warnings.count("\n") == 1 and "cut short" in warnings
    assert_spins(records, busy.pid)

    busy.kill()
    busy.wait()
    found = stats("-i", "raw", "--user", "--pid", busy.pid)
    assert found["source"] == "capture"
    assert found["ends"] == {"no-mapping": found["samples"]}


def test_loss_is_reported_in_the_stream(busy):
    with spawn(DUMP, "--json", "--no-inline", "--user-only", "-p", busy.pid,
               "--no-deltas", "--stack-size", "4k", "--buffer-size", "16k",
               stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        reader.send_signal(signal.SIGSTOP)
        # The ring's last samples come at a 64th of the rate.
        run(*spinning(ms=3000))
        reader.send_signal(signal.SIGCONT)
        lost = next(record for record in map(json.loads, reader.stdout)
                    if record["type"] == "lost")
        assert lost["lost"] == lost["causes"]["ring-full"] > 0
        reader.stdout.close()
        assert reader.wait() == 0


def test_saved_capture_gives_the_same_samples(busy):
    live, _ = dump("--raw", "raw", "--user-only", "-n", 20, "-p", busy.pid)
    assert Path("raw").stat().st_mode & 0o777 == 0o600
    again, warnings = dump("raw")
    assert not warnings
    assert_spins(live, busy.pid)
    assert [record for record in live if record not in again] == []
