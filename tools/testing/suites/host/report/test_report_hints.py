# SPDX-License-Identifier: GPL-2.0
"""Each hint of `uregsample report`, followed until the problem goes."""

import os
import pty
import re
import shutil
from pathlib import Path

import pytest

from reports import make_shop, report, stats
from urstest import UREGSAMPLE, run

SPIN = "int main(void) { for (volatile int i = 0; i < 30000000; i++); }"


def stderr(*options, **how):
    return run(UREGSAMPLE, "report", *options, **how).stderr


@pytest.mark.parametrize("wrong, hint, right", [
    ("-o out.xyz", "name one with --format", "-o out.xyz --format folded"),
    ("--embed-source", "add -o FILE.html", "--embed-source -o FILE.html"),
    ("-f tree -n 3", "with --depth or --min-percent", "-f tree --depth 3"),
    ("-f top --callers main", "--format callers", "-f callers --callers main"),
    ("-f tree -s pid", "--format top or slices", "-f slices -s pid"),
    ("-f top --slices 1s", "--format slices", "-f slices --slices 1s"),
    ("-x comm", "such as comm=cc1", "-x comm=cc1"),
    ("--time 5", "such as 1.5s,3s or 10s,", "--time 1.5s,3s"),
    ("-i a -i b", "a folder of profiles is merged", "-i .")])
def test_usage(wrong, hint, right):
    make_shop()
    assert hint in stderr(*wrong.split(), status=2)
    assert "warning" not in stderr(*right.split())


@pytest.mark.parametrize("wrong, examples", [
    (["--format", "x"], r"choose one of (.*)"),
    (["--sort", "x"], r"choose from (.*)"),
    (["--since", "x"], r'such as (\w+) \(ago\), ([\d:]+), "(.*)" or')])
def test_every_value_that_an_error_offers_is_accepted(wrong, examples):
    make_shop()
    offered = re.search(examples, stderr(*wrong, status=2)).groups()
    for value in ", ".join(offered).split(", "):
        report(wrong[0], value, text=False)


def test_a_binary_format_on_a_terminal():
    make_shop()
    with os.fdopen((ends := pty.openpty())[0]), os.fdopen(ends[1], "w") as tty:
        assert "use -o FILE" in stderr("-f", "pprof", status=2, stdout=tty)
        assert not stderr("-f", "pprof", "-o", "FILE", stdout=tty)


@pytest.mark.parametrize("tool", ["gzip", "xz"])
def test_a_packed_profile(tool):
    run(tool, "-S", ".packed", make_shop())
    assert re.search(f"is {tool} data .*unpack",
                     stderr("uregsample.urs.packed", status=1))
    run(tool, "-d", "-S", ".packed", "uregsample.urs.packed")
    assert stats()["samples"] == 100


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_a_profile_or_folder_that_we_may_not_read():
    shutil.copy(UREGSAMPLE, "uregsample")
    os.chmod(".", 0o755)
    os.mkdir("private", 0o700)
    make_shop("private/a.urs")
    os.chmod(make_shop(), 0o600)

    def as_nobody(path, status):
        return run("setpriv", "--reuid=65534", "--regid=65534",
                   "--clear-groups", "./uregsample", "report", path,
                   status=status).stderr

    assert "run this command with sudo" in as_nobody("private", 1)
    assert not stderr("private")
    for path in ".", "uregsample.urs":
        error = as_nobody(path, 1)
        assert "uregsample.urs: Permission denied: it belongs to root" in error
    run(*re.search('"sudo (.*) FILE"', error)[1].split(), "uregsample.urs")
    assert not as_nobody("uregsample.urs", 0)
    os.chmod("uregsample.urs", 0)
    error = as_nobody("uregsample.urs", 1)
    run(*re.search("with (chmod .*)", error)[1].split(), "uregsample.urs")
    assert not as_nobody("uregsample.urs", 0)


@pytest.mark.perf
def test_no_source_lines():
    Path("spin.c").write_text(SPIN)

    def lines(*flags):
        run("gcc", *flags, "-static", "-o", "spin", "spin.c")
        run(UREGSAMPLE, "record", "--source", "perf", "--", "./spin")
        return run(UREGSAMPLE, "report", "-f", "lines", "-d", "spin")

    assert "build with -g" in lines().stderr
    result = lines("-g")
    assert "spin.c:1" in result.stdout and not result.stderr
    assert "without --no-inline" in stderr("-f", "lines", "--no-inline")


@pytest.mark.perf
@pytest.mark.parametrize("option", ["--since=1h", "--cpu=0-9999"])
def test_what_perf_did_not_record(option):
    def record(*options):
        run("perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock:u",
            "-o", "perf.data", *options, "sh", "-c",
            "for i in $(seq 49999); do :; done")

    record()
    error = stderr("perf.data", option, status=1)
    record(*re.search("give perf record (.*)", error)[1].split())
    assert stats("perf.data", option)["samples"] > 0
