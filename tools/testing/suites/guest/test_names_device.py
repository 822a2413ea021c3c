# SPDX-License-Identifier: GPL-2.0
"""Names that take root: the running kernel, containers and odd mounts."""

import contextlib
import ctypes
import os
import re
import shutil
import struct
import time
from pathlib import Path

import pytest

import fuse_server
from naming import mapping_of, symbolizer, waiting
from urstest import ARM64, UREGSAMPLE, load_filesystem, program, run

SYS_BPF, BPF_PROG_LOAD = 280 if ARM64 else 321, 5


def kernel_address(name):
    line = run("grep", "-m1", "-E", rf" {name}(\s|$)", "/proc/kallsyms").stdout
    return int(line.split()[0], 16)


@pytest.fixture(scope="module")
def text():
    return kernel_address("_stext")


@pytest.fixture(scope="module")
def schedule():
    return kernel_address("schedule")


@pytest.fixture(scope="module")
def in_module():
    line = run("grep", "-m1", r" t urs_.*\[uregsample\]",
               "/proc/kallsyms").stdout.split()
    return int(line[0], 16), line[2]


def load_bpf(name):
    """A socket filter that returns 0. It lives as long as its descriptor."""
    code = ctypes.create_string_buffer(struct.pack("<QQ", 0xb7, 0x95))
    licence = ctypes.create_string_buffer(b"GPL")
    request = struct.pack("<IIQQ24x16s", 1, 2, ctypes.addressof(code),
                          ctypes.addressof(licence), name.encode())
    fd = ctypes.CDLL(None).syscall(SYS_BPF, BPF_PROG_LOAD, request,
                                   len(request))
    assert fd >= 0
    return fd


def test_kernel_modules_and_new_bpf_programs(schedule, in_module):
    with symbolizer() as asked:
        assert asked.kernel(schedule + 4) == "schedule"
        found = asked.ask("kernel", in_module[0] + 1)
        assert (found["file"], found["names"][0][0]) \
            == ("[uregsample]", in_module[1])

        fd = load_bpf("latecomer")
        address = kernel_address(r"bpf_prog_\w+_latecomer")
        asked.ask("refresh")
        found = asked.ask("kernel", address + 1)
        os.close(fd)
        assert found["file"] == "[bpf]"
        assert found["names"][0][0].endswith("_latecomer")


@pytest.mark.parametrize("level, user", [(2, 0), (1, 65534)])
def test_hint_about_hidden_kernel_addresses(schedule, level, user):
    settings = [Path("/proc/sys/kernel", name)
                for name in ("kptr_restrict", "perf_event_paranoid")]
    before = [setting.read_text() for setting in settings]
    prefix = "setpriv", f"--reuid={user}"
    settings[0].write_text(str(level))
    try:
        with symbolizer(*prefix) as asked:
            assert [asked.kernel(schedule), asked.kernel(8)] == [None, None]
            [warning] = asked.warnings()
        for name, value in re.findall(r"kernel\.(\w+)=(\d)", warning):
            Path("/proc/sys/kernel", name).write_text(value)
        with symbolizer(*prefix) as asked:
            assert asked.kernel(schedule) == "schedule"
    finally:
        for setting, text in zip(settings, before):
            setting.write_text(text)


def test_recording_without_build_id(text, schedule, in_module):
    this = {"recorded": True, "text": text, "release": os.uname().release,
            "seen_at": time.time_ns()}
    with symbolizer(**this) as asked:
        assert asked.kernel(schedule) == "schedule"
        [cache] = Path(".cache/uregsample").iterdir()
        lines = cache.read_text()
        assert f"{text:x}" not in lines and "[uregsample]" not in lines
        cache.write_text(lines.replace(" schedule\n", " from_the_cache\n"))
        asked.start(**this)
        assert asked.kernel(schedule) == "from_the_cache"
        assert asked.ask("kernel", in_module[0])["file"] == "[uregsample]"
        for other in {"text": text + 4096}, {"release": "2.6"}, {"seen_at": 1}:
            asked.start(**this | other)
            assert asked.kernel(schedule) is None


@contextlib.contextmanager
def mounted(folder, *words):
    os.makedirs(folder)
    run("mount", *words, folder)
    try:
        yield Path(folder).resolve()
    finally:
        run("umount", "--lazy", folder)


def record(*command):
    done = run(UREGSAMPLE, "record", "--source", "device", "--no-inline",
               "-o", "p.folded", "--", *command)
    return Path("p.folded").read_text(), done


def test_overlay_and_another_file_at_the_same_path():
    """Both layers are file systems of their own, and one file is copied up."""
    load_filesystem("overlay")
    with mounted("low", "-t", "tmpfs", "low") as low, \
            mounted("high", "-t", "tmpfs", "high") as high:
        for name in "up", "work":
            (high / name).mkdir()
        here = Path.cwd()
        (low / here.relative_to("/")).mkdir(parents=True)
        for name, source in ("lower", "names-outer"), ("upper", "names-other"):
            shutil.copy(program(source), f"{low}/{here}/{name}")
            shutil.copy(program("names-jit"), name)
        with mounted("root", "-t", "overlay", "overlay", "-o",
                     f"lowerdir={low},upperdir={high}/up,workdir={high}/work"):
            os.chmod(f"root/{here}/upper", 0o700)
            enter = "unshare --mount --pid --fork --root=root"
            folded, _ = record("sh", "-c", f"{enter} {here}/lower 700; "
                               f"{enter} {here}/upper 700")
    lines = folded.splitlines()
    for comm, function in ("lower", "outer"), ("upper", "other"):
        assert any(line.startswith(comm) and f";main;{function} " in line
                   for line in lines)


def test_process_in_a_container_that_is_gone_before_it_is_seen():
    """The profiler is stopped while the process runs. Its parent stays."""
    os.mkdir("private")
    _, done = record("unshare", "--mount", "sh", "-c", f"""
        mount -t tmpfs private private && cp {program("names-outer")} private
        kill -STOP $PPID; private/names-outer 300; kill -CONT $PPID; sleep 3""")
    assert ";main;outer " in Path("p.folded").read_text(), done.stderr


def test_jit_map_in_a_container():
    with mounted("root", "-t", "tmpfs", "root") as root:
        (root / "tmp").mkdir()
        shutil.copy(program("names-jit"), root)
        with waiting("unshare", "--mount", "--pid", "--fork", "--root=root",
                     "/names-jit") as parent, symbolizer() as asked:
            pid = int(run("pgrep", "-P", parent.pid).stdout)
            inside = root / "tmp/perf-1.map"
            address = int(inside.read_text().split()[0], 16)
            assert asked.jit(pid, address) == "count down (hot)"

            outside = Path(shutil.move(inside, "outside")).resolve()
            for target in outside, Path("../..", outside.name):
                inside.symlink_to(target)
                asked.ask("forget", pid)
                assert asked.jit(pid, address) is None
                inside.unlink()


def functions_of(asked, file):
    return {asked.function(file, offset) for offset in range(0, 16384, 16)}


def test_file_on_9p():
    with waiting(program("names-outer")) as process, symbolizer() as asked:
        mapping = mapping_of(process.pid, "names-outer")
        file = asked.get(**mapping | {"pid": 0, "seen_at": time.time_ns()})
        assert "main" in functions_of(asked, file)


def test_mount_that_stops_answering():
    load_filesystem("fuse")
    content = program("names-outer").read_bytes()
    with symbolizer() as asked, fuse_server.mounted("mnt", content) as silent:
        early = asked.get(f"{os.getcwd()}/mnt/early")
        silent.set()
        late = [asked.get(f"{os.getcwd()}/mnt/late{n}") for n in range(100)]
        assert "main" in functions_of(asked, early)
        assert asked.function(late[-1], 4096) is None
        assert "main" in functions_of(asked, asked.get(program("names-other")))
        [warning] = asked.warnings()
    assert "does not answer" in warning


def test_overlay_on_a_mount_that_stops_answering():
    load_filesystem("fuse")
    load_filesystem("overlay")
    content = program("names-outer").read_bytes()
    os.mkdir("empty")
    with symbolizer() as asked, fuse_server.mounted("mnt", content) as silent:
        with mounted("root", "-t", "overlay", "overlay", "-o",
                     "lowerdir=mnt:empty") as root:
            file = asked.get(root / "prog")
        silent.set()
        assert "main" in functions_of(asked, file)


def test_mount_that_is_always_slow():
    load_filesystem("fuse")
    content = program("names-outer").read_bytes()
    with symbolizer() as asked, fuse_server.mounted("mnt", content, 2):
        files = [asked.get(f"{os.getcwd()}/mnt/{n}") for n in range(12)]
        named = ["main" in functions_of(asked, file) for file in files]
        assert named[0] and named.count(True) < 10
        assert "main" in functions_of(asked, asked.get(program("names-other")))
