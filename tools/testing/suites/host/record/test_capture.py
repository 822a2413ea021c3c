# SPDX-License-Identifier: GPL-2.0
"""Raw captures. fixtures/capture-vN.raw is one of each version of the ABI."""

import json
import re
import struct
from pathlib import Path

from reports import folded, report, stats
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


# Made-up records, for what the fixture's machine did not do.

MS = 10**6
START = 1000 * MS
INFO_FLAGS, CONFIG_FLAGS, POINTER_AUTH_MASK = 88, 92, 72
KERNEL_HIDDEN, OFF_CPU = 1, 1 << 3
USER_REGS, GUEST, PREEMPTED, CHAIN_CUT, SCALED = (
    1 << bit for bit in (0, 6, 7, 8, 10))
PRESENT, KERNEL_THREAD, SWITCHED = 0, 2, 6
NO_PID = 4194300


def made(kind, time, body):
    return struct.pack("<IHHQ", 16 + len(body), kind, 0, time) + body


def made_info(flags=0, config_flags=OFF_CPU, pointer_auth_mask=0):
    data = bytearray(next(records(CAPTURE.read_bytes()))[1])
    struct.pack_into("<II", data, INFO_FLAGS, flags, config_flags)
    struct.pack_into("<Q", data, POINTER_AUTH_MASK, pointer_auth_mask)
    return bytes(data)


def made_sample(time, comm, period=MS, flags=0, waits=False, tid=NO_PID,
                user=KERNEL_THREAD, windows=(), count=1):
    body = struct.pack("<IIQQ16sIiI4B4H", tid, tid, period, 0, comm.encode(),
                       count, -1, flags, waits, 2 if user == PRESENT else 0,
                       user, len(windows), 0, 0, 0, 0)
    if flags & USER_REGS:
        body += struct.pack("<QQQ", 0x180, 0x7000, 0x1000)
    for slot, window_flags in enumerate(windows):
        body += struct.pack("<QIIIHHII8x", 0x7000 + 0x100 * slot, 8, 16, 0,
                            slot, window_flags, 0, 8)
    return made(SAMPLE, time, body)


def made_wait(time, comm, tid, **how):
    return made_sample(time, comm, **{"period": 0} | how, waits=True, tid=tid)


def made_switch_in(time, tid, *woken):
    return made(3, time, struct.pack(f"<II{len(woken)}Q", tid, tid, *woken))


def made_loss(time, samples=0, period=0, switch_ins=0, *wait_ns):
    return made(4, time, struct.pack(f"<6Q{len(wait_ns)}Q", samples, 0, 0, 0,
                                     period, switch_ins, *wait_ns))


def microseconds(*parts):
    Path("raw").write_bytes(made_info() + b"".join(parts))
    return folded("-i", "raw")


def test_flags_of_samples_and_windows_are_passed_on():
    (flagged, plain), _ = dump(
        made_info(pointer_auth_mask=0x7f << 48) +
        made_sample(START, "a", flags=USER_REGS | GUEST | CHAIN_CUT | SCALED,
                    user=PRESENT, windows=[8 | 2, 4]) +
        made_sample(START, "b"))
    for key in "guest", "kernel_chain_cut", "scaled":
        assert flagged[key] and key not in plain
    assert flagged["pointer_auth_mask"] == "0x7f000000000000"
    assert [set(window) - {"start", "size", "holes"}
            for window in flagged["stack"]] == [{"altstack", "cut"},
                                                {"top_unknown"}]
    stack, = (line for line in folded("-i", "raw") if line.startswith("a;"))
    assert "guest" in stack and "kernel" in stack


def test_hidden_kernel_is_explained():
    assert "kptr_restrict" in dump(made_info(KERNEL_HIDDEN))[1]
    assert dump(made_info())[1] == ""


def test_run_queue_is_not_blocked_time():
    found = microseconds(
        made_wait(START, "woken", 1, count=2),
        made_wait(START, "preempted", 2, flags=PREEMPTED),
        made_wait(START, "old-module", 3),
        made_switch_in(START + 5 * MS, 2, 0),
        made_switch_in(START + 7 * MS, 3),
        made_switch_in(START + 10 * MS, 1, START + 6 * MS),
        made_wait(START + 20 * MS, "at-its-end", 4, period=9 * MS),
        made_switch_in(START + 20 * MS, 4, START + 19 * MS))
    assert sum(found.values()) == 41000
    for tid, blocked, runnable in (1, 12, 8), (2, 0, 5), (3, 7, 0), (4, 8, 1):
        tree = report("-i", "raw", "-f", "tree", "--pid", tid)
        shown = dict(re.findall(r"\[(off-cpu|runnable) (\d+)\.0 ms\]", tree))
        assert (int(shown.get("off-cpu", 0)),
                int(shown.get("runnable", 0))) == (blocked, runnable), tree


def test_waits_get_their_wakers_and_the_counts_of_those():
    def waker(time, comm):
        return made_sample(time, comm, period=0, waits=2)

    def wakeup(time, tid, waker_time):
        return made(9, time, struct.pack("<IIQ", tid, tid, waker_time))

    def switch_in(time, tid, woken, count=1):
        return made_switch_in(time, tid, woken, count)

    def at(ms):
        return START + ms * MS

    found = microseconds(
        *(made_wait(START, comm, tid) for tid, comm in
          enumerate(["one", "shares", "passed", "unpaired", "early"], 1)),
        waker(at(2), "a"), wakeup(at(2), 1, at(2)), wakeup(at(3), 2, at(2)),
        waker(at(3), "b"), wakeup(at(3), 6, at(3)), wakeup(at(4), 4, at(1)),
        switch_in(at(5), 1, at(2)), switch_in(at(5), 2, at(3), count=4),
        switch_in(at(5), 3, at(4), count=0), switch_in(at(5), 4, at(4)),
        switch_in(at(5), 5, START - 1),
        made_wait(at(5), "sampled-late", 6, period=4 * MS),
        switch_in(at(5), 6, at(3)))
    assert {stack: weight // 1000 for stack, weight in found.items()} == {
        "one;[woken by a]": 2, "one;[runnable]": 3,
        "shares;[woken by a]": 12, "shares;[runnable]": 2,
        "passed;[runnable]": 1, "unpaired;[off-cpu]": 4,
        "unpaired;[runnable]": 1, "early;[runnable]": 5,
        "sampled-late;[woken by b]": 2, "sampled-late;[runnable]": 2}


def test_a_shared_rings_later_time_stretches_no_wait():
    delay = 3 * MS
    assert microseconds(
        made_wait(START + 11 * MS, "late", 1, period=4 * MS, count=10),
        made_switch_in(START + 10 * MS + delay, 1, START + 9 * MS,
                       delay << 32 | 1)
    ) == {"late;[off-cpu]": 30000, "late;[runnable]": 10000}


def test_lost_switch_in_stretches_no_wait():
    found = microseconds(
        made_wait(START, "ends", 1),
        made_wait(START, "end-is-lost", NO_PID, period=3 * MS),
        made_loss(START + MS, switch_ins=1),
        made_switch_in(START + 50 * MS, 1, 0),
        made_wait(START + 60 * MS, "goes-on", 2),
        made_sample(START + 100 * MS, "last"))
    assert {stack.split(";")[0]: weight for stack, weight in found.items()} == {
        "ends": 50000, "end-is-lost": 3000, "goes-on": 40000, "last": 1000}
    assert stats("-i", "raw")["lost"] == 1


def test_lost_weight_is_shown():
    found = microseconds(made_sample(START, "a"), made_loss(START, 4, 4 * MS),
                         made_loss(START, 1, 0, 0, 30 * MS))
    assert sum(weight for stack, weight in found.items()
               if stack.startswith("[lost];[lost]")) == 34000
    counts = stats("-i", "raw")
    assert (counts["samples"], counts["lost"]) == (1, 5)
    lost = dump(Path("raw").read_bytes())[0][1:]
    assert [each["weights"] for each in lost] == [{"cpu-clock": 4 * MS},
                                                  {"off-cpu": 30 * MS}]


def test_rate_records_name_their_event_and_reason():
    found, _ = dump(made_info() + b"".join(
        made(6, START, struct.pack("<IHH", 4, kind, reason))
        for kind, reason in [(0, 1), (1, 2), (0, 3), (1, 0)]))
    assert [(each["event"], each["reason"]) for each in found] == [
        ("cpu-clock", "max-rate"), ("off-cpu", "cpu-budget"),
        ("cpu-clock", "ring-full"), ("off-cpu", "recovered")]


def test_completeness_goes_by_weight():
    microseconds(*(made_sample(START, "short") for _ in range(24)),
                 made_wait(START, "long", 1, user=SWITCHED),
                 made_switch_in(START + 576 * MS, 1, 0))
    heading = report("-i", "raw").split("\n\n")[0]
    assert re.search(r"\b4\.0+%", heading), heading
