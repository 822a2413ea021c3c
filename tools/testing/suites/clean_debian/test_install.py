# SPDX-License-Identifier: GPL-2.0
"""Install for real, in a guest whose root is a clean Debian.

Each root holds only what Documentation/install.md tells a user to install.
Those packages are put in natively, since emulating apt would take an hour.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from urstest import BUILD, SOURCE, run
from ursvm import catalog, host, roots

LONG = 3500
pytestmark = pytest.mark.timeout(LONG)

USE_IT = """
    modprobe uregsample
    uregsample record --source device -- awk 'BEGIN { while (i++ < 3e6); }'
    uregsample report --format stats >stats.json
    uregsample report --format folded >folded
    uregsample-dump -n 1 --json -- awk 'BEGIN { while (i++ < 3e6); }' >dump
    uregsampled --version
    gcc -Wall -Werror -o /tmp/client client.c
    modprobe -r uregsample
"""
RUN_THE_DAEMON = """
    cp /etc/uregsampled.conf /tmp/packaged.conf
    printf 'interval = 2s\\nevent = cpu-clock\\n' >>/etc/uregsampled.conf
    systemctl start uregsampled
    echo 'frequency = 199' >>/etc/uregsampled.conf
    systemctl reload uregsampled
    systemd-run --wait --unit=busy awk 'BEGIN { while (i++ < 2e7); }'
    systemctl is-active uregsampled
    systemctl stop uregsampled
    systemctl show -p Result -p NRestarts uregsampled >outcome
    uregsample report -i /var/lib/uregsample --unit busy.service \\
        --format folded >busy.folded
    rm -r /var/lib/uregsample
    modprobe -r uregsample
    cp /tmp/packaged.conf /etc/uregsampled.conf
"""
AWAIT_SYSTEMD = """
    until systemctl -q is-active basic.target 2>/dev/null; do sleep 1; done
    trap '[ $? = 0 ] || journalctl -n 40 -u uregsampled >&2' EXIT
"""
LIST_LEFTOVERS = """
    if modprobe uregsample; then exit 1; fi
    find /etc /usr /var/lib -name '*uregsample*' >leftovers
"""
FILES = ["bin/uregsample", "bin/uregsample-dump", "sbin/uregsampled",
         "share/bash-completion/completions/uregsample",
         "share/man/man1/uregsample.1*", "share/man/man1/uregsample-dump.1*",
         "share/man/man4/uregsample.4*", "share/man/man8/uregsampled.8*",
         "lib/systemd/system/uregsampled.service"]


@pytest.fixture
def release():
    return catalog.get(catalog.DEFAULT).release


def clean_debian(release, *packages):
    return roots.installed([f"linux-headers-{release}", "systemd", "dbus",
                            *packages])


def install_use_remove(root, prefix, install, remove):
    shutil.copy(SOURCE / "Documentation/examples/client.c", ".")
    present = "ls " + " ".join(f"{prefix}/{name}" for name in FILES)
    run(host.VM / "run", "--root", root, "--share", ".", f"--timeout={LONG}",
        "--init=/lib/systemd/systemd", "--", "sh", "-exc",
        "\n".join([AWAIT_SYSTEMD, install, present, USE_IT, RUN_THE_DAEMON,
                   remove, LIST_LEFTOVERS]),
        timeout=LONG)
    stats = json.loads(Path("stats.json").read_text())
    assert stats["source"] == "device"
    assert stats["complete"] >= 0.9 * stats["samples"] > 0
    assert "__libc_start_main" in Path("folded").read_text()
    assert '"regs"' in Path("dump").read_text()
    assert sorted(Path("outcome").read_text().split()) == [
        "NRestarts=0", "Result=success"]
    assert "__libc_start_main" in Path("busy.folded").read_text()
    assert Path("leftovers").read_text() == ""


def dependencies(deb):
    field = run("dpkg-deb", "--field", deb, "Depends").stdout
    return re.findall(r"(?:^|, )([a-z0-9][a-z0-9.+-]+)", field)


def test_packages(release):
    run("make", "-C", SOURCE, f"O={BUILD}", "deb", timeout=LONG)
    debs = [shutil.copy(deb, ".") for deb in BUILD.glob("*.deb")]
    assert len(debs) == 2
    root = clean_debian(release, "gcc", "libc6-dev",
                        *(name for deb in debs for name in dependencies(deb)))
    install_use_remove(root, "/usr", "dpkg -i ./*.deb",
                       "dpkg --purge uregsample uregsample-dkms")


def test_from_a_clone(release):
    root = clean_debian(release, "kmod",
                        *host.package_list("build", "libraries"))
    run("git", "clone", "-q", SOURCE, "clone")
    run(*roots.enter(root, Path.cwd()), "env", "-u", "MAKEFLAGS", "make", "-C",
        Path("clone").resolve(), f"-j{os.cpu_count()}",
        f"KDIR=/lib/modules/{release}/build", timeout=LONG)
    install_use_remove(root, "/usr/local",
                       "make -C clone install; mv clone away",
                       "make -C away uninstall")
