# SPDX-License-Identifier: GPL-2.0
"""The interchange formats, each read by the tool that it is for."""

import base64
import collections
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import browser
from made_profile import MS, OFF_CPU, MadeProfile
from reports import (HOSTILE_SHOWN, SECOND, make_hostile, make_shop, make_wall,
                     report)
from urstest import BUILD, run, wait_for

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SPEEDSCOPE = "speedscope@1.25.0"


def pprof(*options):
    report("-o", "p.pb.gz")
    return run("go", "tool", "pprof", "-symbolize=none", *options, "p.pb.gz",
               env={"HOME": str(Path.cwd())}).stdout


def pprof_top(*options):
    """Flat and cumulative milliseconds by function."""
    text = pprof("-top", "-unit=ms", "-nodefraction=0", *options)
    found = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", text,
                       re.M)
    return {name: (int(flat), int(total)) for flat, total, name in found}


def test_pprof_sums_and_labels():
    make_shop()
    top = pprof_top()
    assert top["parse"] == (50, 70)
    assert top["main"] == (0, 90)
    assert top["next_token (inline)"] == (20, 20)
    assert top["[truncated: no unwind info]"] == (0, 10)
    assert top["run [guessed]"] == (0, 5)
    assert pprof_top("-lines")["parse shop.c:25"] == (0, 20)
    assert pprof_top("-tagfocus=unit=docker.scope")["main"] == (0, 20)


def test_pprof_types_and_mappings():
    make_shop()
    raw = pprof("-raw")
    assert "PeriodType: cpu nanoseconds\nPeriod: 1000000\n" in raw
    assert "samples/count cpu/nanoseconds" in raw
    mappings = raw.split("Mappings\n")[1].splitlines()
    assert "/opt/shop" in mappings[0]
    assert any("/lib/libc.so.6 c0ffee" in line for line in mappings)


def test_pprof_keeps_time_on_and_off_the_cpu_apart():
    make_wall()
    assert pprof_top()["lock"] == (260, 260)
    assert pprof_top("-sample_index=cpu")["lock"] == (10, 10)
    assert pprof_top("-sample_index=off_cpu")["lock"] == (250, 250)


def test_pprof_names_stay_text():
    make_hostile()
    assert pprof_top()[HOSTILE_SHOWN] == (3, 3)


def test_flamegraph_pl_reads_folded():
    def draw():
        result = run("perl", FLAMEGRAPH_PL, input=report("-f", "folded"))
        assert not result.stderr
        return result.stdout

    make_shop()
    picture = draw()
    assert "all (100 samples, 100%)" in picture
    assert "parse (60 samples, 60.00%)" in picture
    make_hostile()
    assert "all (3 samples, 100%)" in draw()


@pytest.fixture(scope="module")
def speedscope_page():
    folder = BUILD / SPEEDSCOPE
    page = folder / "package/dist/release/index.html"
    if not page.exists():
        if not shutil.which("npm"):
            pytest.skip("speedscope comes from npm, which is not installed")
        folder.mkdir(exist_ok=True)
        packed = run("npm", "pack", SPEEDSCOPE, cwd=folder).stdout.split()[-1]
        with tarfile.open(folder / packed) as archive:
            archive.extractall(folder)
    return page


def open_in_speedscope(tab, page, name):
    """The text of its table of functions: total, self, name."""
    data = base64.b64encode(report("-f", name, text=False)).decode()
    loader = Path(f"{name}.js").resolve()
    loader.write_text(f'speedscope.loadFileFromBase64("{name}", "{data}")')
    tab.call("Page.navigate", url="about:blank")
    wait_for(lambda: tab.evaluate("location.href") == "about:blank")
    tab.call("Page.navigate", url=(
        f"{page.as_uri()}#localProfilePath={loader}&view=sandwich"))

    def table():
        text = tab.evaluate("document.body?.innerText") or ""
        return "main" in text and " ".join(text.split())

    return wait_for(table, 60)


def test_speedscope_reads_three_formats(speedscope_page):
    with browser.start() as tab:
        make_shop()
        shown = open_in_speedscope(tab, speedscope_page, "speedscope")
        assert "shop 100/100 (cpu-clock)" in shown
        assert "70.00ms (88%) 50.00ms (63%) parse" in shown
        assert "70 (70%) 50 (50%) parse" in open_in_speedscope(
            tab, speedscope_page, "folded")
        assert "next_token" in open_in_speedscope(tab, speedscope_page,
                                                  "script")
        make_hostile()
        assert HOSTILE_SHOWN in open_in_speedscope(tab, speedscope_page,
                                                   "speedscope")


def records(table):
    """The rows of one of Gecko's tables, by its schema."""
    assert all(len(row) == len(table["schema"]) for row in table["data"])
    return [{key: row[index] for key, index in table["schema"].items()}
            for row in table["data"]]


def read_gecko():
    """The interval, and samples by (thread, stack, the leaf's category)."""
    profile = json.loads(report("-f", "firefox"))
    meta, counts = profile["meta"], collections.Counter()
    assert meta["version"] == 24 and meta["presymbolicated"]
    assert profile.keys() >= {"libs", "processes", "pausedRanges"}
    for thread in profile["threads"]:
        frames, stacks = records(thread["frameTable"]), []
        assert not records(thread["markers"])
        for row in records(thread["stackTable"]):
            frame = frames[row["frame"]]
            above = "" if row["prefix"] is None else stacks[row["prefix"]][0]
            name = thread["stringTable"][frame["location"]]
            stacks.append((f"{above};{name}",
                           meta["categories"][frame["category"]]["name"]))
        samples = records(thread["samples"])
        times = [sample["time"] for sample in samples]
        assert times == sorted(times) and times[0] >= 0
        counts.update((thread["name"], *stacks[sample["stack"]])
                      for sample in samples)
    return meta["interval"], counts


def test_firefox():
    make_shop()
    interval, counts = read_gecko()
    assert (interval, counts.total()) == (1, 100)
    assert counts["shop", ";main (in shop);parse (in shop)", "User"] == 40
    assert counts["shop", ";main (in shop);read (in app);"
                  "vfs_read (in [kernel.kallsyms])", "Kernel"] == 10


def test_firefox_gets_a_wait_as_samples_at_the_interval():
    made = MadeProfile()
    made.add("work", 4, weight=10 * MS)
    made.add("nap", 100, weight=MS, event=OFF_CPU, time=SECOND)
    made.add("sleep", weight=SECOND, event=OFF_CPU, time=2 * SECOND)
    made.save("uregsample.urs")
    assert read_gecko() == (10, {
        ("app", ";work (in app)", "User"): 4,
        ("app", ";nap (in app);[off-cpu]", "Off-CPU"): 10,
        ("app", ";sleep (in app);[off-cpu]", "Off-CPU"): 100})
