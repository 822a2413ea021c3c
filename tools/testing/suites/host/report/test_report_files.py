# SPDX-License-Identifier: GPL-2.0
"""What `uregsample report` reads and writes, and how it fails."""

import fcntl
import gzip
import os
import pty
import re
import struct
import subprocess
import termios
import time
import zlib
from pathlib import Path

import pytest

from made_profile import MadeProfile
from reports import SHOP_FOLDED, folded, make_shop, report, stats
from urstest import FIXTURES, UREGSAMPLE, run, spawn


def report_error(*options, status=1, **how):
    return run(UREGSAMPLE, "report", *options, status=status, **how).stderr


def test_format_version_1_still_opens():
    fixture = FIXTURES / "profile-v1.urs"
    assert folded(fixture) == SHOP_FOLDED
    make_shop()
    for options in (["-f", "script"], ["-f", "lines"], ["-f", "stats"],
                    ["-f", "pprof"]):
        assert (report(fixture, *options, text=False)
                == report(*options, text=False))


def test_a_profile_from_a_pipe():
    data = Path(make_shop("p.urs")).read_bytes()
    assert report("-i", "-", "-f", "folded", input=data,
                  text=False).count(b"\n") == len(SHOP_FOLDED)


def test_a_cut_profile_opens_with_a_warning():
    path = Path(make_shop())
    path.write_bytes(path.read_bytes()[:-10])
    assert "cut short" in report_error(status=0)
    assert stats()["samples"] == 100


def test_a_newer_version_is_named():
    header = b"\x89URS\r\n\x1a\n" + struct.pack("<I", 2)
    Path("new.urs").write_bytes(header + struct.pack("<I", zlib.crc32(header)))
    assert "format version 2" in report_error("new.urs")


def test_the_hint_for_a_damaged_profile_works():
    path = Path(make_shop())
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    size = int(report_error().split("head -c ")[1].split('"')[0])
    os.truncate(path, size)
    assert stats()["samples"] == 100


@pytest.mark.parametrize("data, words", [
    (b"", "is empty"), (b"\x7fELF" + bytes(60), "an ELF file"),
    (gzip.compress(b"x"), "gzip"), (b"{}", "JSON"),
    (b"hello, this is some text", "unknown format (it starts with 68656c6c"),
    (b"\x89UR", "cut short")])
def test_other_files_are_named(data, words):
    Path("other").write_bytes(data)
    assert words in report_error("-i", "other")


def test_missing_input():
    assert "uregsample.urs: No such file" in report_error()
    assert "holds no profiles" in report_error(".")


@pytest.mark.parametrize("path, name", [
    ("o.folded", "folded"), ("o.pb.gz", "pprof"), ("o.json", "firefox"),
    ("o.speedscope.json", "speedscope"), ("O.HTML", "flamegraph"),
    ("o.txt", "top"), ("o.script", "script"), ("plain", "top")])
def test_the_extension_picks_the_format(path, name):
    make_shop()
    assert not report("-o", path)
    assert Path(path).read_bytes() == report("-f", name, text=False)


@pytest.mark.parametrize("options", [
    "--format nosuch", "--pid abc", "--tid 1,x", "--time 3s,1s", "--time 5",
    "--since yesterdayish", "--since 5m --until 10m", "--limit -1",
    "--min-percent 101", "--depth x", "--kernel --user", "--comm ,",
    "--output out.xyz", "--output ./uregsample.urs -f top", "--nosuch",
    "--callers f --format top", "--input a --input b", "--limit 3 -f tree",
    "--sort nosuch", "--sort c", "--sort ,", "--sort pid -f folded",
    "--slices 0", "--slices 1s -f top", "--exclude comm", "--exclude pid=x",
    "--exclude nosuch=1", "--embed-source"])
def test_a_wrong_option_is_named(options):
    make_shop()
    assert options.split()[0] in report_error(*options.split(), status=2)


def test_a_failed_run_leaves_the_output_as_it_was():
    make_shop()
    old = Path("out.folded")
    old.write_text("precious")
    old.chmod(0o640)
    report_error("-i", "missing", "-o", old)
    assert "File too large" in run("prlimit", "--fsize=100", UREGSAMPLE,
                                   "report", "-o", old, status=1).stderr
    assert old.read_text() == "precious"
    assert sorted(os.listdir()) == ["out.folded", "uregsample.urs"]
    os.symlink(old, "link.folded")
    report("-o", "link.folded")
    assert "shop;main;parse 40" in old.read_text()
    assert old.stat().st_mode & 0o777 == 0o640


def test_a_write_error_is_an_error():
    make_shop()
    with open("/dev/full", "w") as full:
        assert "No space left" in report_error(stdout=full)
    assert "no/o.txt: cannot write" in report_error("-o", "no/o.txt")


def test_head_ends_it_quietly():
    made = MadeProfile()
    made.add("main;work", 20_000)
    made.save("uregsample.urs")
    with spawn(UREGSAMPLE, "report", "-f", "script", stdout=subprocess.PIPE,
               stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"app ")
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0


@pytest.mark.perf
def test_a_terminal_gets_a_progress_line_while_the_input_is_slow():
    data = run("perf", "record", "--no-bpf-event", "-e", "cpu-clock:u", "-o",
               "-", "sh", "-c", "for i in $(seq 99999); do :; done",
               text=False).stdout
    screen, tty = pty.openpty()
    with spawn(UREGSAMPLE, "report", "-i", "-", "-o", "out.stats",
               env={"TERM": "xterm"}, stdin=subprocess.PIPE, stderr=tty,
               preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0)
               ) as process:
        os.close(tty)
        process.stdin.write(data)
        process.stdin.flush()
        shown = b""
        while b"reading standard input" not in shown:
            shown += os.read(screen, 4096)
        process.stdin.close()
        assert process.wait() == 0
    os.close(screen)
    assert '"source": "perf.data"' in Path("out.stats").read_text()


def test_a_terminal_gets_a_progress_line_for_a_slow_folder():
    os.mkdir("all")
    path = Path(make_shop("all/first.urs"))
    path.write_bytes(path.read_bytes()[:-10])
    for number in range(2000):
        os.link(path, f"all/{number}.urs")
    screen, tty = pty.openpty()
    with spawn(UREGSAMPLE, "report", "all", "-o", "out.txt", "--threads", "1",
               env={"TERM": "xterm"}, stderr=tty,
               preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0)):
        os.close(tty)
        # Each file gets a warning, so the report runs only as fast as we read.
        shown = os.read(screen, 100)
        time.sleep(0.6)
        while not re.search(rb"reading all: profile \d+ of 2001", shown):
            shown += os.read(screen, 4096)
    os.close(screen)
