# SPDX-License-Identifier: GPL-2.0
"""Each test runs in both browsers. All tests share one start of each."""

import contextlib
import functools

import pytest

import browser
from profile_page import ProfilePage


@pytest.fixture(scope="package")
def start_browser():
    with contextlib.ExitStack() as running:
        yield functools.cache(
            lambda name: running.enter_context(browser.start(name)))


def fresh_page(started):
    started.resize(1200, 800)
    yield ProfilePage(started)
    assert started.take_problems() == []


@pytest.fixture(params=["chromium",
                        pytest.param("firefox", marks=pytest.mark.slow)])
def page(request, start_browser):
    yield from fresh_page(start_browser(request.param))


@pytest.fixture
def chromium(start_browser):
    yield from fresh_page(start_browser("chromium"))


@pytest.fixture
def firefox(start_browser):
    yield from fresh_page(start_browser("firefox"))
