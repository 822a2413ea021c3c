# SPDX-License-Identifier: GPL-2.0
"""uregsampled's folder, signals and metrics, on the perf source."""

import os
import re
import signal
import socket
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from daemontest import busy_fixture, daemon, stats  # noqa: F401
from urstest import DAEMON, UREGSAMPLE, run


def make_file(name, size=10, age=0):
    path = Path("profiles") / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"x" * size)
    os.utime(path, (time.time() - age,) * 2)
    return path


@pytest.mark.threads
def test_each_sample_is_in_exactly_one_whole_file(busy):
    with daemon(pids=busy, metrics_listen=0) as running:
        running.wait_stacks()
        running.wait_profiles(2)
        os.kill(busy, signal.SIGSTOP)
        running.wait_profiles(3)
        counted = running.metrics()["uregsample_samples_total"]
        running.process.kill()
        running.process.wait()
    for path in running.profiles():
        assert re.fullmatch(r"\d{8}T\d{6}\.\d{3}Z\.urs", path.name)
        assert re.fullmatch("(.*: no samples\n)?",
                            run(UREGSAMPLE, "report", "-i", path).stderr)
    assert counted == stats("profiles")["samples"] == sum(
        stats(path)["samples"] for path in running.profiles())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_the_last_interval_is_kept(busy, how):
    with daemon(pids=busy, interval="1h", metrics_listen=0) as running:
        running.wait_metric("uregsample_samples_total", 1)
        assert not list(running.folder.iterdir())
        running.stop(how)
    [path] = running.profiles()
    assert stats(path)["samples"] > 0


def test_sigusr1_ends_the_interval(busy):
    with daemon(pids=busy, interval="1h") as running:
        running.process.send_signal(signal.SIGUSR1)
        running.wait(running.profiles)
    assert len(running.profiles()) <= 2


def test_retention_by_age_spares_other_files(busy):
    old = make_file("20200101T000000.000Z.urs", age=7200)
    young = make_file("20200101T000100.000Z.urs", age=1800)
    foreign = [make_file(name, age=7200) for name in
               ("mine.urs", "20200101T000000.000Z.urs.keep")]
    with daemon(pids=busy, retention_age="1h") as running:
        assert not old.exists() and young.exists()
        [first, *_] = running.wait_profiles()
        assert running.reload(retention_age="1s") == "reloaded"
        running.wait(lambda: not first.exists())
    assert not young.exists() and all(path.exists() for path in foreign)


def test_retention_by_size_deletes_the_oldest(busy):
    planted = [make_file(f"2020010{day}T000000.000Z.urs", size)
               for day, size in enumerate([10, 400000, 400000, 400000], 1)]
    with daemon(pids=busy, retention_size="1MiB") as running:
        assert [path.exists() for path in planted] == [0, 0, 1, 1]
        assert running.reload(retention_size="1KiB") == "reloaded"
        running.wait_profiles(4)
    sizes = [path.stat().st_size for path in running.profiles()]
    assert sum(sizes) <= 1024 or len(sizes) == 1


def test_a_lost_folder_is_logged_once_and_made_again(busy):
    with daemon(pids=busy, metrics_listen=0) as running:
        running.folder.rename("aside")
        running.folder.touch()
        running.wait_metric("uregsample_write_failures_total", 3)
        running.folder.unlink()
        running.wait_profiles()
        running.wait_log("writing profiles works again")
        assert running.log.count("writing profiles fails") == 1


@pytest.mark.threads
def test_profiles_wait_in_memory_until_they_can_be_written(busy):
    with daemon(pids=busy, metrics_listen=0) as running:
        running.folder.rename("aside")
        running.folder.touch()
        running.wait_metric("uregsample_unwritten_profiles", 3)
        os.kill(busy, signal.SIGSTOP)
        unwritten = running.metrics()["uregsample_unwritten_profiles"]
        running.wait_metric("uregsample_unwritten_profiles", unwritten + 3)
        counted = running.metrics()["uregsample_samples_total"]
        assert running.reload(directory="better") == "reloaded"
    assert "are lost" not in running.log
    assert counted == sum(stats(path)["samples"]
                          for path in Path().glob("*/*.urs")) > 0


def test_two_daemons_do_not_share_a_folder(busy):
    with daemon(pids=busy) as running:
        second = run(DAEMON, "-c", running.config, status=1)
    assert "another uregsampled" in second.stderr


def test_systemd_is_told_of_each_state(busy):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.settimeout(60)
        # Longer than any uptime: it is pinged at the start, and only then.
        env = {"NOTIFY_SOCKET": f"/proc/{os.getpid()}/cwd/notify",
               "WATCHDOG_USEC": str(10**16)}
        with daemon(pids=busy, env=env) as running:
            running.reload()
        told = [manager.recv(99).split()[0] for _ in range(5)]
    assert told == [b"READY=1", b"WATCHDOG=1", b"RELOADING=1", b"READY=1",
                    b"STOPPING=1"]


@pytest.mark.threads
def test_metrics(busy):
    with daemon(pids=busy, metrics_listen=":0") as running:
        url = running.metrics_url
        port = int(re.fullmatch(r"http://127\.0\.0\.1:(\d+)/metrics", url)[1])
        with socket.create_connection(("127.0.0.1", port)) as silent:
            silent.send(b"GET /metr")
            running.wait_stacks()
            with urllib.request.urlopen(url) as page:
                assert "version=0.0.4" in page.headers["Content-Type"]
                text = page.read().decode()
        values = running.metrics()
        for request, status in ((url + "x", "404"),
                                (urllib.request.Request(url, b"x"), "405")):
            with pytest.raises(urllib.error.HTTPError, match=status):
                urllib.request.urlopen(request)
        assert running.reload(metrics_listen=None) == "reloaded"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
    assert re.fullmatch(r'(# HELP (\w+) .+\n# TYPE \2 (counter|gauge)\n'
                        r'(\2(\{\w+="[\w-]+"\})? [\d.]+\n)+)+', text)
    assert values["uregsample_samples_total"] >= \
        values["uregsample_complete_samples_total"] > 0
    assert values['uregsample_lost_samples_total{cause="ring-full"}'] == 0
    assert values["process_cpu_seconds_total"] > 0
    assert values["process_resident_memory_bytes"] > 1 << 20
