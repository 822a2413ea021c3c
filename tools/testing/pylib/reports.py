# SPDX-License-Identifier: GPL-2.0
"""Made-up profiles that the tests of reports share, and how to read them."""

import json

from made_profile import (CPU_CLOCK, GUESSED, INLINED, JIT, KERNEL, MS,
                          NO_UNWIND_INFO, OFF_CPU, Frame, MadeProfile, Task)
from urstest import UREGSAMPLE, run

SECOND = 1000 * MS
TEXT_FORMATS = ["top", "tree", "callers", "lines", "slices", "folded",
                "script"]
JSON_FORMATS = ["stats", "firefox", "speedscope"]
FORMATS = [*TEXT_FORMATS, *JSON_FORMATS, "pprof", "otlp", "flamegraph"]

# A name as it is, and as it is shown.
HOSTILE = ' a b;c"d\'e\\\nf\x1b[31m</script>\udcff\x9b%s'
HOSTILE_SHOWN = ' a b;c"d\'e\\_f_[31m</script>\ufffd_%s'

SHOP_FOLDED = {
    "db;main;query;query;[libc.so.6]": 15,
    "db;main;run_[g];compiled_[j]": 5,
    "shop;[truncated: no unwind info];parse": 10,
    "shop;main;parse": 40,
    "shop;main;parse;next_token_[i]": 20,
    "shop;main;read;vfs_read_[k]": 10,
}


def report(*options, **how):
    """What `uregsample report` prints. A test's profile is the default one."""
    return run(UREGSAMPLE, "report", *options, **how).stdout


def folded(*options, **how):
    lines = report("--format", "folded", *options, **how).splitlines()
    stacks = {stack: int(count) for stack, _, count in
              (line.rpartition(" ") for line in lines)}
    assert len(stacks) == len(lines), "a stack has two lines"
    return stacks


def stats(*options, **how):
    return json.loads(report("--format", "stats", *options, **how))


def rows(text):
    """The lines of a table, as words, without its comments."""
    return [line.split() for line in text.splitlines()
            if line and not line.startswith("#")]


def make_shop(path="uregsample.urs"):
    """100 samples of two processes, a kind of stack in each second."""
    def code(name, line, flags=0):
        return Frame(name, flags, "/opt/shop", "", 0x1000, "shop.c", line)

    libc = Frame("", file="/lib/libc.so.6", build_id="c0ffee", start=0x27a40)
    main, parse = code("main", 10), code("parse", 20)
    shop = {"pid": 100, "comm": "shop", "task": Task(
        "/opt/shop", "/system.slice/shop.service", "shop.service")}
    db = {"pid": 200, "tid": 201, "comm": "db", "cpu": 1, "task": Task(
        "/usr/bin/dbd", "/pods/a/b", "docker.scope", "0123456789abcdef")}
    made = MadeProfile("shop --serve", 100 * SECOND, 1_700_000_000 * SECOND, 3)
    for second, (frames, samples, how) in enumerate([
        ([main, parse], 40, shop),
        ([main, code("parse", 25), code("next_token", 7, INLINED)], 20, shop),
        ([main, "read", Frame("vfs_read", KERNEL, "[kernel.kallsyms]")], 10,
         shop),
        ([parse], 10, shop | {"end": NO_UNWIND_INFO}),
        (["main", "query", "query", libc], 15, db),
        (["main", Frame("run", GUESSED), Frame("compiled", JIT, "[jit]")], 5,
         db),
    ]):
        made.add(frames, samples, time=(100 + second) * SECOND, **how)
    return made.save(path)


def make_wall():
    """30 ms on the CPU, 10 of them in a function that also waits 250 ms."""
    made = MadeProfile(start=SECOND)
    made.add("main;work", 20, event=CPU_CLOCK)
    made.add("main;lock", 10, event=CPU_CLOCK)
    made.add("main;lock", weight=250 * MS, event=OFF_CPU, time=2 * SECOND)
    return made.save("uregsample.urs")


def make_hostile():
    frame = Frame(HOSTILE, 0, HOSTILE, HOSTILE, 1, HOSTILE, 1)
    made = MadeProfile(HOSTILE)
    made.add(["main", frame], 3, comm=HOSTILE, event=(HOSTILE, 1),
             task=Task(*[HOSTILE] * 4))
    return made.save("uregsample.urs")
