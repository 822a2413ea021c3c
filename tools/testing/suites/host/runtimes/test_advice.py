# SPDX-License-Identifier: GPL-2.0
"""The line of advice for a runtime whose functions have no names."""

import pytest

from live import record, spinning
from urstest import UREGSAMPLE, run

pytestmark = pytest.mark.perf
PERL = ["perl", "-e", "do { $x++ for 1 .. 1e5 } until (times)[0] > 0.15"]
ADVICE = "perl -d:NYTProf"


def test_record_gives_it_once_for_all_processes():
    twice = ["sh", "-c", '"$@"; "$@"', "sh", *PERL]
    assert record(*twice).stderr.count(ADVICE) == 1
    assert ADVICE not in record("-q", *PERL).stderr
    assert ADVICE not in run(UREGSAMPLE, "report").stderr


def test_report_gives_it_for_a_perf_data():
    run("perf", "record", "-o", "perf.data", "--no-buildid",
        "-e", "cpu-clock:u", "-F", 999, *PERL)
    said = run(UREGSAMPLE, "report", "-i", "perf.data").stderr
    assert said.count(ADVICE) == 1


def test_a_script_in_passing_gets_none():
    assert ADVICE not in record("sh", "-c", 'perl -e 1; "$@"', "sh",
                                *spinning(ms=300)).stderr
