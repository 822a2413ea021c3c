# SPDX-License-Identifier: GPL-2.0
"""record's targets and events, through perf_event_open."""

import os
from pathlib import Path

import pytest

import recording
from live import RECORD, record, spinning
from recording import as_root, events
from urstest import UREGSAMPLE, run

pytestmark = pytest.mark.perf


class TestTargets(recording.Targets):
    pass


class TestEvents(recording.Events):
    pass


def test_we_are_no_descendant_of_our_parent():
    assert "no samples" in run(
        "sh", "-c", '"$@" -p $$ sleep 0.2; exit', "sh", *RECORD, "-e",
        "faults:u", "-c", 200).stderr


@pytest.fixture
def with_pmus():
    """Runs a command with two made-up PMUs, which count software events."""
    for pmu in "big", "little":
        for name, text in {
            "type": "1",
            "format/event": "config:0,2",
            "format/umask": "config:1",
            "format/extra": "config1:0-3",
            "events/shared": "event=0x0",
            f"events/{pmu}-minor": "event=0x3,umask=0,extra=?",  # config 5
            f"events/{pmu}-minor.unit": "faults",
        }.items():
            path = Path("devices", pmu, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    return lambda *command, **how: run(
        "unshare", "-m", "sh", "-c",
        'mount --bind devices /sys/bus/event_source/devices && exec "$@"',
        "sh", *command, **how)


@as_root
def test_events_of_a_pmu_as_sysfs_lists_them(with_pmus):
    listed = with_pmus(UREGSAMPLE, "list", "pmu").stdout.split()
    assert [name for name in listed if "/" in name] == [
        "big/big-minor/", "big/shared/", "little/little-minor/",
        "little/shared/"]
    names = ["minor-faults", "big/big-minor/", "little-minor",
             "big/event=3,extra=2/", "big/config=5/"]
    with_pmus(*RECORD, "--user-only", "-c", 1, "-e", ",".join(names),
              *spinning(ms=1))
    weights = {name: event["weight"] for name, event in events().items()}
    assert weights == dict.fromkeys(names, weights["minor-faults"])
    assert weights["minor-faults"] > 20
    for event, cause in [("shared", "give big/shared/, little/shared/"),
                         ("big/event=4/", "'event' is too large"),
                         ("big/nothing/", "no event or field 'nothing'"),
                         ("big/shared", "closing /")]:
        assert cause in with_pmus(*RECORD, "-e", event, "true",
                                  status=2).stderr


@pytest.mark.parametrize("options, named", [
    (["-u", "no-such-user"], "-u: there is no user"), (["-D", "soon"], "-D"),
    (["-m", "0"], "-m"), (["-m", "1G"], "limit of 256MiB"),
    (["--call-graph", "magic"], "--call-graph"),
    (["-a", "--no-inherit"], "--no-inherit"),
    (["--user-only", "-e", "faults:k"], ":k"),
    (["-e", "faults/period=1/,faults/period=2/"], "two rates"),
    (["-e", "faults/colour=1/"], "period=N"), (["-e", "faults,"], "''"),
    (["--off-cpu", "-F", "9"], "-F"), (["--off-cpu", "-c", "9"], "-c"),
    (["-e", ",".join(f"r{code}" for code in range(17))], "at most 16"),
    pytest.param(["-e", "sched:nothing"], "'sched:nothing'", marks=as_root),
])
def test_wrong_option_is_named(options, named):
    assert named in record(*options, "true", status=2).stderr


def test_user_without_processes_is_named():
    uid = 40000 + os.getpid() % 10000
    assert "no process" in record("-u", uid, "true", status=1).stderr
