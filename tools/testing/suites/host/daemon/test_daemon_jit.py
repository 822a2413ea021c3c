# SPDX-License-Identifier: GPL-2.0
"""uregsampled and JIT maps that would keep it busy, or mislead it."""

from pathlib import Path

import pytest

from daemontest import daemon, report, tenant
from urstest import program


@pytest.fixture
def jit():
    with tenant(program("tenant"), "jit") as process:
        process.map = Path(f"/tmp/perf-{process.pid}.map")
        yield process
        process.map.unlink(missing_ok=True)


def test_a_long_map_is_read_in_steps_and_gives_no_stale_name(jit):
    comment = "#" * 999 + "\n"
    jit.map.write_text(f"{jit.line} 10 stale\n{comment * 40_000}"
                       f"{jit.line} 10 latest\n")
    with daemon(pids=jit.pid) as running:
        running.wait_stacks(holding="latest")
    assert running.log.count("is behind") == 1
    assert "stale" not in report("profiles", "folded")


def test_a_map_that_is_a_link_is_not_read(jit):
    Path("private").write_text(f"{jit.line} 10 secret\n")
    jit.map.symlink_to(Path("private").resolve())
    with daemon(pids=jit.pid) as running:
        assert "secret" not in running.wait_stacks(holding="_[j]")
