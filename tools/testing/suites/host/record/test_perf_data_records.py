# SPDX-License-Identifier: GPL-2.0
"""Records and fields of perf.data that need a newer perf, BPF or a PMU."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from made_perf_data import (AUX, BASIC, BPF_OUTPUT, BRANCHES, CALLCHAIN, CPU,
                            CYCLES, DEFER, DEFERRED_CHAIN, IN_KERNEL,
                            KERNEL_ADDRESS, KERNEL_CHAIN, PID, PRECISE, RAW,
                            READ, REGS, SECOND, STACK, USER_CHAIN,
                            MadePerfData, address, chain, padded, raw, words)
from reports import folded, stats
from urstest import DUMP, UREGSAMPLE, run, spawn

MS = SECOND // 1000
TOTALS = 0xffffffff00000000


def stacks(*options, path="perf.data", **how):
    """Folded stacks with only the thread and the functions."""
    return {re.sub(r"\[truncated.*?\];|_\[[gk]\]", "", stack): count
            for stack, count in folded("-i", path, *options, **how).items()}


def messages(made, status=0):
    return run(UREGSAMPLE, "report", "-i", made.save(), status=status).stderr


def calls(*functions):
    return [address(function) for function in functions]


def one_sample(**event):
    made = MadePerfData().event(**event).start()
    made.sample(address("burn"), SECOND)
    return made


def off_cpu_file(in_raw_data):
    """Totals of waits come last, long after their process has ended."""
    def wait(time, length, tid, *frames, ids=None):
        addresses = chain(USER_CHAIN, *calls(*frames))
        if in_raw_data:
            made.sample(0, time, 0, event=2, pid=7, tid=7, rest=raw(
                words(ids or tid << 32 | PID, length) + addresses + words(0)))
        else:
            made.sample(address(frames[0]), time, length, addresses, 2, tid)

    made = MadePerfData().event("cycles", CYCLES).event(
        "offcpu-time", BPF_OUTPUT, period=1,
        fields=BASIC | CPU | (RAW if in_raw_data else CALLCHAIN)).start()
    made.sample(address("burn"), 10 * SECOND)
    if in_raw_data:
        wait(11 * SECOND, 600 * MS, PID + 1, "beta", "main",
             ids=PID << 32 | PID + 1)
    made.exit(12 * SECOND)
    for second in range(13, 20):
        for _ in range(600):
            made.sample(1, second * SECOND, pid=7, tid=7)
        made.end_pass()
    wait(TOTALS, 300 * MS, PID, "alpha", "main")
    wait(TOTALS + 1, 100 * MS, PID, "beta", "main")
    wait(TOTALS + 2, 50 * MS, PID + 1, "alpha", "main")
    return made


@pytest.mark.parametrize("in_raw_data", [False, True], ids=["6.1", "7.3"])
def test_off_cpu_samples_are_waits(in_raw_data):
    made = off_cpu_file(in_raw_data)
    assert "totals of short waits" in messages(made)
    expected = {"app;main;alpha": 300_000, "app;main;beta": 100_000,
                "worker;main;alpha": 50_000}
    if in_raw_data:
        expected["worker;main;beta"] = 600_000
    assert stacks("-e", "offcpu-time") == expected
    assert stacks("-e", "offcpu-time", "--pid", PID, path="-",
                  input=Path("perf.data").read_bytes().decode("latin-1"),
                  encoding="latin-1") == expected
    found = stats("-i", "perf.data")
    assert found["duration_ns"] == pytest.approx(9 * SECOND, abs=10)
    assert found["lost"] == 0


def test_perf_reads_the_made_waits_alike():
    lines = run("perf", "script", "-i", off_cpu_file(False).save(), "-G",
                "--fields", "comm,period,event,ip,sym").stdout.splitlines()
    assert [(line[0], int(line[1]), line[-1]) for line in map(str.split, lines)
            if "offcpu-time:" in line] == [
        ("app", 300 * MS, "alpha"), ("app", 100 * MS, "beta"),
        ("worker", 50 * MS, "alpha")]


def test_deferred_chains_join_their_samples():
    def sample(cookie, time, tid=PID):
        made.sample(KERNEL_ADDRESS, time, 1, misc=IN_KERNEL, tid=tid,
                    rest=chain(KERNEL_CHAIN, KERNEL_ADDRESS, DEFERRED_CHAIN,
                               cookie))

    def user_chain(cookie, time, *frames):
        made.sideband(22, words(cookie) + chain(*calls(*frames)), time)

    made = MadePerfData().event("cycles", CYCLES, BASIC | CALLCHAIN,
                                DEFER).start()
    # Two samples in one system call, which returns many passes later.
    sample(11, SECOND)
    sample(11, SECOND + 1)
    # This chain is from a CPU whose ring perf reads first.
    user_chain(12, SECOND + 9, "beta", "main")
    made.end_pass()
    sample(12, SECOND + 5, PID + 1)
    # This one's chain is lost.
    sample(13, SECOND + 20, PID + 1)
    for second in range(2, 9):
        for _ in range(600):
            made.sample(1, second * SECOND, 1, chain(), pid=7, tid=7)
        made.end_pass()
    user_chain(11, 9 * SECOND, "burn", "alpha", "main")
    assert "left out" not in messages(made)
    assert {stack.rpartition(";")[0]: count for stack, count in
            stacks("--pid", PID).items()} == {
        "app;main;alpha;burn": 2, "worker;main;beta": 1, "worker": 1}


def test_call_stack_in_the_last_branch_records():
    made = MadePerfData().event("cycles", CYCLES, BASIC | CALLCHAIN | BRANCHES,
                                branch_type=1 << 11 | 1 << 17 | 1 << 19).start()
    burn, alpha, beta, main = calls("burn", "alpha", "beta", "main")
    made.sample(burn, SECOND, 5, chain(USER_CHAIN, burn, beta) +
                words(2, 0, alpha, burn, 0, main, alpha, 0, 7, 7))
    made.save()
    assert stacks() == {"app;main;alpha;burn": 5}


def test_precise_sample_counts_where_it_was_and_not_where_it_skidded():
    made = MadePerfData().event("cycles:pp", CYCLES, BASIC | CALLCHAIN,
                                PRECISE).start()
    alpha, beta, main = calls("alpha", "beta", "main")
    made.sample(alpha, SECOND, 3, chain(USER_CHAIN, beta, main))
    made.sample(beta, SECOND, 4, chain(KERNEL_CHAIN, KERNEL_ADDRESS,
                                       USER_CHAIN, beta, main))
    made.save()
    assert stacks() == {"app;main;alpha": 3, "app;main;beta": 4}


def test_each_thread_has_its_own_value_of_an_inherited_counter():
    made = MadePerfData().event("cycles", CYCLES, BASIC | READ, flags=2,
                                read_format=1 | 4 | 16).start()
    for time, (function, tid, value) in enumerate([
            ("alpha", PID, 100), ("beta", PID + 1, 30), ("burn", PID, 150),
            ("main", PID, 150), ("beta", PID + 1, 70)]):
        made.sample(address(function), SECOND + time, 1,
                    words(value, 999, 1, 0), tid=tid)
    made.save()
    assert stacks() == {"app;alpha": 100, "app;burn": 50, "worker;beta": 70}


def test_vector_registers_are_stepped_over():
    made = MadePerfData().event(fields=BASIC | REGS | STACK,
                                regs=1 << 7 | 1 << 8).start()
    made.sample(address("burn"), SECOND, rest=words(
        2 | 4, 0x7000, address("burn"), 2, 2, 1, 1, *[99] * 5, 16, 0, 0, 16))
    assert "malformed" not in messages(made)
    assert [stack.split(";")[-1] for stack in stacks()] == ["burn"]


def test_machine_is_known_through_a_pipe():
    made = one_sample()
    made.machine = "riscv64"
    assert b"recorded on riscv64" in run(
        UREGSAMPLE, "report", "-i", "-", status=1, text=False,
        input=Path(made.save()).read_bytes()).stderr


@pytest.mark.parametrize("rings, totals, lost", [
    ([5], [5], 5), ([5], [4, 8], 12), ([], [3], 3), ([9], [2], 9)])
def test_losses_count_once(rings, totals, lost):
    made = one_sample()
    for count in rings:
        made.sideband(2, words(1, count), SECOND)
    for count in totals:
        made.sideband(13, words(count))
    made.sideband(13, words(1000), misc=1 << 15)  # dropped by --filter
    assert stats("-i", made.save())["lost"] == lost


@pytest.mark.parametrize("event, message", [
    ({"fields": BASIC | 1 << 25}, "bit 25 of sample_type"),
    ({"fields": BASIC | READ, "read_format": 1 << 5}, "bit 5 of read_format"),
    ({"fields": BASIC | BRANCHES, "branch_type": 1 << 21},
     "bit 21 of branch_sample_type")])
def test_unknown_field_is_refused_by_name(event, message):
    assert re.search(f"perf.data: .*{message}",
                     messages(one_sample(**event), status=1))


@pytest.mark.parametrize("event, message", [
    ({"flags": 1 << 40}, "settings in perf_event_attr"),
    ({"tail": bytes(48) + words(1)}, "settings in perf_event_attr"),
    ({"fields": BASIC | AUX}, "hardware traces in the samples")])
def test_unknown_setting_is_named(event, message):
    assert message in messages(one_sample(**event))


@pytest.mark.parametrize("kind, body, message", [
    (23, words(1, 2, 3), "records of type 23,"),
    (87, words(1), "records of type 87,"),
    (71, words(0, 0, 0, 0, 0), "hardware trace"),
    (64, struct.pack("II56x", 0, 64), "event is described only after"),
    (22, words(1, 1000, 1, 1, 1), "malformed records")])
def test_record_that_is_left_out_is_named_once(kind, body, message):
    made = one_sample()
    made.record(kind, body)
    made.record(kind, body)
    made.sample(address("burn"), 2 * SECOND)
    assert messages(made).count(message) == 1
    assert stats("-i", "perf.data")["samples"] == 2


def test_records_without_bearing_on_samples_pass_quietly():
    made = one_sample()
    for kind in [6, 8, 11, 12, 14, 15, 16, 17, 18, 20, 21,
                 65, 69, 70, 72, 73, 74, 78, 79, 82, 84]:
        made.sideband(kind, bytes(32))
    assert "perf.data:" not in messages(made)


def test_sample_of_an_unknown_event_is_not_given_to_another():
    made = MadePerfData().event().event("cycles", CYCLES).start()
    made.sample(address("burn"), SECOND)
    made.sample(address("burn"), SECOND, event=9)
    assert "event that the file does not describe" in messages(made)
    assert stats("-i", "perf.data")["samples"] == 1


def test_names_of_bpf_programs_are_missed_only_by_their_samples():
    made = one_sample()
    made.sideband(17, struct.pack("QIHH", KERNEL_ADDRESS, 64, 1, 0) +
                  padded("bpf_prog_1"))
    assert "BPF" not in messages(made)
    made.sample(KERNEL_ADDRESS + 8, 2 * SECOND, misc=IN_KERNEL)
    assert "PERF_RECORD_KSYMBOL" in messages(made)


def test_mapping_that_comes_after_a_long_pass_is_waited_for():
    made = MadePerfData().event()
    made.record(74, struct.pack("HHH2x", 0, 1, 0))
    start = len(made.data)
    made.sample(address("burn"), SECOND)
    made.data += made.data[start:] * 99_999
    made.start().save()
    assert stacks() == {"app;burn": 100_000}


@pytest.mark.slow
def test_mapping_that_comes_after_millions_of_samples_is_named():
    made = MadePerfData().event()
    made.record(74, struct.pack("HHH2x", 0, 1, 0))
    start = len(made.data)
    made.sample(address("burn"), SECOND)
    made.data += made.data[start:] * 2_200_000
    assert "too far out of order" in messages(made.start())


@pytest.mark.slow
def test_memory_for_sorting_is_limited():
    made = MadePerfData().event(flags=1 << 27)  # write_backward
    made.record(64, made.events[0][1] + words(1))
    Path("start").write_bytes(b"PERFILE2" + words(16) + made.data)
    made.data = b""
    made.record(20, bytes(65000))
    Path("more").write_bytes(made.data * 100)
    assert "more than 1 GiB" in run(
        "sh", "-c", 'cat start $(yes more | head -n 200) | "$0" report -i -',
        UREGSAMPLE, status=1).stderr


@pytest.mark.threads
@pytest.mark.parametrize("rewritten", [False, True])
def test_file_that_is_cut_while_it_is_read(rewritten):
    made = one_sample()
    start = len(made.data)
    made.sample(address("burn"), SECOND)
    made.end_pass()
    made.data += made.data[start:] * 100_000
    size = os.path.getsize(made.save())
    # It cannot finish before its output has been read.
    with spawn(DUMP, "--json", "perf.data", stdout=subprocess.PIPE,
               stderr=subprocess.PIPE, text=True) as dump:
        json.loads(dump.stdout.readline())
        os.truncate("perf.data", 4096)
        if rewritten:
            os.truncate("perf.data", size)
        errors = dump.communicate()[1]
    assert dump.returncode == 1
    assert re.fullmatch(".*perf.data: was truncated or overwritten while it "
                        "was being read\n", errors)
