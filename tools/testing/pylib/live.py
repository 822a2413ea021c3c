# SPDX-License-Identifier: GPL-2.0
"""Recording live: through the module in the guest, else through perf."""

from reports import folded
from urstest import IN_GUEST, UREGSAMPLE, program, run

SOURCE_NAME = "device" if IN_GUEST else "perf"
RECORD = [UREGSAMPLE, "record", "--source", SOURCE_NAME]

# The callers of spin() in programs/lifetime.c, by the name that its thread has
# meanwhile. Frames of the C library are left out.
OURS = {"_start", "main", "first_image", "second_image", "narrow_image",
        "fork_children", "outlive", "use_plugin", "reuse_pid", "plugin_a",
        "plugin_b", "spin"}
SECOND = "_start;main;second_image"
CALLERS = {
    "fork": {"forked": "_start;main;fork_children;first_image",
             "short": SECOND},
    "exec": {"before-exec": "_start;main;first_image", "after-exec": SECOND},
    "exec-32": {"32-bit": "_start;main;narrow_image"},
    "thread-exec": {"thread-exec": SECOND},
    "leader-exits": {"leader-exits": "outlive;first_image"},
    "dlclose": {name: f"_start;main;use_plugin;{name}"
                for name in ("plugin_a", "plugin_b")},
    "pid-reuse": {"old-pid": SECOND,
                  "reused-pid": "_start;main;reuse_pid;first_image"},
}


def record(*options, **how):
    return run(*RECORD, *options, **how)


def spinning(name="busy", ms=50):
    return [program("lifetime"), "spin", name, str(ms)]


def callers_of_spin(*options):
    """For each thread name, our own frames above spin(), and any cut."""
    found = {}
    for stack in folded("--no-inline", *options):
        comm, *frames = stack.split(";")
        # spin() sets the name, so a sample can come just before that.
        if "spin" in frames and not comm.startswith(("between", "lifetime")):
            above = frames[:frames.index("spin")]
            found.setdefault(comm, set()).add(";".join(
                frame for frame in above
                if frame in OURS or frame.startswith("[truncated")))
    return found


def assert_callers(expected, *options):
    found = callers_of_spin(*options)
    assert ({name: found.get(name) for name in expected} ==
            {name: {callers} for name, callers in expected.items()})
