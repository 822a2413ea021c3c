# SPDX-License-Identifier: GPL-2.0
"""PostgreSQL in the VM, with pgbench's clients contending for one row."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .measure import cost, output, stats

TESTING = Path(__file__).resolve().parents[1]
BIN = "/usr/lib/postgresql/15/bin"
AS_NOBODY = ["setpriv", "--reuid", "nobody", "--regid", "nogroup",
             "--clear-groups"]
TOP_ROWS = 3
TRANSACTION = """BEGIN;
UPDATE counter SET n = n + 1;
SELECT count(*) FROM generate_series(1, 20000);
COMMIT;
"""
# The deadlock timer would end a part of the waits, as an interrupt.
SETTINGS = """
listen_addresses = ''
unix_socket_directories = '/tmp/cluster'
deadlock_timeout = 1h
autovacuum = off
fsync = off
jit = off
"""
IN_GUEST = f"""set -eu
results=$PWD
cp -r cluster /tmp/cluster
chown -R nobody /tmp/cluster
chmod 700 /tmp/cluster
cd /tmp/cluster
export PGHOST=/tmp/cluster PGUSER=bench PGDATABASE=postgres
{shlex.join(AS_NOBODY)} {BIN}/pg_ctl -D . -l log -t 600 start ||
    {{ cat log >&2; exit 1; }}
{BIN}/psql -X -c 'CREATE TABLE counter AS SELECT 0 AS n'
uregsample record --source device --off-cpu --wakers --no-inline \\
    -o "$results/wakers.urs" -p "$(head -n 1 postmaster.pid)" -- \\
    {BIN}/pgbench -n -c 4 -T 20 -f "$results/transaction.sql"
{shlex.join(AS_NOBODY)} {BIN}/pg_ctl -D . -t 600 -m immediate stop
"""


def make_cluster(folder: Path) -> None:
    """Natively, as initdb is slow under emulation. It refuses to be root."""
    cluster, is_root = folder / "cluster", os.geteuid() == 0
    folder.chmod(0o711)
    cluster.mkdir()
    if is_root:
        shutil.chown(cluster, "nobody")
    cost([*(AS_NOBODY if is_root else []), "env", "-C", cluster,
          f"{BIN}/initdb", "--no-sync", "--no-locale", "--wal-segsize=1",
          "--auth=trust", "--username=bench", cluster])
    with (cluster / "postgresql.conf").open("a") as settings:
        settings.write(SETTINGS)


def blame(name: str, folded: str, function: str,
          target: float | None) -> Figure:
    """Of the blocked time below `function`, the part that a commit ended."""
    blocked = blamed = 0
    for line in folded.splitlines():
        stack, _, weight = line.rpartition(" ")
        sleeper, _, waker = stack.partition(";[woken by ")
        frames = sleeper.split(";")
        if {function, "ProcSleep"} <= set(frames) and \
                frames[-1] != "[runnable]":
            blocked += int(weight)
            blamed += int(weight) if ";CommitTransaction" in waker else 0
    return Figure(name, 100 * blamed / (blocked or 1), "%", at_least=target,
                  beside=f"of {blocked / 1e6:.1f} s blocked")


def top_rows(text: str) -> Iterator[Figure]:
    """The first rows of the tables by function and by waker."""
    tables = [rows for table in text.split("\n\n")
              if (rows := re.findall(r"(?m)^ *([\d.]+)% +(.*)", table))]
    for name, rows in zip(["by function", "by waker"], tables):
        for number, (share, rest) in enumerate(rows[:TOP_ROWS], 1):
            yield Figure(f"default table {name}, row {number}", float(share),
                         "%", beside=rest)


def read(uregsample: Path, profile: Path) -> Iterator[Figure]:
    report = [str(uregsample), "report", "-i", str(profile)]
    folded = output([*report, "--format", "folded"])
    # The others wait for the row's lock, which is passed on before the commit.
    yield blame("lock waits blamed on a committing backend", folded,
                "ProcSleep", None)
    yield blame("  of those for a transaction's end", folded,
                "XactLockTableWait", 95)
    found = stats(uregsample, profile)
    yield Figure("lost samples", found["lost"], "", at_most=0,
                 beside=f"of {found['samples']:,}, rate lowered "
                 f"{found['throttles']} times")
    yield from top_rows(output(report))


def figures(build: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_cluster(folder)
        (folder / "transaction.sql").write_text(TRANSACTION)
        (folder / "job.sh").write_text(IN_GUEST)
        cost([TESTING / "vm/run", "--build", build, "--share", folder, "--",
              "sh", "job.sh"])
        yield from read(build / "uregsample", folder / "wakers.urs")
