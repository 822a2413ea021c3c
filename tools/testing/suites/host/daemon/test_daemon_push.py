# SPDX-License-Identifier: GPL-2.0
"""uregsampled's push, against a mock of Pyroscope on loopback."""

import base64
import os
import re
import signal
import socket
import ssl
import time
from pathlib import Path

import pytest

from daemontest import busy_fixture, daemon, stats, unsent  # noqa: F401
from mock_pyroscope import pyroscope
from urstest import run


def with_samples(running):
    return [path for path in running.profiles() if stats(path)["samples"]]


def pprof(request, *options):
    Path("body.pb.gz").write_bytes(request.body)
    return run("go", "tool", "pprof", "-symbolize=none", *options,
               "body.pb.gz").stdout


@pytest.mark.threads
def test_the_request_and_its_body(busy):
    Path("token").write_bytes(b"\xef\xbb\xbf s3cret \r\n")
    began = int(time.time())
    with pyroscope() as server, daemon(
            pids=busy, interval="1h", metrics_listen=0,
            push_url=server.url + "/prefix/", push_name="fleet.cpu",
            push_label="env=a b&c=%, zone=é", push_tenant="team-7",
            push_token_file="token") as running:
        running.wait_metric("uregsample_samples_total", 10)
        running.process.send_signal(signal.SIGUSR1)
        [request] = running.wait(lambda: server.taken)
    assert (request.path, request.name) == ("/prefix/ingest", "fleet.cpu")
    assert request.labels == {"env": "a b&c=%", "zone": "é",
                              "hostname": socket.gethostname()}
    assert began <= request.start < request.end <= time.time() + 1
    assert request.headers["X-Scope-OrgID"] == "team-7"
    assert request.headers["Authorization"] == "Bearer s3cret"

    raw = pprof(request, "-raw")
    assert "samples/count cpu/nanoseconds" in raw
    assert "comm:[tenant]" in raw and "pid:" not in raw
    assert sum(map(int, re.findall(r"(?m)^ +(\d+) +\d+: ", raw))) == \
        stats(running.profiles()[0])["samples"]
    assert re.search(r"burn\s+serve\s+main\s", pprof(request, "-traces"))


def test_a_token_is_read_anew_and_never_logged(busy):
    Path("token").write_text("stale")
    wanted = "Basic " + base64.b64encode(b"1234:fresh").decode()
    with pyroscope() as server:
        server.answer = lambda request: (
            200 if request.headers["Authorization"] == wanted else 401)
        with daemon(pids=busy, push_url=server.url + "/ingest", push_user=1234,
                    push_token_file="token",
                    push_max_backoff="100ms") as running:
            running.wait_log("pushing fails: the server answered 401: not _")
            Path("token").write_text("fresh")
            running.wait_log("pushing works again")
    assert server.taken[0].body == server.requests[0].body
    assert server.taken[0].path == "/ingest"
    assert "stale" not in running.log and "fresh" not in running.log


def test_https_needs_a_trusted_certificate(busy):
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
        "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key",
        "-out", "certificate")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate", "key")
    with pyroscope(tls=tls) as server, \
            daemon(pids=busy, push_url=server.url) as running:
        running.wait_log("pushing fails: .*certificate")
        assert not server.requests
        assert running.reload(push_ca_file="certificate") == "reloaded"
        running.wait(lambda: server.taken)


@pytest.mark.threads
def test_profiles_wait_through_an_outage_and_a_restart(busy):
    with pyroscope(opened=False) as server:
        with daemon(pids=busy, push_url=server.url) as running:
            running.wait(lambda: len(unsent()) >= 3)
        os.kill(busy, signal.SIGSTOP)
        with daemon(pids=busy, push_url=server.url, metrics_listen=0,
                    push_max_backoff="100ms") as running:
            running.wait_metric("uregsample_push_failures_total", 3)
            waiting = running.metrics()["uregsample_push_waiting_profiles"]
            server.open()
            running.wait(lambda: not unsent())
        assert running.log.count("pushing fails") == 1
        with daemon(pids=busy, push_url=server.url) as running:
            running.wait_profiles()
    bodies = [request.body for request in server.taken]
    assert len(bodies) == len(set(bodies)) == len(with_samples(running))
    assert waiting == len(bodies)
    starts = [request.start for request in server.taken]
    assert starts == sorted(starts)


def test_waits_grow_and_retry_after_is_obeyed(busy):
    with pyroscope() as server:
        server.answer = lambda request: 503
        with daemon(pids=busy, push_url=server.url) as running:
            running.wait(lambda: len(server.requests) >= 3)
            server.headers["Retry-After"] = "3600"
            running.reload()
            running.wait_profiles(2)
            asked = len(server.requests)
            running.wait_profiles(6)
            assert len(server.requests) <= max(asked, 4)
    first, second, third = (each.time for each in server.requests[:3])
    assert second - first >= 0.5 and third - second >= 1


def test_waiting_is_bounded_by_retention(busy):
    with pyroscope(opened=False) as server, daemon(
            pids=busy, push_url=server.url, retention_size="1KiB",
            metrics_listen=0) as running:
        running.wait_metric("uregsample_push_expired_total", 2)
    assert {path.name for path in unsent()} <= \
        {path.name for path in running.profiles()}


@pytest.mark.parametrize("status, retried", [(422, False), (500, True)])
def test_one_bad_profile_blocks_no_other(busy, status, retried):
    with pyroscope() as server:
        server.answer = lambda request: (
            status if request.body == (server.requests or [request])[0].body
            else 200)
        with daemon(pids=busy, push_url=server.url,
                    push_max_backoff="100ms") as running:
            running.wait(lambda: len(server.taken) >= 2)
    first = with_samples(running)[0].name
    assert (first in [path.name for path in unsent()]) == retried
    assert (f"{first} will not be pushed" in running.log) != retried


@pytest.mark.threads
def test_a_silent_server_holds_up_nothing(busy):
    with pyroscope() as server:
        server.answer = lambda request: None
        with daemon(pids=busy, push_url=server.url,
                    push_timeout="1h") as running:
            running.wait(lambda: server.requests)
            assert running.reload(frequency=199) == "reloaded"
            running.wait_profiles(2)
    assert len(server.requests) == 1
    assert len(unsent()) == len(with_samples(running))
