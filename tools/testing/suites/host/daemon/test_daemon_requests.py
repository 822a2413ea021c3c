# SPDX-License-Identifier: GPL-2.0
"""What uregsampled's requests hold, and how they keep to a server's limits."""

import pytest

from daemontest import (daemon, idle_fixture, made_now,  # noqa: F401
                        queue_for_push, unsent)
from made_profile import CYCLES, MS, OFF_CPU, RUNNABLE, Task
from mock_pyroscope import pyroscope

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
POD, CONTAINER = "0a1b2c3d-1111-2222-3333-444455556666", "ab" * 32
IN_POD = Task("/opt/app", f"/kubepods/pod{POD}/{CONTAINER}", "a.scope",
              CONTAINER)
both_protocols = pytest.mark.parametrize("protocol", ["pyroscope", "otlp"])


def queue_stacks(count, length=1, day=1):
    """Queues that many distinct stacks, and returns their weights."""
    made = made_now()
    stacks = [f"main;{day}-{number:0{length}}" for number in range(count)]
    for stack in stacks:
        made.add(stack)
    queue_for_push(made, day)
    return dict.fromkeys(stacks, MS)


def pushing(idle, server, **settings):
    return daemon(pids=idle, push_url=server.url, push_max_backoff="100ms",
                  metrics_listen=0, **settings)


def push_all(idle, server, **settings):
    with pushing(idle, server, **settings) as running:
        running.wait(lambda: not unsent())
        return running.log, running.metrics()


@pytest.mark.parametrize("protocol, count, length", [
    ("pyroscope", 17000, 1), ("pyroscope", 500, 10000), ("otlp", 500, 10000)])
def test_a_large_profile_arrives_whole_with_no_refusal(idle, protocol, count,
                                                       length):
    stacks = queue_stacks(count, length)
    with pyroscope() as server:
        _, metrics = push_all(idle, server, push_protocol=protocol)
    assert server.taken == server.requests
    assert server.query() == {CPU: stacks}
    assert metrics["uregsample_pushed_profiles_total"] == 1


@pytest.mark.parametrize("protocol, limit, value", [
    ("pyroscope", "samples", 300), ("pyroscope", "burst", 60000),
    ("pyroscope", "body", 6000), ("otlp", "body", 6000)])
def test_requests_shrink_for_a_server_with_lower_limits(idle, protocol, limit,
                                                        value):
    stacks = queue_stacks(1000, 100)
    with pyroscope() as server:
        setattr(server.limits, limit, value)
        push_all(idle, server, push_protocol=protocol)
    assert server.taken != server.requests
    assert server.query() == {CPU: stacks}


@pytest.mark.parametrize("status", [403, 429, 502, None])
def test_a_request_that_always_fails_blocks_no_other(idle, status):
    queue_stacks(2)
    later = queue_stacks(3, day=2)
    with pyroscope() as server:
        server.answer = lambda request: (
            status if len(request.profiles[0].samples) == 2 else 200)
        with pushing(idle, server,
                     push_timeout="1h" if status else "500ms") as running:
            running.wait(lambda: len(unsent()) == 1)
    assert server.query() == {CPU: later}


def test_a_restart_goes_on_after_the_last_request_that_arrived(idle):
    stacks = queue_stacks(300, 5000)
    with pyroscope() as server:
        server.answer = lambda request: 503 if server.taken else 200
        with pushing(idle, server) as running:
            running.wait_log("pushing fails")
        server.answer = lambda request: 200
        push_all(idle, server)
    assert sum(len(each.profiles[0].samples) for each in server.taken) == 300
    assert server.query() == {CPU: stacks}


@pytest.mark.parametrize("protocol, cycles, waits", [
    ("pyroscope", "process_cpu:cpu_cycles:count:cpu_cycles:count",
     "process_cpu:off_cpu:nanoseconds:off_cpu:nanoseconds"),
    ("otlp", "cpu_cycles:cpu_cycles:count:cpu_cycles:count",
     "off_cpu:off_cpu:nanoseconds::")])
def test_each_event_is_a_profile_type_that_weighs_periods(idle, protocol,
                                                          cycles, waits):
    made = made_now()
    made.add("work", 3, count=2, weight=2 * MS)
    made.add("lock", weight=7 * MS, event=OFF_CPU)
    made.add("work", weight=5 * MS, event=OFF_CPU, flags=RUNNABLE)
    made.add("burst", weight=9500, event=CYCLES)
    made.add("slow", 5, weight=100, event=CYCLES)
    made.add("touch", weight=40, event=("page-faults:u", 0))
    queue_for_push(made)
    with pyroscope() as server:
        push_all(idle, server, push_protocol=protocol)
    assert server.query() == {
        CPU: {"work": 6 * MS},
        waits: {"lock": 7 * MS, "work;[runnable]": 5 * MS},
        cycles: {"burst": 9500, "slow": 500},
        "page_faults_u:page_faults_u:count:page_faults_u:count": {"touch": 40}}


@both_protocols
def test_samples_of_a_pod_have_its_ids_and_no_pid(idle, protocol):
    made = made_now()
    for pid in 100, 200:
        made.add("work", task=IN_POD, pid=pid)
    queue_for_push(made)
    with pyroscope() as server:
        push_all(idle, server, push_protocol=protocol)
    [profile] = server.taken[0].profiles
    [sample] = profile.samples
    labels = profile.labels | sample.labels
    assert (labels["k8s.pod.uid"], labels["container.id"]) == (POD, CONTAINER)
    assert not {"pid", "tid", "process.pid", "thread.id"} & labels.keys()


@pytest.mark.parametrize("protocol, most", [("pyroscope", 20), ("otlp", 16)])
def test_the_most_labels_and_the_longest_path_are_taken(idle, protocol, most):
    made = made_now()
    made.add("lock", event=OFF_CPU,
             task=IN_POD._replace(executable="/" + "é" * 1500))
    queue_for_push(made)
    with pyroscope() as server:
        push_all(idle, server, push_protocol=protocol,
                 push_label=",".join(f"a{n}=b" for n in range(most)))
    assert list(server.query().values()) == [{"lock": MS}]


def test_the_otlp_request(idle):
    queue_stacks(1)
    with pyroscope() as server:
        server.url += "/v1development/profiles/"
        push_all(idle, server, push_protocol="otlp", push_name="fleet",
                 push_label="hostname=node-1,env=prod", push_tenant="team")
    [request] = server.taken
    assert request.path == "/v1development/profiles"
    assert request.headers["X-Scope-OrgID"] == "team"
    assert request.profiles[0].labels == {
        "service.name": "fleet", "host.name": "node-1", "env": "prod"}


@pytest.mark.parametrize("status, body, logged, outcome", [
    (200, b"\n\x07\x08\x02\x12\x03old", "rejected 2 .*: old", "rejected"),
    (200, b"\n\x06\x12\x04slow", "the server says: slow", "taken"),
    (200, b"<html>", "is not OTLP", "rejected"),
    (400, b"\x08\x03\x12\x03bad", "answered 400: bad", "rejected"),
    (500, b"", "answered 500", "rejected"),
    *((status, b"", f"fails: the server answered {status}", "retried")
      for status in (429, 502, 503, 504))])
def test_otlp_answers(idle, status, body, logged, outcome):
    queue_stacks(1)
    with pyroscope() as server:
        server.headers["Content-Type"] = "application/x-protobuf"
        server.answer = lambda _: 200 if server.requests else (status, body)
        with pushing(idle, server, push_protocol="otlp") as running:
            running.wait_log(logged)
            running.wait(lambda: not unsent())
            rejected = running.metrics()["uregsample_push_rejected_total"]
    assert len(server.requests) == 1 + (outcome == "retried")
    assert rejected == (outcome == "rejected")
