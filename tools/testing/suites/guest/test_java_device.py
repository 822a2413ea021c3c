# SPDX-License-Identifier: GPL-2.0
"""Java's stacks through the module."""

import re
import shutil

import pytest

from daemontest import daemon
from java_stacks import (ROOT, SHAPES, VERSIONS, assert_whole_stacks,
                         record_running, shapes_command, started, unmarked)
from reports import folded

NOBODY = 65534


def check(shapes, version=None):
    with started(shapes_command(shapes, 400, version)) as jvm:
        record_running(jvm, "-F", 299)
    assert_whole_stacks(shapes)
    assert any(re.match(r"kernel;.*\.readBytes_\[j\];.*read\w*_\[k\]", stack)
               for stack in folded())


def test_a_running_jvm():
    check(["calls", "jni", "kernel"])


@pytest.mark.slow
@pytest.mark.parametrize("version", [None, *VERSIONS])
def test_every_shape(version):
    check(SHAPES, version)


@pytest.mark.slow
def test_waits_and_a_deep_stack():
    with started(shapes_command(["sleeps", "deep"], 300)) as jvm:
        record_running(jvm, "--user-only", "-e", "cpu-clock", "--off-cpu")
    assert any(re.match(rf"{ROOT};Shapes\.once;Shapes\.sleeps;"
                        r"java\.lang\.Thread\.sleep.*JVM_Sleep", stack)
               for stack in unmarked(folded("--event", "off-cpu")))
    assert any(re.match(ROOT, stack) and stack.count(".descend") == 3001
               for stack in unmarked(folded("--event", "cpu-clock")))


@pytest.mark.slow
def test_the_daemon_reads_another_users_jvm():
    command = shapes_command(["calls"], 10**6, flags=["-XX:-UsePerfData"])
    # Other users may be unable to enter the build folder.
    classes = command.index("-cp") + 1
    command[classes] = shutil.copytree(command[classes], "/tmp/java-classes",
                                       dirs_exist_ok=True)
    with started(command, user=NOBODY, cwd="/") as jvm, \
            daemon(pids=jvm.pid) as running:
        jvm.stdin.write(b"x")
        running.wait_stacks(holding="Shapes.tree")
