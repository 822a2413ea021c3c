# SPDX-License-Identifier: GPL-2.0
"""uregsampled goes on while the server of a file system does not answer."""

import contextlib
import os
from pathlib import Path

import pytest

import fuse_server
from daemontest import busy_fixture, daemon, stats, tenant  # noqa: F401
from urstest import load_filesystem, program, run


def point(link, target):
    os.symlink(target, "new")
    os.rename("new", link)


def test_a_folder_that_hangs_holds_up_nothing(busy):
    load_filesystem("fuse")
    os.mkdir("disk")
    point("profiles", "disk")
    with daemon(pids=busy, metrics_listen=0) as running:
        with fuse_server.mounted("dead", b"") as silent:
            silent.set()
            point("profiles", "dead")
            running.wait_metric("uregsample_unwritten_profiles", 5)
            assert running.reload(frequency=199) == "reloaded"
            running.wait_metric("uregsample_samples_total", 20 +
                                running.metrics()["uregsample_samples_total"])
            counted = running.metrics()["uregsample_samples_total"]
            point("profiles", "disk")
    assert stats("disk")["samples"] >= counted
    assert "are lost" not in running.log


@pytest.mark.parametrize("starts_first", [True, False])
def test_a_binary_on_a_server_that_dies_holds_up_nothing(starts_first):
    load_filesystem("fuse")
    load_filesystem("overlay")
    for folder in "empty", "root":
        os.mkdir(folder)
    content = program("tenant").read_bytes()
    # No process can exit while one of its FUSE requests is unanswered, so they
    # end only after the unmount has aborted the connection.
    with contextlib.ExitStack() as at_end, \
            fuse_server.mounted("mnt", content) as silent:
        run("mount", "-t", "overlay", "overlay", "-o", "lowerdir=mnt:empty",
            "root")
        at_end.callback(run, "umount", "--lazy", "--no-canonicalize",
                        Path.cwd() / "root")
        # Through a shell, since our own thread must serve the exec.
        remote = at_end.enter_context(tenant("sh", "-c", "exec root/remote"))
        if starts_first:
            running = at_end.enter_context(daemon())
            running.wait_stacks("--pid", remote.pid)
        silent.set()
        if not starts_first:
            running = at_end.enter_context(daemon())
        with tenant() as local:
            running.wait_stacks("--pid", local.pid)
