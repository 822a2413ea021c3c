# SPDX-License-Identifier: GPL-2.0
"""uregsampled on the module: the whole machine, with hostile tenants."""

import contextlib
import os
import re
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from daemontest import (TENANT_STACK, busy_fixture, daemon,  # noqa: F401
                        report, stats, tenant)
from urstest import DAEMON, TIMEOUT, program, run, wait_for

NOBODY = 65534
CAP_SYS_ADMIN = 21
CONTAINER = "0123456789abcdef" * 4
KEPT_CAPABILITIES = {"DAC_READ_SEARCH": 2, "IPC_LOCK": 14, "SYS_PTRACE": 19,
                     "SYSLOG": 34, "PERFMON": 38, "CHECKPOINT_RESTORE": 40}


def tenant_in(cgroup, name):
    folder = Path("/sys/fs/cgroup", cgroup)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(program("tenant"), name)
    return tenant("sh", "-c", f"echo $$ >{folder}/cgroup.procs; exec ./{name}")


def commands(folded):
    return {line.split(";")[0] for line in folded.splitlines()}


def test_samples_carry_unit_container_and_executable():
    with (daemon() as running,
          tenant_in("system.slice/web.service", "web"),
          tenant_in(f"system.slice/docker-{CONTAINER}.scope", "boxed")):
        for name in "web", "boxed":
            running.wait_stacks("--comm", name)
    assert stats("profiles")["source"] == "device"
    for chosen, names in [(("--unit", "web"), {"web"}),
                          (("--container", CONTAINER[:12]), {"boxed"}),
                          (("--cgroup", "/system.slice"), {"web", "boxed"}),
                          (("--executable", "boxed"), {"boxed"})]:
        folded = report("profiles", "folded", "--since", "10m", *chosen)
        assert commands(folded) - {"sh"} == names


def thread_states(pid):
    states = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):  # some threads are short-lived
            states.append(dict(re.findall(r"(\w+):\s+(\S+)",
                                          (task / "status").read_text())))
    assert len(states) > 1
    return states


def test_privileges_and_secrets(busy):
    with (tempfile.TemporaryDirectory() as top,
          daemon(user="nobody", directory=f"{top}/profiles",
                 prefix=["sh", "-c", f'chmod 755 {top}; exec "$@"', "sh"])
          as running):
        running.wait_stacks()
        for status in thread_states(running.process.pid):
            assert (status["Uid"], status["NoNewPrivs"]) == (str(NOBODY), "1")
            assert int(status["CapPrm"], 16) == sum(
                1 << bit for bit in KEPT_CAPABILITIES.values())
        assert stat.S_IMODE(running.folder.stat().st_mode) == 0o750
        for path in running.profiles():
            assert stat.S_IMODE(path.stat().st_mode) == 0o640
            assert b"HUNTER" not in path.read_bytes()


def test_full_disk_is_reported_and_survived(busy):
    os.mkdir("small")
    run("mount", "-t", "tmpfs", "-o", "size=1m", "small", "small")
    try:
        with daemon(directory="small/profiles", metrics_listen=0) as running:
            running.wait_stacks()
            with contextlib.suppress(OSError):
                Path("small/ballast").write_bytes(bytes(2 << 20))
            running.wait_metric("uregsample_write_failures_total", 2)
            assert running.log.count("No space left") == 1
            os.unlink("small/ballast")
            newest = running.wait_profiles(2)[-1]
            assert TENANT_STACK in report(newest, "folded")
        assert stats("small/profiles")["samples"]
    finally:
        run("umount", "--lazy", "small")


def make_huge(path):
    with path.open("wb") as file:
        file.truncate(1 << 40)


@pytest.mark.parametrize("make_map", [
    os.mkfifo, make_huge, lambda path: path.symlink_to("/dev/zero")])
def test_hostile_jit_map_holds_up_nothing(make_map):
    with tenant(program("tenant"), "jit") as hostile:
        path = Path(f"/tmp/perf-{hostile.pid}.map")
        make_map(path)
        try:
            with daemon() as running:
                running.wait_stacks("--pid", hostile.pid, holding="_[j]")
                with tenant() as normal:
                    running.wait_stacks("--pid", normal.pid)
        finally:
            path.unlink()


@pytest.mark.parametrize("sandboxed", [False, True])
def test_link_out_of_a_container_is_not_followed(sandboxed):
    outside = Path("outside").resolve()
    for folder in outside, Path("box"):
        folder.mkdir()
    Path("box/tmp").symlink_to(outside)
    shutil.copy(program("tenant"), "box")
    with (tenant("chroot", "box", "/tenant", "jit") as hostile,
          tenant("chroot", "box", "/tenant") as normal):
        (outside / f"perf-{hostile.pid}.map").write_text(
            f"{hostile.line} 10 secret_of_the_host\n")
        with daemon(prefix=[program("without_openat2")] * sandboxed) as running:
            running.wait_stacks("--pid", normal.pid)
            stacks = running.wait_stacks("--pid", hostile.pid, holding="_[j]")
    assert "secret_of_the_host" not in stacks


def test_binary_that_shrinks_costs_only_its_own_frames():
    """Only a file that the loader has mapped can be cut while it runs."""
    shutil.copy(program("tenant-dynamic"), "shrinking")
    loader = re.search(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())
    with daemon() as running, tenant(loader[0], "./shrinking") as first:
        running.wait_stacks("--pid", first.pid)
        os.truncate("shrinking", 0)
        assert first.wait(60) == -signal.SIGBUS
        with tenant() as normal:
            running.wait_stacks("--pid", normal.pid)


def cycle_a_cpu():
    for state in "01":
        Path("/sys/devices/system/cpu/cpu1/online").write_text(state)


def test_a_cpu_that_has_been_offline_is_followed_again():
    with daemon() as running:
        running.wait_profiles()
        cycle_a_cpu()
        running.wait_profiles(2)
        shutil.copy(program("tenant"), "later")
        # All of it on that CPU: its fork, its exec and its mappings.
        with tenant("taskset", "-c", "1", "./later") as later:
            running.wait_stacks("--pid", later.pid, "--comm", "later")


def test_an_exec_that_a_cpu_did_not_report_leaves_no_old_mappings():
    shutil.copy(program("tenant"), "later")
    script = "echo up; read -r _; exec ./later 300"
    with (daemon() as running,
          tenant("sh", "-c", script, stdin=subprocess.PIPE) as shell):
        running.wait_profiles()
        # The daemon will read all of this at once.
        running.process.send_signal(signal.SIGSTOP)
        cycle_a_cpu()
        os.sched_setaffinity(shell.pid, {1})
        shell.communicate(b"\n", timeout=TIMEOUT)
        running.process.send_signal(signal.SIGCONT)
        running.wait_stacks("--pid", shell.pid, "--comm", "later", holding="")
    shell_name = Path(shutil.which("sh")).resolve().name
    assert not report("profiles", "folded", "--comm", "later",
                      "--executable", shell_name, status=None)


@pytest.fixture(name="paranoid")
def paranoid_fixture():
    """Debian's level 3 takes CAP_SYS_ADMIN. A setter for other levels."""
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    before = setting.read_text()
    setting.write_text("3")
    yield setting.write_text
    setting.write_text(before)


def children_of(pid):
    return [int(child) for child in
            Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def helpers_of(running):
    return children_of(running.process.pid)


@pytest.mark.parametrize("source", ["device", "perf"])
def test_reload_gets_its_events_from_the_helper(paranoid, source):
    # No child has perf's controller until some other has been turned on.
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+pids")
    with (daemon(source=source) as running,
          tenant_in("wanted", "wanted"), tenant_in("other", "other")):
        [helper] = helpers_of(running)
        assert running.reload(cgroup="/wanted", directory="after") == "reloaded"
        assert commands(running.wait_stacks()) == {"wanted"}
        status = Path(f"/proc/{helper}/status").read_text()
        assert f"CapPrm:\t{1 << CAP_SYS_ADMIN:016x}" in status
        # Its sockets to the daemon and to its standby.
        assert [os.readlink(fd).split(":")[0] for fd in
                Path(f"/proc/{helper}/fd").iterdir()] == ["socket"] * 2
    wait_for(lambda: not Path(f"/proc/{helper}/fd/0").is_symlink())


def test_no_helper_where_perfmon_is_enough(paranoid):
    paranoid("2")
    with daemon() as running:
        assert not helpers_of(running)
        assert running.reload(frequency=50) == "reloaded"


def test_a_killed_helper_is_replaced(paranoid):
    with daemon() as running:
        [first] = helpers_of(running)
        [second] = wait_for(lambda: children_of(first))
        os.kill(first, signal.SIGKILL)
        [standby] = wait_for(lambda: children_of(second))
        os.kill(standby, signal.SIGKILL)
        [third] = wait_for(lambda: set(children_of(second)) - {standby})
        os.kill(second, signal.SIGKILL)
        assert running.reload(frequency=199) == "reloaded"
        cycle_a_cpu()
        running.wait_profiles(2)
        with tenant("taskset", "-c", "1", program("tenant")) as later:
            running.wait_stacks("--pid", later.pid)
        [fourth] = children_of(third)
    for pid in third, fourth:
        wait_for(lambda: not Path(f"/proc/{pid}/fd/0").is_symlink())


def test_without_a_helper_it_ends_rather_than_cut_all_stacks(paranoid, busy):
    paranoid("2")
    with daemon() as running:
        paranoid("3")
        assert "restart" in running.reload(frequency=199)
        running.wait_profiles(2)
        cycle_a_cpu()
        assert running.process.wait(TIMEOUT) == 1
    assert "start the daemon again" in running.log
    with daemon(directory="again", frequency=199) as running:
        cycle_a_cpu()
        running.wait_stacks()


def test_a_restart_applies_what_a_reload_cannot(busy):
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)
        settings = {"directory": f"{top}/profiles", "user": "nobody"}
        with daemon(**settings) as running:
            assert "a restart" in running.reload(frequency=199)
            assert "a restart" in running.reload(user=None)
        assert "to that user with chown" in run(
            DAEMON, "-c", running.config, "--user=root", status=1).stderr
        shutil.chown(running.folder, "root")
        with daemon(**settings | {"frequency": 199, "user": None}) as running:
            assert "at 199 Hz" in running.log
