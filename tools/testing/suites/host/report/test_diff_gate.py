# SPDX-License-Identifier: GPL-2.0
"""uregsample diff on folders of runs, and as a gate for CI."""

import json
import math
import os
import re
import shutil
import statistics
from pathlib import Path

import pytest

from daemontest import daemon
from made_profile import CYCLES, MS, OFF_CPU, Frame, MadeProfile
from urstest import BUILD, SOURCE, UREGSAMPLE, program, run, spawn

SECOND = 1000 * MS
NOON = 1_700_000_000 * SECOND
STEADY = [198, 199, 200, 201, 202]


def runs(folder, **functions):
    """A folder with a profile for each of the functions' times, in ms."""
    Path(folder).mkdir(exist_ok=True)
    for index, times in enumerate(zip(*functions.values())):
        made = MadeProfile()
        for function, time in zip(functions, times):
            made.add(["main", function], time)
        made.save(f"{folder}/{index}.urs")


def intervals(folder, *spans):
    """As the daemon writes them. Each is seconds, and ms of work a second."""
    Path(folder).mkdir()
    start = SECOND
    for index, (seconds, load) in enumerate(spans):
        made = MadeProfile("", start, NOON)
        made.add("main;work", seconds * load, time=start)
        start += seconds * SECOND
        made.add("main;tick", weight=1, time=start - 1, comm="clock")
        made.save(f"{folder}/{index}.urs")


def diff(*options, **how):
    return run(UREGSAMPLE, "diff", "base", "new", *options, **how)


def as_json(*options, **how):
    return json.loads(diff("-f", "json", *options, **how).stdout)


def failed(result):
    return (["total"] * result["gate"]["total_failed"] +
            [each["name"] for each in result["functions"] if each["failed"]])


def test_runs_in_a_folder_are_not_added_up():
    runs("base", work=STEADY)
    shutil.copy("base/2.urs", "new")
    text = diff().stdout
    assert text.startswith("cpu-clock: 200.0 ms before, 200.0 ms after, 0 ")
    assert "mean of 5 profiles before and 1 after" in text
    assert "No function changed." in text


@pytest.mark.parametrize("parse, render, verdict", [
    (0, 0, []),
    (-100, 0, []),
    (39, 0, []),
    (40, 0, []),
    (41, 0, ["total", "parse"]),
    (25, 25, ["total"]),
    (60, -60, ["parse"])])
def test_limit_is_a_share_of_the_total_before(parse, render, verdict):
    runs("base", parse=STEADY, render=STEADY)
    runs("new", parse=[ms + parse for ms in STEADY],
         render=[ms + render for ms in STEADY])
    result = as_json("--fail-above", "10%", status=3 if verdict else 0)
    assert failed(result) == verdict
    assert result["gate"]["failed"] == bool(verdict)
    assert result["gate"]["limit"] == pytest.approx(40 * MS)
    assert result["total"]["change"] == pytest.approx((parse + render) * MS)


def test_margin_is_that_of_welchs_test():
    before, after = [100, 140, 90, 120, 130], [170, 150, 200, 160, 180]
    runs("base", work=before)
    runs("new", work=after)
    error = math.sqrt((statistics.variance(before) +
                       statistics.variance(after)) / 5)
    # Student's t for 7 degrees of freedom, at 3 standard deviations.
    assert as_json()["total"]["margin"] == pytest.approx(4.53 * error * MS)


def test_hint_to_record_more_runs():
    for copies, status, warns in (1, 0, True), (5, 3, False):
        runs("base", work=[160, 200, 240] * copies)
        runs("new", work=[210, 250, 290] * copies)
        errors = diff("--fail-above", 10, status=status).stderr
        assert ("record more runs" in errors) == warns


def test_fastest_runs_show_a_slowdown_on_a_busy_machine():
    busy = [100, 101, 102, 100, 101, 150, 170, 190, 210, 230] * 2
    runs("base", work=busy)
    runs("new", work=[time + 15 for time in busy])
    assert not as_json()["total"]["beyond_chance"]
    result = as_json("--fail-above", 10, status=3)
    assert result["runs"] == {"before": 10, "after": 10, "only_fastest": True}
    assert result["total"]["change"] == pytest.approx(15 * MS)
    # Yuen's variance of a trimmed mean, and t for 18 degrees of freedom.
    variance = (statistics.variance(busy[:5] * 2) + 1.2 ** 2 / 2) / 10
    assert result["total"]["margin"] == pytest.approx(
        3.48 * math.sqrt(2 * variance) * MS, rel=0.01)


def test_all_runs_show_a_slowdown_that_spares_some():
    runs("base", work=[100, 101] * 10)
    runs("new", work=[100, 200] * 10)
    assert not as_json("--fail-above", 10, status=3)["runs"]["only_fastest"]


def test_sides_with_different_numbers_of_runs_lose_the_same_share():
    runs("base", work=[100, 110, 130, 160] * 9)
    runs("new", work=[100, 110, 130, 160] * 3)
    result = as_json("--fail-above", 1)
    assert result["total"]["change"] == pytest.approx(0, abs=1)


def test_hint_to_compare_folders():
    runs("base", work=STEADY)
    runs("new", work=STEADY)
    assert "compare folders of repeated runs" in run(
        UREGSAMPLE, "diff", "--fail-above", 10, "base/0.urs",
        "new/0.urs").stderr
    assert diff("--fail-above", 10).stderr == ""


@pytest.mark.parametrize("spread, status", [(1, 3), (30, 0)])
def test_single_run_varies_as_the_other_side_does(spread, status):
    runs("base", work=[1000 + spread * step for step in range(-4, 5)])
    runs("new", work=[1200])
    diff("--fail-above", 10, status=status)


def test_single_runs_have_the_chance_of_sampling():
    runs("base", work=[100])
    for time, status in (130, 0), (200, 3):
        runs("new", work=[time])
        diff("--fail-above", 10, status=status)


def test_one_sample_in_every_run_could_be_chance():
    runs("base", work=[5, 5, 5], rare=[0, 0, 0])
    runs("new", work=[5, 5, 5], rare=[1, 1, 1])
    diff("--fail-above", 10)


def test_waits_have_no_chance_of_sampling():
    for name, time in ("base", 100), ("new", 115):
        made = MadeProfile()
        made.add("main;lock", weight=time * MS, event=OFF_CPU)
        made.save(name)
    assert as_json("--fail-above", 10, status=3)["total"]["margin"] == 0


def test_run_without_samples_counts():
    runs("base", work=[0, 100, 200])
    runs("new", work=[100, 100, 100])
    result = as_json()
    assert result["runs"] == {"before": 3, "after": 3, "only_fastest": False}
    assert result["total"]["change"] == 0


def test_daemons_folders_compare_by_rate():
    intervals("base", (4, 100), (2, 101), (4, 99), (2, 101), (1, 100))
    intervals("new", (1, 100), (2, 100), (1, 100))
    result = as_json("--fail-above", 10)
    assert result["scale"] == "second"
    assert result["total"]["before"] == pytest.approx(100 * MS)
    assert result["total"]["after"] == pytest.approx(100 * MS)
    shutil.rmtree("new")
    intervals("new", (1, 130), (2, 131), (1, 129), (1, 130))
    assert failed(as_json("--fail-above", 10, status=3)) == ["total", "work"]
    assert "per second" in diff().stdout


def test_time_range_counts_from_the_start_of_a_daemons_folder():
    intervals("base", (2, 500), (2, 100), (2, 100))
    intervals("new", (2, 10), (2, 100), (2, 100))
    result = as_json("--time", "2,6")
    assert result["runs"] == {"before": 2, "after": 2, "only_fastest": False}
    assert result["total"]["change"] == pytest.approx(0, abs=1)


def test_rates_of_two_files():
    intervals("days", (4, 100), (1, 100))
    for options, change in ([], -300 * MS), (["--per-second"], 0):
        result = json.loads(run(UREGSAMPLE, "diff", "-f", "json", *options,
                                "days/0.urs", "days/1.urs").stdout)
        assert result["total"]["change"] == pytest.approx(change, abs=1)


def test_shares_of_runs_that_did_different_amounts_of_work():
    runs("base", a=[100, 200, 400], b=[100, 200, 400])
    runs("new", a=[300, 150, 600], b=[100, 50, 200])
    result = as_json("--relative", "--fail-above", 10, status=3)
    assert failed(result) == ["a"]
    own = result["functions"][0]["self"]
    assert own["change"] / result["total"]["after"] == pytest.approx(0.25)


def test_bad_file_costs_only_its_own_run():
    runs("base", work=STEADY)
    runs("new", work=STEADY)
    Path("base/00.urs").write_text("not a profile")
    result = diff()
    assert result.stderr.count("leaving out base/00.urs") == 1
    assert "200.0 ms before" in result.stdout


def test_run_of_another_event_is_refused():
    runs("base", work=STEADY)
    runs("new", work=STEADY)
    made = MadeProfile()
    made.add("main", event=CYCLES)
    made.save("new/9.urs")
    assert "new/9.urs: measures cycles" in diff(status=1).stderr


def test_hint_to_choose_an_event():
    for name, events in (("base", ["sched:a", "sched:b"]),
                         ("new", ["sched:b"])):
        made = MadeProfile()
        for event in events:
            made.add("main", event=(event, 0))
        made.save(name)
    assert "choose one with --event" in diff(status=1).stderr
    assert diff("--event", "sched:b").stderr == ""


def slower_pair(name="parse"):
    runs("base", **{name: STEADY, "render": STEADY, "load": STEADY})
    runs("new", **{name: [300] * 5, "render": [10] * 5, "load": [201] * 5})


def test_table_lists_what_fails_whatever_its_limit():
    slower_pair()
    result = diff("--fail-above", "10%", "-n", 1, status=3)
    assert re.search(r"\+100.0 ms ! .* parse .*\n *-190.0 ms .* render",
                     result.stdout)
    assert result.stdout.endswith("Failed: 1 function grew beyond chance by "
                                  "more than 10% of the total (60.0 ms).\n")
    assert "--fail-above 10%" in result.stderr


@pytest.mark.parametrize("name, start", [
    ("out.md", "### Failed"), ("out.json", "{"), ("out.html", "<!"),
    ("out.txt", "cpu-clock")])
def test_every_format_is_written_when_the_gate_fails(name, start):
    slower_pair()
    diff("--fail-above", 10, "-o", name, status=3)
    assert Path(name).read_text().startswith(start)


def test_closed_pipe_does_not_pass_the_gate():
    slower_pair()
    reader, writer = os.pipe()
    os.close(reader)
    diff("--fail-above", 10, stdout=writer, status=3)
    diff("--fail-above", 90, stdout=writer, status=0)
    os.close(writer)


def test_names_stay_text_in_markdown_and_json():
    name = "`a``|<b>@me\n*"
    slower_pair(name)
    text = diff("--fail-above", 10, "-f", "markdown", status=3).stdout
    assert text.splitlines()[-3:] == [
        "| ``` `a``\\|<b>@me_* ``` | `app` | +100.0 ms (+50.0%) | 200.0 ms | "
        "300.0 ms | +100.0 ms | **over the limit** |",
        "| `load` | `app` | +1.0 ms (+0.5%) | 200.0 ms | 201.0 ms | +1.0 ms | "
        "could be chance |",
        "| `render` | `app` | -190.0 ms (-95.0%) | 200.0 ms | 10.0 ms | "
        "-190.0 ms |  |"]
    assert as_json()["functions"][0]["name"] == name


def test_function_that_moved_to_another_caller_has_not_changed():
    for name, caller in ("base", "old"), ("new", "other"):
        made = MadeProfile()
        made.add([caller, Frame("work")], 500)
        made.save(name)
    assert as_json("--fail-above", 1)["functions"] == []


@pytest.mark.perf
def test_the_manuals_job_passes_and_fails():
    """Its scripts, on two builds that work for a fixed time."""
    page = (SOURCE / "Documentation/comparing.md").read_text()
    steps = re.findall(r"(?m)^ +- name: (?:Record|Compare).*\n +run: \|\n"
                       r"((?: {10}.*\n)+)", page)
    assert len(steps) == 2
    script = "\n".join(steps).replace("seq 60", "seq 6")
    for side, time in ("base", 20), ("new", 100):
        path = Path(side, "build/benchmark")
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\nexec {program('phases')} alpha:{time}\n")
        path.chmod(0o755)
    env = {"PATH": f"{BUILD}:{os.environ['PATH']}",
           "GITHUB_STEP_SUMMARY": "out"}
    run("bash", "-ec", script, env=env, status=3)
    assert re.search(r"\| `burn` .*over the limit", Path("out").read_text())
    assert Path("diff.html").exists()
    for old, new in ("base", "x"), ("new", "base"), ("x", "new"):
        Path("runs", old).rename(Path("runs", new))
    run("bash", "-ec", steps[1], env=env)
    assert "### Passed" in Path("out").read_text()


def test_real_daemons_folder_is_compared_by_rate():
    with spawn(program("phases"), "alpha:100000") as busy, \
            daemon(pids=busy.pid, directory="base") as running:
        running.wait_profiles(4)
    shutil.copytree("base", "new")
    shutil.copytree("base", "copy")
    for path in Path("copy").glob("*.urs"):
        path.rename(f"new/again-{path.name}")
    result = as_json("--fail-above", 1)
    assert result["scale"] == "second"
    assert result["runs"]["after"] == 2 * result["runs"]["before"]
    assert result["total"]["after"] == pytest.approx(result["total"]["before"])
