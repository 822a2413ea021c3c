# SPDX-License-Identifier: GPL-2.0
"""The VM passes on what the command did, and never hides a broken kernel."""

from pathlib import Path

import pytest

from urstest import BUILD, SOURCE, run

pytestmark = pytest.mark.timeout(1800)


def vm(script, *options, status):
    return run(SOURCE / "tools/testing/vm/run", "--build", BUILD, *options,
               "--", "sh", "-c", script, status=status, timeout=1700)


def test_output_status_and_shared_folder():
    share = Path("a folder, shared").resolve()
    share.mkdir()
    (share / "in").write_text("from the host\n")
    done = vm("test -c /dev/uregsample && cat in >out && pwd; seq 100000;"
              "echo complaint >/dev/stderr; sleep 9999 & exit 7",
              "--share", share, status=7)
    assert done.stdout.splitlines() == [str(share),
                                        *map(str, range(1, 100001))]
    assert done.stderr.endswith("complaint\n")
    assert (share / "out").read_text() == "from the host\n"


@pytest.mark.parametrize("script, reason", [
    ("echo '<4>WARNING: CPU: 0' >/dev/kmsg", "the kernel logged a warning"),
    ("dmesg -n 1; echo 512 >/proc/sys/kernel/tainted", "tainted"),
    ("echo c >/proc/sysrq-trigger", "crashed"),
    ("echo b >/proc/sysrq-trigger", "without a verdict"),
])
def test_a_broken_kernel_fails_the_run(script, reason):
    assert reason in vm(script, status=125).stderr


def test_a_hang_fails_the_run():
    assert "hung" in vm("sleep 9999", "--timeout=10", status=124).stderr


def test_a_failed_unload_fails_the_run():
    # The kernel starts the handler of a core dump outside the job's session,
    # so it outlives the job, with the device open.
    done = vm("echo 'exec </dev/uregsample; : >/tmp/open; sleep 999' >/tmp/h;"
              "echo '|/bin/sh /tmp/h' >/proc/sys/kernel/core_pattern;"
              "sh -c 'kill -QUIT $$'; until [ -e /tmp/open ]; do :; done",
              status=125)
    assert "uregsample did not unload" in done.stderr


def test_a_leak_fails_the_run():
    done = vm("insmod $URS_MODULES/urs_test_leak.ko", "--kernel=debug",
              status=125)
    assert "leaked memory" in done.stderr
