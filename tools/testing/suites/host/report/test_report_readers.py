# SPDX-License-Identifier: GPL-2.0
"""The interchange formats, each read by the tool that it is for."""

import base64
import collections
import gzip
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import browser
from conda_forge import install
from made_profile import (CYCLES, MS, OFF_CPU, RUNNABLE, Frame, MadeProfile,
                          Task, Waker)
from protobuf_wire import read_pprof
from reports import (HOSTILE_SHOWN, SECOND, folded, make_hostile, make_shop,
                     make_wall, report)
from urstest import BUILD, SOURCE, UREGSAMPLE, run, wait_for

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


def test_pprof_has_wakers_in_a_value_of_their_own():
    made = MadeProfile()
    made.add("main;take", weight=9 * MS, event=OFF_CPU,
             waker=Waker("work;give", "holder", 101))
    made.save("uregsample.urs")
    assert pprof_top() == {"take": (9, 9), "main": (0, 9)}
    blamed = pprof_top("-sample_index=wakers")
    assert (blamed["give"], blamed["take"]) == ((9, 9), (0, 9))
    assert blamed["[woken by holder]"] == (0, 9)


def test_pprof_types_and_mappings():
    make_shop()
    raw = pprof("-raw")
    assert "PeriodType: cpu nanoseconds\nPeriod: 1000000\n" in raw
    assert "samples/count cpu/nanoseconds" in raw
    mappings = raw.split("Mappings\n")[1].splitlines()
    assert "0x0/0xffffffffffffffff/0x0 /opt/shop" in mappings[0]
    assert any("/lib/libc.so.6 c0ffee" in line for line in mappings)


def test_pprof_keeps_time_on_and_off_the_cpu_apart():
    make_wall()
    assert pprof_top()["lock"] == (260, 260)
    assert pprof_top("-sample_index=cpu")["lock"] == (10, 10)
    assert pprof_top("-sample_index=off_cpu")["lock"] == (250, 250)


def make_mixed():
    """Wall time with both kinds of wait, and cycles with unequal periods."""
    made = MadeProfile(start=SECOND)
    made.add("work", 4, step=MS)
    made.add("lock", weight=6 * MS, event=OFF_CPU, time=2 * SECOND)
    made.add("work", weight=3 * MS, event=OFF_CPU, flags=RUNNABLE,
             time=3 * SECOND)
    made.add("burst", weight=1900, event=CYCLES, time=4 * SECOND)
    made.add("slow", 19, weight=100, event=CYCLES, step=MS)
    made.save("uregsample.urs")


def test_pprof_has_every_event_and_both_kinds_of_wait():
    make_mixed()
    assert pprof_top() == {"work": (4, 7), "lock": (6, 6), "[runnable]": (3, 3)}
    assert pprof_top("-tagfocus=state=blocked") == {"lock": (6, 6)}
    assert re.findall(r"(\d+) +50.00% +\S+ +\d+ +\S+ +(\w+)", pprof(
        "-top", "-sample_index=cycles")) == [("1900", "burst"),
                                             ("1900", "slow")]


def test_text_formats_have_every_event_and_both_kinds_of_wait():
    make_mixed()
    assert folded() == {
        "wall;app;work": 4000, "wall;app;work;[runnable]": 3000,
        "wall;app;lock;[off-cpu]": 6000, "cycles;app;burst": 1900,
        "cycles;app;slow": 1900}
    assert folded("--event=off-cpu") == {"app;lock": 6000,
                                         "app;work;[runnable]": 3000}
    script = report("-f", "script")
    assert script.count("[runnable]") == 1 and " 1900 cycles:" in script
    assert re.search(r" 3000000 off-cpu:\n.* \[runnable\] .*\n.* work", script)


def test_speedscope_has_every_event_and_both_kinds_of_wait():
    make_mixed()
    file, sums = json.loads(report("-f", "speedscope")), collections.Counter()
    for profile in file["profiles"]:
        for stack, weight in zip(profile["samples"], profile["weights"]):
            sums[file["shared"]["frames"][stack[-1]]["name"]] += weight
    assert sums == {"work": 4 * MS, "[off-cpu]": 6 * MS, "[runnable]": 3 * MS,
                    "burst": 1900, "slow": 1900}


UID = "0a1b2c3d-1111-2222-3333-444455556666"


@pytest.mark.parametrize("cgroup, uid", [
    (f"/kubepods/burstable/pod{UID}/id", UID),
    ("/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod"
     f"{UID.replace('-', '_')}.slice/cri-containerd-id.scope", UID),
    (f"/kubepods/pod{'5e' * 16}", "5e" * 16),
    (f"/kubepods/pod{'5e' * 16}/id/kubelet/kubepods/pod{UID}/id", UID),
    (f"/machine.slice/pod{UID}", None), ("/kubepods/pod1-2", None),
], ids=range(6))
def test_pprof_has_the_pod_of_a_cgroup(cgroup, uid):
    made = MadeProfile()
    made.add("work", task=Task(cgroup=cgroup))
    [sample] = read_pprof(gzip.decompress(report(
        "-i", made.save("pod.urs"), "-f", "pprof", text=False))).samples
    assert sample.labels.get("k8s.pod.uid") == uid


@pytest.fixture(scope="module")
def google_pprof():
    """Go's own pprof reads binaries in another way, which ignores mappings."""
    gopath = Path("/usr/share/gocode")
    if not (gopath / "src/github.com/google/pprof").exists():
        pytest.skip("golang-github-google-pprof-dev is not installed")
    run("/usr/bin/go", "build", "-o", BUILD / "pprof",
        "github.com/google/pprof",
        env={"GO111MODULE": "off", "GOPATH": str(gopath)})
    return BUILD / "pprof"


@pytest.mark.slow
@pytest.mark.perf
@pytest.mark.parametrize("flags", ["-no-pie", "-pie -fuse-ld=lld",
                                   "-no-pie -fuse-ld=lld"])
def test_pprof_disassembles(google_pprof, flags):
    run("gcc", "-O2", "-g", "-fPIE", *flags.split(), "-o", "tenant",
        SOURCE / "tools/testing/programs/tenant.c")
    run(UREGSAMPLE, "record", "-e", "cpu-clock:u", "./tenant", "100")
    report("-o", "p.pb.gz")
    taken = sum(count for stack, count in folded().items()
                if stack.endswith(";burn"))
    for tool in [google_pprof], ["go", "tool", "pprof"]:
        text = run(*tool, "-disasm=burn", "-sample_index=samples",
                   "p.pb.gz").stdout
        on_instructions = re.findall(r"(?m)^ +(\d+) +\d+ +[0-9a-f]+: ", text)
        assert sum(map(int, on_instructions)) == taken > 0


GO_PROGRAM = """package main

// Too large to be inlined, unless a profile shows that the call is hot.
func mix(x int) int {
%s    return x
}

func main() {
    x := 1
    for i := 0; i < 5000000; i++ {
        x = mix(x + i)
    }
    println(x)
}
""" % ("\tx = x*31 + x>>3\n" * 30)


@pytest.mark.slow
@pytest.mark.perf
@pytest.mark.timeout(1200)
def test_go_optimizes_with_our_profile():
    """Debian 12's Go is too old for -pgo."""
    go = install("go-nocgo") / "bin/go"
    env = {"GOCACHE": str(BUILD / "conda/go-cache"), "GOTOOLCHAIN": "local",
           "GOFLAGS": "", "CGO_ENABLED": "0"}

    def build(*flags):
        return run(go, "build", "-gcflags=-m", *flags, "hot.go", env=env,
                   timeout=600).stderr

    Path("hot.go").write_text(GO_PROGRAM)
    assert "inlining call to mix" not in build()
    run(UREGSAMPLE, "record", "-e", "cpu-clock:u", "./hot")
    report("-o", "hot.pprof")
    assert "inlining call to mix" in build("-pgo=hot.pprof")


def test_pprof_names_stay_text():
    make_hostile()
    assert pprof_top()[HOSTILE_SHOWN] == (3, 3)


def test_overloads_stay_apart():
    made = MadeProfile()
    for start, parameters in (1, "(int)"), (2, "(char)"):
        made.add([Frame("put", start=start, parameters=parameters)], start)
    made.save("uregsample.urs")
    assert pprof_top() == {"put(int)": (1, 1), "put(char)": (2, 2)}
    assert report("-f", "script").count(" put(char)+0x") == 2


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
                      for sample in samples if sample["stack"] is not None)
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


def test_firefox_has_every_event_and_both_kinds_of_wait():
    make_mixed()
    assert read_gecko() == (1, {
        ("app (wall)", ";work (in app)", "User"): 4,
        ("app (wall)", ";lock (in app);[off-cpu]", "Off-CPU"): 6,
        ("app (wall)", ";work (in app);[runnable]", "Runnable"): 3,
        ("app (cycles)", ";burst (in app)", "User"): 10,
        ("app (cycles)", ";slow (in app)", "User"): 10})


def drawn(thread):
    """As the Firefox Profiler draws them: ms of CPU, and ms with a stack."""
    rows = records(thread["samples"])
    spans = [(a, b, b["time"] - a["time"]) for a, b in zip(rows, rows[1:])]
    return (sum(min(b["threadCPUDelta"] / MS, ms) for _, b, ms in spans),
            1 + sum(ms for a, _, ms in spans if a["stack"] is not None))


def test_firefox_draws_idle_time_as_idle():
    made = MadeProfile(start=SECOND)
    worker = {"comm": "worker", "tid": 101}
    made.add("first", 10, step=MS, time=2 * SECOND, **worker)
    made.add("thinned", weight=8 * MS, count=8, time=5 * SECOND, **worker)
    made.add("lock", weight=30 * MS, event=OFF_CPU, time=7 * SECOND, **worker)
    made.add("main", comm="server", time=8 * SECOND)
    profile = json.loads(report("-i", made.save("a.urs"), "-f", "firefox"))
    assert profile["meta"]["sampleUnits"] == {
        "time": "ms", "eventDelay": "ms", "threadCPUDelta": "ns"}
    threads = {thread["name"]: thread for thread in profile["threads"]}
    assert {each["processName"] for each in threads.values()} == {"server"}
    assert drawn(threads["worker"]) == pytest.approx((18, 48))
