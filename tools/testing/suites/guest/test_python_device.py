# SPDX-License-Identifier: GPL-2.0
"""Python frames through the module."""

import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

import workloads
from daemontest import daemon, tenant
from live import record
from python_stacks import (CASES, CHECKPOINTS, DEBIAN, SHORT_CALLS, Frame,
                           assert_checkpoints, each_python, impossible,
                           python_of)
from reports import folded, stats
from terminal import terminal
from urstest import DUMP, UREGSAMPLE, program, run, wait_for

AT_REST = workloads.HERE / "threads_at_rest.py"
CHECKPOINT = ["--at", "libc.so.6:raise"]
CLOCK_NANOSLEEP = {"x86_64": "230", "aarch64": "115"}
COMPRESSING = (r"work \(threads_at_rest.py\)_\[p\];"
               r"compress \(threads_at_rest.py\)_\[p\];[^(]*;deflate")


def stack_of(sample):
    return [Frame(frame["symbol"] or "", frame["source"], frame["line"])
            if frame["file"] == frame.get("source") else frame["symbol"]
            for frame in reversed(sample["frames"])]


def dump(options, *command, **how):
    """What the command has printed, and the end and stack of each sample."""
    done = run(DUMP, "--json", "--no-inline", "--source", "device",
               "--user-only", *options, "--", *command, **how)
    samples = sorted((each for each in map(json.loads, done.stdout.splitlines())
                      if each["type"] == "sample"),
                     key=lambda sample: sample["time"])
    return done.stderr, [(each["end"], stack_of(each)) for each in samples]


def script(name, text):
    Path(name).write_text(text)
    os.chmod(name, 0o755)
    return f"./{name}"


@each_python
def test_stacks_are_those_that_python_reports(package):
    assert_checkpoints(*dump(CHECKPOINT, python_of(package), "-S", CHECKPOINTS,
                             *CASES))


@pytest.mark.parametrize("package", ["debian"])
def test_samples_of_short_calls_are_possible(package):
    _, samples = dump([], python_of(package), "-S", SHORT_CALLS, 2)
    whole = [stack for end, stack in samples if end == "root"]
    assert not impossible(python_of(package), whole)
    assert "no-recipe" not in {end for end, _ in samples}
    assert len(whole) > 0.95 * len(samples)


def is_asleep(pid):
    """Not by wchan, which is always 0 with the ORC unwinder before 5.16."""
    call = Path(f"/proc/{pid}/syscall").read_text().split()[0]
    return call == CLOCK_NANOSLEEP[platform.machine()]


def test_running_process_with_threads_that_have_released_the_gil():
    """Nothing but its mappings tells of this copy, and it sleeps already."""
    python = shutil.copy(DEBIAN, "python-copy")
    with tenant(f"./{python}", "-S", AT_REST,
                env={"PYTHONHOME": "/usr"}) as target:
        wait_for(lambda: is_asleep(target.pid))
        record("--wall", "--no-inline", "-F", 199, "--duration", "1s", "-p",
               target.pid)
    stacks = "\n".join(folded())
    assert re.search(COMPRESSING, stacks), stacks
    assert re.search(r";Py_BytesMain;.*;<module> \(threads_at_rest.py\)_\[p\];"
                     r"rest \(threads_at_rest.py\)_\[p\];.*nanosleep",
                     stacks), stacks
    assert "no-recipe" not in stats()["ends"]


@pytest.mark.slow
@pytest.mark.parametrize("starter", ["#!", "env", "shell", "script"])
def test_python_that_is_not_in_path_has_its_first_sample(starter):
    python = Path(shutil.copy(DEBIAN, "python-copy")).resolve()
    body = CHECKPOINTS.read_text()
    command = {
        "#!": lambda: [script("app", f"#!{python} -S\n{body}"), "names"],
        "env": lambda: ["env", python, "-S", CHECKPOINTS, "names"],
        "shell": lambda: ["sh", "-c", f"'{python}' -S {CHECKPOINTS} names"],
        "script": lambda: [script("app", "#!/bin/sh\n"
                                  f"exec {python} -S {CHECKPOINTS} names")],
    }[starter]()
    assert_checkpoints(*dump(CHECKPOINT, *command,
                             env={"PYTHONHOME": "/usr"}))


# Nothing tells us of these beforehand. Once they have had a sample, they wait
# until that is printed: by then the recipe is in place.
TWICE = f"""if True:
    import _signal, os, sys, time
    _signal.raise_signal(_signal.SIGURG)
    while '"sample"' not in open(sys.argv[1]).read():
        time.sleep(0.05)
    sys.path.append({str(CHECKPOINTS.parent)!r})
    sys.argv[1:] = ["names", "threads"]
    import checkpoints"""


def assert_found_by_first_sample(*command, **how):
    out = Path("out").resolve()
    with out.open("w") as file:
        printed = run(DUMP, "--json", "--no-inline", "--source", "device",
                      *CHECKPOINT, "--", *command, "-S", "-c", TWICE, out,
                      stdout=file, **how).stderr
    first, *others = ((each["end"], stack_of(each)) for each in
                      map(json.loads, out.read_text().splitlines())
                      if each["type"] == "sample")
    assert first[0] == "no-recipe" and Frame("", "[python]", 0) in first[1]
    assert_checkpoints(printed, others)


@pytest.mark.slow
def test_library_that_a_program_opens():
    library = next(Path("/usr/lib").glob("*/libpython3.*.so.1.0"), None)
    if not library:
        pytest.skip("this guest has no libpython")
    assert_found_by_first_sample(program("python/embed"), library,
                                 env={"PYTHONHOME": "/usr"})


@pytest.mark.slow
def test_in_a_container_on_an_overlay():
    if "overlay" not in Path("/proc/filesystems").read_text():
        run("insmod", f"{os.environ['URS_MODULES']}/overlay.ko")
    for folder in "low", "empty", "app":
        os.mkdir(folder)
    shutil.copy(DEBIAN, "low/server")
    assert_found_by_first_sample(
        "unshare", "--mount", "--pid", "--fork", "sh", "-c",
        'mount -t overlay -o lowerdir=low:empty app app && app/server "$@"',
        "sh", env={"PYTHONHOME": "/usr"})


@pytest.mark.slow
def test_without_the_capability_the_summary_says_what_to_do():
    done = run("setpriv", "--bounding-set=-sys_ptrace", UREGSAMPLE, "record",
               "--source", "device", "--user-only", "--no-inline", DEBIAN,
               "-S", SHORT_CALLS, 1)
    assert done.stderr.count("no frames without CAP_SYS_PTRACE") == 1
    assert any("_PyEval_EvalFrameDefault" in stack for stack in folded())


def test_daemon_follows_a_later_exec():
    with daemon(frequency=99) as running, tenant(DEBIAN, "-S", AT_REST):
        running.wait_stacks(holding="compress (threads_at_rest.py)_[p];")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("tmux"), reason="this guest has no tmux")
def test_top():
    with terminal(UREGSAMPLE, "top", "--source", "device", "-F", "49",
                  "--user-only", "--no-inline", "--", DEBIAN, "-S", SHORT_CALLS,
                  300) as top:
        top.expect(r"% +one_round\b.*short_calls.py")
        top.press("q")
        assert top.exit_status() == 0
