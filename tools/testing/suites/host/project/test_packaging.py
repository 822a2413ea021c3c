# SPDX-License-Identifier: GPL-2.0
"""make install into a staging folder, and the shell's completion."""

from pathlib import Path

import pytest

from urstest import BUILD, SANITIZED, SOURCE, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="needs the ordinary build")


def make(target, *variables):
    run("env", "-u", "MAKEFLAGS", "make", "-C", SOURCE, f"O={BUILD}",
        "KDIR=/nonexistent", *variables, target)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if not path.is_dir()}


def test_a_private_prefix_holds_everything_and_is_emptied():
    stage = Path("a stage").resolve()
    where = f"DESTDIR={stage}", "PREFIX=/opt/u"
    make("install", *where)
    assert files(stage) == {f"opt/u/{name}" for name in files(stage / "opt/u")}
    run(stage / "opt/u/bin/uregsample", "--version")
    unit = (stage / "opt/u/lib/systemd/system/uregsampled.service").read_text()
    assert ("ExecStart=/opt/u/sbin/uregsampled "
            "--config /opt/u/etc/uregsampled.conf\n") in unit
    make("uninstall", *where)
    assert files(stage) == set()


def test_an_edited_configuration_is_kept():
    configuration = Path("etc/uregsampled.conf")
    make("install", f"DESTDIR={Path.cwd()}")
    configuration.write_text("# mine\n")
    make("install", f"DESTDIR={Path.cwd()}")
    make("uninstall", f"DESTDIR={Path.cwd()}")
    assert files(Path.cwd()) == {str(configuration)}
    assert configuration.read_text() == "# mine\n"


def complete(line):
    return run("bash", "-c", """
        . /usr/share/bash-completion/bash_completion
        . "$1/packaging/completion.bash"
        PATH=$2:$PATH COMP_LINE=$3 COMP_POINT=${#3}
        read -ra COMP_WORDS <<<"$3"
        [[ $3 == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _uregsample "${COMP_WORDS[0]}"
        echo "${COMPREPLY[@]}"
    """, "bash", SOURCE, BUILD, line).stdout.split()


@pytest.mark.parametrize("line, offered", [
    ("uregsample re", ["record", "report"]),
    ("uregsample record --stack-s", ["--stack-size"]),
    ("uregsample report --format f", ["folded", "firefox", "flamegraph"]),
    ("uregsample record -- sqlite3", ["sqlite3"]),
    ("uregsample-dump --js", ["--json"]),
])
def test_completion(line, offered):
    assert set(offered) == {word for word in complete(line) if "_" not in word}


@pytest.mark.parametrize("version, define, complaint", [
    (0x050900, "CONFIG_X86_64", "needs Linux 5.10 or later"),
    (0x060100, "CONFIG_RISCV", "runs only on x86-64 and arm64"),
    (0x060100, "CONFIG_ARM64", "needs a kernel with SMP, PERF_EVENTS"),
])
def test_an_unsupported_kernel_is_told_so_first(version, define, complaint):
    Path("linux").mkdir()
    Path("linux/version.h").write_text(
        f"#define LINUX_VERSION_CODE {version}\n"
        "#define KERNEL_VERSION(a, b, c) (a << 16 | b << 8 | c)\n")
    errors = run("gcc", "-nostdinc", "-I.", f"-D{define}", "-E",
                 SOURCE / "module/compat/compat.h", status=1).stderr
    assert complaint in errors.splitlines()[0]
