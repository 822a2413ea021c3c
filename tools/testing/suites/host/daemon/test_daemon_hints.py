# SPDX-License-Identifier: GPL-2.0
"""Each hint of uregsampled is followed, and the problem must then be gone."""

import re
from pathlib import Path

import pytest

from daemontest import TENANT_STACK, busy_fixture, daemon  # noqa: F401
from urstest import DAEMON, UREGSAMPLE, run


def check(content, status=0):
    Path("a.conf").write_bytes(
        content.encode() if isinstance(content, str) else content)
    return run(DAEMON, "--check", "-c", "a.conf", status=status).stderr


@pytest.mark.parametrize("setting, wrong", [
    ("interval", "soon"), ("interval", ""), ("retention-age", "7"),
    ("retention-size", "2000"), ("stack-size", "big"), ("frequency", "fast"),
    ("metrics-listen", "a.b:80"), ("push-label", "env"), ("inline", "maybe"),
    ("push-protocol", "grpc"), ("pids", "x")])
def test_the_suggested_values_are_accepted(setting, wrong):
    hint = check(f"{setting} = {wrong}", status=2)
    values = re.search(r".*(?:such as|as in|is not) (.*)", hint)[1]
    for value in re.split(", | or ", values):
        check(f"{setting} = {value}")


@pytest.mark.parametrize("wrong, hint, followed", [
    ("user = root".encode("utf-16"), "save the file as UTF-8", "user = root"),
    ("user =\xa0root", "type a plain space", "user = root"),
    ("[a]\nuser = root", "has no sections", "user = root"),
    ("push-url = a", "must start with http://", "push-url = http://a"),
    ("push-url = http://a/?b", "without a ? or #", "push-url = http://a/"),
    ("push-label = 1-a=b", "start with a letter", "push-label = a_1.b=b"),
    ("push-user = a", "needs push-token-file",
     "push-user = a\npush-token-file = t"),
    ("source = perf\noff-cpu = yes", "set source = device",
     "source = device\noff-cpu = yes"),
    ("source = perf\nstack-size = 1M", "set source = device",
     "source = device\nstack-size = 1M"),
], ids=range(9))
def test_hints_about_the_file(wrong, hint, followed):
    assert hint in check(wrong, status=2)
    check(followed)


def test_help_lists_the_settings():
    assert "--help lists them" in check("intervall = 5s", status=2)
    [name] = re.findall(r"--(inter\w+)=", run(DAEMON, "--help").stdout)
    check(f"{name} = 5s")


def test_a_file_is_named_with_config():
    Path("a.conf").touch()
    assert "name a file with --config" in run(DAEMON, "--check", "a.conf",
                                              status=2).stderr
    run(DAEMON, "--check", "--config", "a.conf")


def test_help_shows_how_to_read_the_folder(busy):
    shown = re.search(r"with: uregsample (.*)", run(DAEMON, "--help").stdout)[1]
    with daemon(pids=busy) as running:
        running.wait_stacks()
    assert TENANT_STACK in run(
        UREGSAMPLE, *shown.replace("FOLDER", "profiles").split(),
        "--format=folded").stdout


def test_a_folder_in_use(busy):
    with daemon(pids=busy) as first:
        assert "stop it, or choose another directory" in run(
            DAEMON, "-c", first.config, status=1).stderr
        with daemon(pids=busy, directory="another") as second:
            second.wait_profiles()
    with daemon(pids=busy) as third:
        third.wait_profiles()
