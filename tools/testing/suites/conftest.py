# SPDX-License-Identifier: GPL-2.0
"""Every test runs in an empty folder of its own, and for a limited time."""

import os
import signal

import pytest

import urstest
from ursvm import conda

# A shell starts its background jobs with these ignored, and programs inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("URS_SLOW"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_collection_finish(session):
    for item in session.items:
        for marker in item.iter_markers("conda"):
            conda.prefix(*marker.args)


def pytest_runtest_setup(item):
    if item.get_closest_marker("perf"):
        urstest.require_perf()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    marker = item.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else 2 * urstest.TIMEOUT

    def expire(*_):
        pytest.fail(f"timed out after {seconds} s")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    yield
    signal.alarm(0)
