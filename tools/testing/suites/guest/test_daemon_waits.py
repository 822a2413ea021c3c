# SPDX-License-Identifier: GPL-2.0
"""uregsampled records waits."""

import gzip
import subprocess

import pytest

from daemontest import (busy_fixture, daemon, report,  # noqa: F401
                        stats, tenant)
from mock_pyroscope import pyroscope
from protobuf_wire import read_pprof
from urstest import UREGSAMPLE, run

SECOND = 10**9


def pprof(path, *options):
    return read_pprof(gzip.decompress(run(
        UREGSAMPLE, "report", "-i", path, "-f", "pprof", *options,
        text=False).stdout))


def waits(path, pid):
    """The nanoseconds that a profile has the process waiting."""
    profile = pprof(path, "--pid", pid)
    column = profile.types.index("off_cpu:nanoseconds")
    return sum(sample.values[column] for sample in profile.samples)


def test_a_long_wait_is_shared_among_the_intervals_that_it_spans(busy):
    with tenant("sh", "-c", "echo up; read -r _",
                stdin=subprocess.PIPE) as sleeper, pyroscope() as server, \
            daemon(off_cpu="yes", pids=f"{busy},{sleeper.pid}", interval="1s",
                   push_url=server.url, push_protocol="otlp") as running:
        def has_its_share():
            """The first intervals can lag, while symbols are being loaded."""
            path = running.wait_profiles()[-1]
            waited = waits(path, sleeper.pid)
            length = stats(path)["duration_ns"]
            print(waited, "of", length)
            return waited == pytest.approx(length, rel=0.02)
        running.wait(has_its_share)
        running.wait(lambda: len(server.query()) == 2)
    assert waits("profiles", sleeper.pid) == pytest.approx(
        stats("profiles")["duration_ns"], rel=0.1)
    found = server.query()
    assert found.keys() == {"process_cpu:cpu:nanoseconds:cpu:nanoseconds",
                            "off_cpu:off_cpu:nanoseconds::"}


def test_the_rate_of_waits_is_bounded():
    rate = 20
    loop = "import time\nprint(1, flush=True)\nwhile True: time.sleep(0.0005)"
    with tenant("taskset", "-c", "0", "python3", "-c", loop) as napper, \
            daemon(off_cpu="yes", off_cpu_rate=rate, frequency=1,
                   pids=napper.pid, interval="1h", metrics_listen=0) as running:
        running.wait_metric("uregsample_samples_total", 6 * rate)
    [path] = running.profiles()
    # A wait's time on the run queue is a sample of its own.
    script = report(path, "script")
    taken = script.count("off-cpu:") - script.count("[runnable]")
    # The module allows a burst, and lowers the rate in steps.
    assert 0 < taken < 2 * rate * (stats(path)["duration_ns"] / SECOND + 1)
    stood_for = sum(sample.values[0] for sample in
                    pprof(path, "--event=off-cpu").samples
                    if sample.labels["state"] == "blocked")
    assert stood_for > taken
