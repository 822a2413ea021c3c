# SPDX-License-Identifier: GPL-2.0
"""The page's timeline, its threads and ranges, and its state in the URL."""

import random

import pytest

from made_profile import MS, OFF_CPU, RUNNABLE, MadeProfile
from profile_page import hue_of, is_match_colour, small
from urstest import wait_for

SECOND = 1000 * MS
OVERVIEW = ".overview canvas"


def two_threads():
    """For 10 s: one runs, is runnable and is blocked; the other only runs."""
    profile = MadeProfile(start=SECOND)
    profile.add("main;start", 400, weight=10 * MS, time=SECOND + 5 * MS,
                step=10 * MS)
    profile.add("main;preempted", weight=2 * SECOND, time=5 * SECOND,
                event=OFF_CPU, flags=RUNNABLE, step=0)
    profile.add("main;read", weight=4 * SECOND, time=7 * SECOND, event=OFF_CPU,
                step=0)
    profile.add("work;late", 200, weight=10 * MS, time=8 * SECOND + 5 * MS,
                step=10 * MS, tid=101, comm="worker")
    return profile


def set_range(page, start, end):
    for field, value in ("#to", end), ("#from", start):
        page.ask(field, "select()")
        page.ask(field, "focus()")
        page.type(value)
        page.press("Enter")


def chosen_range(page):
    return [float(page.ask(field, "value")) for field in ("#from", "#to")]


def track_pixel(page, index, share):
    canvas = f"#timeline-{index} canvas"
    return page.canvas_pixels(canvas, share * page.area(canvas)["width"], 9,
                              1)[0]


def test_each_thread_has_its_states_over_time_and_in_sum(page):
    page.show(two_threads())
    assert page.each("#timeline .head .cell > button") == [
        "Thread", "Running", "Runnable", "Blocked"]
    assert page.rows("#timeline") == [["app100", "", "4 s", "2 s", "4 s"],
                                      ["worker101", "", "2 s", "", ""]]
    running, runnable, blocked = (track_pixel(page, 0, share)
                                  for share in (0.2, 0.5, 0.8))
    assert hue_of(running) < 40 and len({running, runnable, blocked}) == 3
    assert [track_pixel(page, 1, share) for share in (0.2, 0.8)] == [
        (0, 0, 0, 0), running]
    assert page.tooltip(*page.at(OVERVIEW, 0.8))[2:] == ["running 1.00 threads"]
    assert page.tip(2, 0.1)[4:7] == [
        "running 4 s (40.0%)", "runnable 2 s (20.0%)", "blocked 4 s (40.0%)"]
    page.choose("#measure", "runnable")
    assert page.name(3, 0.1) == page.name(3, 0.9) == "preempted"


def test_the_timeline_shows_when_a_match_ran(page):
    page.show(two_threads())
    page.search("late")
    assert is_match_colour(track_pixel(page, 1, 0.8))
    assert not is_match_colour(track_pixel(page, 0, 0.2))


def test_a_range_filters_every_view_and_cuts_waits(page):
    page.show(two_threads())
    set_range(page, "3", "6.5")
    assert page.text("#facts").startswith("102 samples · 3.5 s (29.2% of all)")
    assert page.rows("#timeline") == [["app100", "", "1 s", "2 s", "500 ms"],
                                      ["worker101", "", "", "", ""]]
    assert page.tip(3, 0.9)[::2][:2] == ["start", "total 1 s (28.6%)"]
    page.click_on("#tab-functions")
    assert [row[0] for row in page.rows("#function-table")] == [
        "2 s 57.1%", "1 s 28.6%", "500 ms 14.3%", ""]


def test_a_range_that_makes_no_sense_is_refused(page):
    page.show(two_threads())
    set_range(page, "7", "2")
    assert "from 0 to 10.0" in page.ask("#from", "validationMessage")
    assert page.each("#chips li") == ["Range 2 s×"]


def test_dragging_chooses_a_range_and_moves_its_edges(page):
    page.show(two_threads())
    page.drag(page.at("#timeline-1 canvas", 0.9),
              page.at("#timeline-1 canvas", 0.7))
    assert chosen_range(page) == pytest.approx([7, 9], abs=0.03)
    assert page.chosen("#thread") == "All threads"
    assert [page.name(3, x) for x in (0.1, 0.9)] == ["read", "late"]
    page.drag(page.at(OVERVIEW, 0.7), page.at(OVERVIEW, 0.5))
    assert chosen_range(page) == pytest.approx([5, 9], abs=0.03)
    page.click_on("#timeline-zoom")
    page.drag(page.at(OVERVIEW, 0.25), page.at(OVERVIEW, 0.5))
    assert chosen_range(page) == pytest.approx([6, 7], abs=0.05)
    page.click(*page.at(OVERVIEW, 0.9))
    assert page.each("#chips li") == []


def ten_minutes(spike):
    """A thread that is busy half of the time, at random."""
    chance, profile = random.Random(3), MadeProfile(start=SECOND)
    for tenth in range(6000):
        profile.add("main;serve", chance.randint(3, 7), weight=10 * MS,
                    time=SECOND + tenth * 100 * MS + 10 * MS, step=10 * MS)
    profile.add("main;collect", spike, weight=10 * MS, tid=101,
                time=412_310 * MS, step=10 * MS)
    return profile


def test_a_half_second_spike_in_ten_minutes_takes_one_click(page):
    page.show(ten_minutes(spike=50))
    width = page.area(OVERVIEW)["width"]
    top = page.canvas_pixels(OVERVIEW, 0, 14, width)
    assert [x / width * 600 for x, pixel in enumerate(top)
            if pixel[3]][0] == pytest.approx(411.5, abs=2)
    assert len(page.each(".markers button")) == 1
    page.click_on(".markers button")
    assert chosen_range(page) == pytest.approx([411.3, 411.8], abs=0.15)
    assert page.listed("Hottest functions, by self")[0].endswith("% collect")


def test_noise_is_no_spike(page):
    page.show(ten_minutes(spike=0))
    assert page.each(".markers button") == []


def test_choice_of_threads_keeps_the_zoom(page):
    page.show(small())
    assert page.labels("#thread") == [
        "All threads", "app (pid 100)", "app (tid 101)", "app (tid 100)",
        "tool (pid 200)"]
    page.click(*page.position(2, 0.1), times=2)
    page.choose("#thread", "app (tid 100)")
    assert page.selected() == "main"
    assert page.name(3, 0.99) == "parse"
    assert page.text("#facts").startswith("30 samples")
    page.click_on("#timeline .body .thread", "tool", holding="Control")
    assert page.chosen("#thread") == "2 threads"
    assert page.text("#facts").startswith("50 samples")


def test_thousands_of_threads(page):
    profile = MadeProfile()
    for number in range(3000):
        profile.add("main", weight=1000 * (1 + number), pid=1000 + number,
                    comm=f"job{number}")
    page.show(profile)
    assert 4 <= len(page.rows("#timeline")) <= 6
    page.click_on("#timeline-tall")
    assert 10 < len(page.rows("#timeline")) < 30
    page.ask("#timeline", "focus()")
    page.press("End")
    assert page.chosen("#thread") == "job0 (tid 1000)"
    page.click_on("#timeline .head button", "Thread")
    assert page.rows("#timeline")[0][0] == "job01000"


def test_millions_of_samples_are_joined_into_slices(page):
    profile = MadeProfile(start=SECOND)
    for name, start in ("early", 1), ("late", 1051):
        profile.add(name, 1_050_000, time=start * SECOND, step=MS)
    page.show(profile, fragment="range=1000,1200")
    assert "times rounded to 512.7 ms" in page.text("#facts")
    assert page.listed("Hottest functions, by self") == ["75.0% late",
                                                         "25.0% early"]
    page.click_on("#chips button")
    assert page.text("#facts").startswith("2,100,000 samples · 2100 s")


def test_the_panes_of_a_large_profile_catch_up(page):
    profile = MadeProfile(start=SECOND)
    profile.add("main;a", 450_000, step=MS)
    profile.add("main;b", 150_000, step=MS, tid=101)
    page.show(profile)
    page.press("End", "ArrowDown")
    wait_for(lambda: page.selected() == "main")
    assert page.listed("Callees") == ["75.0% a", "25.0% b"]
    page.press("ArrowUp", "d")
    wait_for(lambda: page.each("#timeline .body .number") == ["", "150 s"])


def what_is_shown(page):
    return page.evaluate("""[document.body.innerText,
        document.documentElement.className,
        ...[...document.querySelectorAll("input, select")].map(
            control => control.value),
        ...[...document.querySelectorAll("canvas")].filter(
            canvas => canvas.checkVisibility()).map(
            canvas => canvas.toDataURL())]""")


def test_back_and_a_copied_link_show_the_same(page):
    page.show(two_threads())
    steps = [
        lambda: page.choose("#thread", "app (tid 100)"),
        lambda: page.drag(page.at(OVERVIEW, 0.1), page.at(OVERVIEW, 0.9)),
        lambda: page.press("z"),
        lambda: page.choose("#measure", "running"),
        lambda: page.press("i"),
        lambda: page.press("2"),
    ]
    shown = []
    for step in steps:
        page.point(1, 1)
        shown.append(what_is_shown(page))
        step()
    for expected in reversed(shown):
        page.back()
        assert what_is_shown(page) == expected

    for step in steps[:-1]:
        step()
    page.press("End", "ArrowUp", "r", "ArrowDown", "Enter", "ArrowDown", "t")
    page.search("/a&b=c#|%|ma/")
    page.press("Enter")
    page.point(1, 1)
    page.ask("#announcement", "textContent = ''")
    expected = what_is_shown(page)
    page.open("p.html", page.fragment("ma%2F"))
    assert what_is_shown(page) == expected


def test_menus_agree_with_figures_after_leaving_and_coming_back(page):
    page.show(small())
    page.choose("#thread", "tool (pid 200)")
    page.open("p.html", page.fragment("threads=p200"))
    assert page.chosen("#thread") == "tool (pid 200)"
    assert page.text("#facts").startswith("20 samples")


def test_a_damaged_link_shows_the_whole_profile(page):
    page.show(small(), fragment="tab=__proto__&measure=9&threads=x&range=5,1"
              "&window=a&filters=constructor:1,focus:999,hide&zoom=999,1"
              "&func=999&box=7,7,7&line=9999&sort=%&theme=<b>")
    assert page.text("#facts").startswith("100 samples")
    assert page.name(3, 0.5) == "write" and page.each("#chips li") == []
    page.press("2", "3", "4")
