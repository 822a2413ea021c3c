# SPDX-License-Identifier: GPL-2.0
"""uregsampled's settings: how they are read, checked and reloaded."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from daemontest import busy_fixture, daemon, stats  # noqa: F401
from urstest import DAEMON, SOURCE, run

PLAIN = "# Profiles\ninterval = 90s\npush-label = env=prod\nfrequency = 49\n"
PUSH = "push-url = http://127.0.0.1"


def check(content, *options, status=0):
    Path("a.conf").write_bytes(
        content.encode() if isinstance(content, str) else content)
    done = run(DAEMON, "--check", "-c", "a.conf", *options, status=status)
    return done.stderr if status else done.stdout


def test_check_prints_the_settings_in_force():
    lines = check(PLAIN, "-F", "7", "--push-label=zone=b").splitlines()
    assert {"interval = 90s", "frequency = 7", "source = device",
            "push-label = env=prod", "push-label = zone=b"} <= set(lines)
    assert not [line for line in lines if line.startswith("metrics-listen")]


@pytest.mark.parametrize("saved", [
    PLAIN.replace("\n", "\r\n"),
    PLAIN.replace("\n", "\r"),
    PLAIN.rstrip(),
    "\ufeff" + PLAIN,
    PLAIN.replace("Profiles", "long " * 20000),
    PLAIN.replace("\n", " \t\n\n  "),
    PLAIN.replace("49", "49 # Caf\xe9\xa0!"),
    PLAIN.replace(" = ", "="),
    PLAIN.replace("90s", '"90s"  # quoted').replace("49", "49 # odd"),
    PLAIN.replace("push-label", "Push_Label"),
    PLAIN.replace("# Profiles", "; Caf\xe9"),
], ids=range(11))
def test_files_as_editors_save_them(saved):
    assert check(saved) == check(PLAIN)


@pytest.mark.parametrize("line, complaint", [
    ("intervall = 5s", "unknown setting 'intervall'"),
    ("[push]", "expected 'setting = value'"),
    ("interval = soon", "interval: 'soon' is not a duration"),
    ("interval = 2h", "interval: '2h' is not between 100ms and 1h"),
    ("interval =", "interval: needs a value"),
    ("retention-size = 0", "retention-size: '0' is not between"),
    ("retention-age = 7", "retention-age: '7' needs a unit"),
    ("frequency = 7", "frequency: already set on line 2"),
    ("source = disk", "source: 'disk'"),
    ("event = foo", "event: unknown event 'foo'"),
    ("inline = maybe", "inline: 'maybe' is not yes or no"),
    ('directory = "/a', 'directory: the closing " is missing'),
    ("push-url = file:///etc", "push-url: the URL must start with http"),
    ("push-url = http://a:port", "push-url: not a URL"),
    ("push-name = a{b}", "push-name: 'a{b}' may have only"),
    ("push-label = env", "push-label: 'env' has no value"),
    ("push-label = a-b=c", "push-label: 'a-b' is not a label's name"),
    ("push-label = a=b}", "push-label: the value of 'a' may not"),
    ("push-tenant = a\x1bb", "push-tenant: the value has a control"),
    ("metrics-listen = 70000", "metrics-listen: '70000' is not a port"),
    ("user = no-such-user", "user: there is no user 'no-such-user'"),
    ("cpus = 0,4000", "cpus: there is no CPU 4000"),
    ("stack-size = 1MiB\nsource = perf", "stack-size: a stack size over 64"),
    ("push-label = " + ",".join(f"a{n}=b" for n in range(17)) +
     "\npush-protocol = otlp", "push-label: more than 16 labels"),
    ("push-user = 7", "push-user: needs push-token-file"),
    (f"push-token-file = gone\n{PUSH}", "push-token-file: gone: No such"),
    (f"push-token-file = fifo\n{PUSH}", "push-token-file: fifo: a pipe"),
    (f"push-ca-file = gone\n{PUSH}", "push-ca-file: gone: No such"),
])
def test_a_mistake_is_named_with_its_line(line, complaint):
    os.mkfifo("fifo")
    text = f"\r\nfrequency = 9\r\n{line}\r\n"
    assert f"a.conf:3: {complaint}" in check(text, status=2)


@pytest.mark.parametrize("content, complaint", [
    (b"\x7fELF\0", "a.conf:1: not UTF-8 text"),
    (b"\npush-label = zone=Z\xfcrich", "a.conf:2: not UTF-8 text"),
    (PLAIN.encode("utf-16"), "a.conf:1: not UTF-8 text (it has NUL bytes, as"),
    ("\ninterval\xa0= 5s", "a.conf:2: the invisible character U+00A0"),
    ("directory = /a\u200b", "a.conf:1: the invisible character U+200B"),
    ("\n\ninterval\n", "a.conf:3: expected 'setting = value'"),
    ("#" * 300000, "a.conf: larger than"),
], ids=range(7))
def test_other_mistakes(content, complaint):
    assert complaint in check(content, status=2)


@pytest.mark.parametrize("written, value", [
    ("= a ;b", '"a ;b"'), ("= a#b # c", "a#b"), ("=#1", '"#1"'),
    ("= # none", None), ("= a:b=c", "a:b=c"), ("= " + "x" * 9000, "x" * 9000),
], ids=range(6))
def test_values_are_taken_whole(written, value):
    printed = check(f"push-tenant {written}\n  frequency = 7\n")
    assert re.findall("push-tenant = (.*)", printed) == [value] * bool(value)
    assert "frequency = 7" in printed


def test_wrong_options():
    assert "--interval: 'x'" in check("", "--interval=x", status=2)
    assert "--cpus: there is no" in check("cpus = 0", "-C", "4000", status=2)
    assert "gone: No such file" in run(DAEMON, "-c", "gone", status=2).stderr


def test_what_check_prints_reads_back_the_same():
    printed = check("push-tenant = 'a #b'\npush-user = '\"'\n",
                    "--push-token-file= t")
    assert "a #b" in printed and check(printed) == printed


def test_check_hides_a_password():
    assert "hunter" not in check("push-url = http://me:hunter@127.0.0.1/")


def test_the_packaged_file_shows_true_defaults_and_valid_examples():
    text = (SOURCE / "packaging/uregsampled.conf").read_text()
    enabled = re.sub(r"(?m)^#(?=\w)", "", text)
    assert check(text) == check(enabled.split("# Example")[0]) == check("")
    Path("token").write_text("t")
    assert "metrics-listen" in check(enabled, "--push-token-file=token",
                                     "--cpus=0")


def read_page(name):
    return (SOURCE / "Documentation" / name).read_text().replace("\\-", "-")


def test_the_examples_in_the_manual_are_valid():
    text = "".join(map(read_page, ["daemon.md", "pushing.md", "kubernetes.md"]))
    files = re.findall(r"(?s)```ini\n(.*?)```", text)
    options = re.findall(r"(?m)^ +- (--.*)", text.replace("$(NODE)", "a"))
    assert files and all(map(check, files))
    assert "k8s.node.name=a" in check("", *options, "--user=")


@pytest.mark.parametrize("pages", ["daemon.md pushing.md", "man/uregsampled.8"])
def test_every_setting_is_documented(pages):
    text = "".join(map(read_page, pages.split()))
    names = re.findall(r"--([a-z-]+)=", run(DAEMON, "--help").stdout)
    assert len(names) > 20
    assert [name for name in names if name not in text] == []


def test_systemd_accepts_the_unit():
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    unit = Path("uregsampled.service")
    unit.write_text((SOURCE / "packaging" / unit).read_text().replace(
        "/usr/sbin/uregsampled", str(DAEMON)))
    done = run("systemd-analyze", "verify", "--man=no", unit)
    assert "uregsampled" not in done.stdout + done.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=39",
        unit)


@pytest.mark.threads
def test_reload_applies_a_good_file(busy):
    with daemon(pids=busy, interval="1h") as running:
        assert running.reload(directory="moved", interval="200ms",
                              metrics_listen=0) == "reloaded"
        running.wait_stacks()
        assert running.reload(frequency=499) == "reloaded"
        assert "at 499 Hz" in running.log
        before = stats("moved")["samples"]
        running.wait(lambda: stats("moved")["samples"] > before)
        assert running.metrics()["uregsample_reloads_total"] == 2
    assert not list(Path("profiles").iterdir())


def test_reload_keeps_all_old_settings_if_one_is_bad(busy):
    Path("file").touch()
    with daemon(pids=busy, metrics_listen=0) as running, \
            socket.create_server(("127.0.0.1", 0)) as occupied:
        assert "daemon.conf:2: interval: 'x'" in running.reload(
            "directory = other\ninterval = x\n")
        assert "file/x" in running.reload(directory="file/x", interval="1h")
        assert "no-such" in running.reload(event="no-such", interval="1h")
        assert "needs a restart" in running.reload(user="nobody")
        assert "in use" in running.reload(
            metrics_listen=occupied.getsockname()[1], interval="1h")
        running.wait_profiles(2)
        assert running.metrics()["uregsample_reload_failures_total"] == 5
    assert not Path("other").exists()


def test_profiles_have_the_true_date_in_a_time_namespace(busy):
    enter = ["unshare", "--time", "--monotonic=864000"]
    if run(*enter, "true", status=None).returncode:
        pytest.skip("this user cannot make a time namespace")
    with daemon(pids=busy, prefix=enter) as running:
        running.wait_stacks()
    assert stats("profiles", "--since", "1h")["samples"]
