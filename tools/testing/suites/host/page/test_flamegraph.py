# SPDX-License-Identifier: GPL-2.0
"""The page's flame graph, its colours and keys, and its search."""

import random

import pytest

from made_profile import (CYCLES, EXEC, EXIT, GUESSED, INLINED, JAVA,
                          JAVASCRIPT, JIT, KERNEL, LOST, MS, NO_UNWIND_INFO,
                          OFF_CPU, PYTHON, STACK_CUT, Frame, MadeProfile, Waker)
from profile_page import CUT, ROW, is_match_colour, small

SCALED = 16


def test_boxes_have_their_width_and_figures(page):
    page.show(small())
    assert page.text("#title") == "app --fast"
    assert page.text("#facts").startswith("100 samples · 100 ms")
    assert page.tip(3, 0.29) == ["parse", "/opt/app", "total 30 ms (30.0%)",
                                 "self 10 ms (10.0%)", "samples 30"]
    assert [page.name(3, x) for x in (0.31, 0.79, 0.81)] == [
        "write", "write", "lost"]
    assert [page.name(4, x) for x in (0.19, 0.21)] == ["copy", None]


def test_widths_follow_periods_and_not_counts(page):
    profile = MadeProfile()
    profile.add("burst", 2, weight=475, event=CYCLES)
    profile.add("slow", 50, weight=1, event=CYCLES)
    page.show(profile)
    assert page.tip(2, 0.94)[::2] == ["burst", "total 950 cycles (95.0%)",
                                      "samples 2"]


def test_lost_and_estimated_weight_is_named(page):
    profile = MadeProfile(lost=3)
    profile.add("main", weight=100, event=CYCLES, flags=SCALED)
    profile.add("[lost]", weight=300, event=CYCLES, flags=LOST, count=3)
    page.show(profile)
    assert page.text("#facts").startswith("1 sample · 400 cycles")
    assert page.text("#facts").endswith(
        "estimated, as the counter was shared · 3 samples lost")
    assert page.listed("Hottest functions, by self")[0].startswith("75.0% [")


def test_click_selects_and_double_click_zooms(page):
    page.show(small())
    page.click(*page.position(3, 0.1))
    assert (page.selected(), page.name(3, 0.5)) == ("parse", "write")
    page.click(*page.position(3, 0.2), times=2)
    assert [page.name(4, x) for x in (0.65, 0.68)] == ["copy", None]
    assert "of the zoom 66.7%" in page.tip(4, 0.5)
    assert page.name(2, 0.99) == "main"
    page.click_on("#reset")
    assert page.name(3, 0.5) == "write"


def test_zoom_on_a_deep_frame_shows_its_callees_and_no_blank(page):
    profile = MadeProfile()
    deep = profile.stack([f"a{depth}" for depth in range(100)])
    profile.add([f"callee{depth}" for depth in range(60)], 1000, under=deep)
    profile.add([f"tiny{depth}" for depth in range(500)], weight=1, under=deep)
    page.show(profile)
    page.search("/^a99$/")
    page.press("Enter", "Enter")
    assert [page.name(row, 0.5) for row in (1, 2, 3, 20)] == [
        "a98", "a99", "callee0", "callee17"]
    for _ in range(3):
        page.ask("#graph .scroller", "scrollTop = 0")
        page.settle()
    x, top = page.at("#graph")[0], page.area("#graph")["top"]
    assert page.tooltip(x, top + ROW / 2)[0] == "callee59"


def test_inverted_view_merges_leaves(page):
    page.show(small())
    page.click_on("#invert")
    assert page.tip(1, 0.5)[:3] == ["copy", "/opt/app", "total 90 ms (90.0%)"]
    assert "in cut stacks 20 ms (22.2%)" in page.tip(1, 0.5)
    assert [page.name(2, x) for x in (0.1, 0.3, 0.5, 0.95)] == [
        "lost", "parse", "write", "main"]
    assert [page.name(row, 0.1) for row in (3, 4, 5)] == [CUT, "tool", None]
    assert page.tip(2, 0.5)[2:4] == ["total 50 ms (50.0%)",
                                     "of its callee 55.6%"]


def test_enter_zooms_after_a_button_was_clicked(page):
    page.show(small())
    page.click(*page.position(3, 0.1))
    page.click_on("#theme")
    page.press("Enter")
    assert not is_white(page) and page.name(3, 0.99) == "parse"


def test_enter_presses_a_button_that_tab_reached(page):
    page.show(small())
    page.ask("#tab-flame", "focus()")
    page.press("Tab", "Enter")
    assert page.name(1, 0.5) == "copy"


def test_keyboard_alone(page):
    page.show(small())
    for key, name in [("ArrowUp", "app"), ("End", "copy"),
                      ("ArrowDown", "write"), ("ArrowLeft", "parse"),
                      ("Enter", "parse"), ("ArrowRight", "parse"),
                      ("Backspace", "parse"), ("ArrowRight", "write"),
                      ("Home", "main"), ("Escape", "main"), ("Escape", None)]:
        page.press(key)
        assert page.selected() == name, key
    assert page.text("#announcement").startswith("main, total 80 ms (80.0%)")
    page.press("/", "c", "o", "p", "Enter")
    assert page.listed("This box")[0] == "total 50 ms (50.0%)"
    page.press("n")
    assert page.listed("This box")[0] == "total 20 ms (20.0%)"
    page.press("i", "ArrowDown")
    assert page.listed("This box")[0] == "total 90 ms (90.0%)"
    page.press("?")
    assert page.each("dialog h2") == ["Keys and mouse"]


def test_search_counts_each_stack_once(page):
    page.show(small())
    assert page.search("COPY") == "3 matches · 90.0%"
    assert is_match_colour(page.pixels(4, 0.1)[0])
    assert page.pixels(3, 0.1)[0][3] < 128
    assert page.search("/^(parse|main)$/") == "2 matches · 80.0%"
    assert page.search("[truncated") == "1 match · 20.0%"
    assert page.search("nothing") == "No match"
    assert page.search("/(/") == "Invalid regular expression"


def test_search_steps_by_mouse_and_follows_the_zoom(page):
    page.show(small())
    page.search("copy")
    for step, shown in ("next", 1), ("next", 2), ("previous", 1), (
            "previous", 3):
        page.click_on(f"#{step}")
        assert page.text("#matched") == f"{shown} of 3 · 90.0%"
        assert page.selected() == "copy"
    page.click(*page.position(3, 0.1), times=2)
    assert page.text("#matched") == "1 match · 66.7% of the zoom"
    page.press("i")
    assert page.search("main") == "3 matches · 80.0%"
    page.click(*page.position(1, 0.1), times=2)
    assert page.text("#matched") == "2 matches · 77.8% of the zoom"


def test_search_finds_libraries(page):
    profile = MadeProfile()
    profile.add(["main", Frame("deflate", file="/lib/libz.so.1")], 1)
    profile.add("main", 3)
    page.show(profile)
    assert page.search("libz") == "1 match · 25.0%"


@pytest.mark.parametrize("keys, row", [("", 3), ("i", 1)])
def test_search_shows_matches_narrower_than_a_pixel(page, keys, row):
    profile = MadeProfile()
    profile.add("main;a", weight=50 * MS)
    profile.add("main;m;deeper;needle;m", weight=MS // 1000)
    profile.add("main;z", weight=50 * MS)
    page.show(profile)
    page.press(*keys)
    assert page.search("needle") == "1 match · <0.001%"
    assert any(map(is_match_colour, page.pixels(row, 0.495, count=12)))
    assert not any(map(is_match_colour, page.pixels(row, 0.2, count=200)))
    page.press("Enter", "Enter")
    assert page.name(2 if keys else 5, 0.9) == "needle"


def test_cut_stacks_stand_out_with_reason_and_remedy(page):
    page.show(small())
    name, remedy, *_ = page.tip(2, 0.9)
    assert name == CUT and "debug files" in remedy
    assert page.hue(2, 0.9) > 350
    assert page.text("#cut") == "20.0% in cut stacks"


def test_a_rare_reason_for_a_cut_can_be_reached(page):
    profile = MadeProfile()
    profile.add("lost", 10, weight=1000 * MS, end=NO_UNWIND_INFO)
    profile.add("deep;deeper", end=STACK_CUT)
    page.show(profile)
    page.click_on("#cut")
    assert page.each("#reasons b") == ["100.0%", "0.01%"]
    assert "--stack-size" in page.text("#reasons li:last-child")
    page.click_on("#reasons li:last-child button")
    assert [page.name(row, 0.5) for row in (1, 3)] == [
        "[truncated: stack too large]", "deeper"]


def test_exec_and_exit_are_no_faults(page):
    profile = MadeProfile()
    profile.add([Frame("do_exit", KERNEL)], end=EXIT)
    profile.add([Frame("load_elf_binary", KERNEL)], end=EXEC)
    page.show(profile)
    assert [page.name(2, x) for x in (0.2, 0.8)] == ["do_exit",
                                                     "load_elf_binary"]
    assert page.each("#cut") == [] and page.each("#legend li") == ["user",
                                                                   "kernel"]


def is_white(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor"
                         ) == "rgb(255, 255, 255)"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_kinds_of_frame_have_their_colours(page, theme):
    profile = MadeProfile()
    for name, flags in zip("abcde", (0, KERNEL, INLINED, JIT, GUESSED)):
        profile.add([Frame(name, flags)])
    page.show(profile, fragment=f"theme={theme}")
    positions = [(2, x) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]
    assert [page.hue(*at) for at in positions] == pytest.approx(
        [32, 269, 171, 97, 32], abs=16)
    assert [page.is_striped(*at) for at in positions] == [0, 0, 0, 0, 1]
    assert page.tip(2, 0.9)[1] == "guessed · /opt/app"
    assert page.text("#legend") == "userkernelinlinedJITguessed"
    assert is_white(page) == (theme == "light")
    colour = page.pixels(2, 0.1)
    page.press("t")
    assert is_white(page) == (theme == "dark") and page.pixels(2, 0.1) != colour


def test_languages_have_their_colours_and_can_be_shown_alone(page):
    profile = MadeProfile()
    for name, flags in zip("abc", (PYTHON, JAVA, JAVASCRIPT)):
        profile.add(["main", Frame(name, flags), "leaf"])
    page.show(profile)
    assert [page.hue(3, x) for x in (0.1, 0.5, 0.9)] == pytest.approx(
        [136, 335, 56], abs=10)
    assert page.each("#legend li") == ["user", "Python", "Java", "JavaScript"]
    page.click(*page.position(3, 0.1))
    page.press("o")
    assert page.each("#chips span") == ["Python"]
    assert page.tip(2, 0.1)[:2] == ["a", "Python · /opt/app"]


def test_theme_follows_the_system(chromium):
    chromium.prefer("dark")
    chromium.show(small())
    assert not is_white(chromium)
    chromium.prefer("light")
    chromium.settle()
    assert is_white(chromium)


def test_waker_is_drawn_apart_and_has_no_self_time(page):
    profile = MadeProfile()
    profile.add("main", weight=9 * MS, event=OFF_CPU,
                waker=Waker("main", "holder", 101))
    page.show(profile)
    assert [page.name(row, 0.5) for row in range(2, 6)] == [
        "main", "[woken by holder]", "main", "[off-cpu]"]
    assert 195 < page.hue(2, 0.5) < 215 and 290 < page.hue(4, 0.5) < 315
    assert page.tip(4, 0.5)[1] == "waker · /opt/app"
    assert "waker" in page.each("#legend li")
    assert "[off-cpu]" in page.listed("Hottest functions, by self")[0]


def test_off_cpu_time_and_choice_of_event(page):
    profile = MadeProfile()
    profile.add("main;compute", 25)
    profile.add("main;wait", weight=75 * MS, event=OFF_CPU)
    profile.add("main;other", weight=1234567, event=CYCLES)
    page.show(profile)
    assert page.labels("#measure") == ["wall time", "running", "blocked",
                                       "cycles"]
    assert page.hue(3, 0.1) < 50 and 195 < page.hue(3, 0.5) < 215
    assert "blocked 75 ms (75.0%)" in page.tip(2, 0.5)
    assert 195 < page.hue(2, 0.5) < 215
    bar, beside = (page.pixels(2, x, below=7)[0] for x in (0.73, 0.77))
    assert bar != beside == page.pixels(2, 0.5)[0]
    page.choose("#measure", "running")
    assert page.name(3, 0.9) == "compute"
    page.choose("#measure", "cycles")
    assert "total 1,234,567 cycles (100.0%)" in page.tip(3, 0.5)


@pytest.mark.parametrize("width", [360, 640])
def test_nothing_is_cut_in_a_narrow_window(page, width):
    page.show(small())
    page.click(*page.position(3, 0.1))
    page.press("r")
    page.search("copy")
    page.resize(width, 800)
    page.settle()
    page.ask("#graph", "scrollIntoView()")
    assert page.name(3, 0.9) == "lost"
    for tab in "1234":
        page.press("Escape", tab)
        room = page.evaluate("document.documentElement.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") == room
        assert max(page.each("button, input, select, li, dd, #matched",
                             "node.getBoundingClientRect().right")) <= room


def test_template_arguments_give_way_to_the_method(page):
    names = {
        "std::map<int, std::vector<int> >::find": "std::map<…>::find",
        "std::operator< <char>": "std::operator< <…>",
        "ptr<T>::operator->": "ptr<…>::operator->",
        "std::operator>><char>": "std::operator>><…>",
        "<Vec<T> as Drop>::drop": "<Vec<…> as Drop>::drop",
        "<module>": "<module>",
        "less<than": "less<than",
    }
    profile = MadeProfile()
    for name in names:
        profile.add([name])
    page.show(profile, fragment="tab=functions")
    assert dict(page.each("#function-table .body .name span",
                          "[node.title, node.textContent]")) == names


def test_hostile_names_stay_text(page):
    names = ["</script><script>alert(1)</script>", "<!--<script>", "@SCRIPT@",
             "<img src=x onerror=alert(1)>", "\"'`${alert(1)}\\", "__proto__",
             "a\nb\x1b[2J\u2028", "\udcff\udcfe", "x" * 5000]
    shown = names[:6] + ["a_b_[2J_", "\ufffd\ufffd", names[8]]
    profile = MadeProfile(names[0])
    profile.add([Frame(name, file=name, source=name, line=1) for name in names],
                comm=names[3], event=(names[1], 0))
    page.show(profile)
    assert page.evaluate("document.title") == names[0]
    assert page.labels("#measure") == [names[1]]
    assert page.labels("#thread")[1].startswith(names[3])
    for row, name in enumerate(shown, 2):
        assert page.tip(row, 0.5)[:2] == [name, name]
    page.click(*page.position(5, 0.5))
    assert page.each(".position") == [f"{names[3]}:1"]
    for key in "r234":
        page.press(key)
        assert len(page.evaluate(
            "[...document.querySelectorAll('script, img')].map(() => 1)")) == 3


def test_no_samples(page):
    page.show(MadeProfile())
    page.press(*"i2n3f4c1zt", "End", "Enter", "ArrowLeft", "Backspace")
    assert page.each("#empty") == ["No samples."]


def test_a_page_that_was_damaged_says_so(chromium):
    chromium.show(small())
    with open("p.html") as whole, open("cut.html", "w") as cut:
        cut.write(whole.read().replace('plain">\ne', 'plain">\nA'))
    with pytest.raises(AssertionError, match="could not be opened"):
        chromium.open("cut.html")


def test_100000_stacks_and_10000_frames(page):
    """Drawing is bounded by the screen, whatever the size of the profile."""
    profile, chance, stacks = MadeProfile(), random.Random(1), [0]
    for number in range(100_000):
        stacks.append(profile.add([f"f{number % 9973}"], weight=1000,
                                  under=chance.choice(stacks)))
    deep = 0
    for number in range(9999):
        deep = profile.add([f"r{number % 3}"], weight=1000, under=deep)
    profile.add(["leaf"], weight=200 * MS, under=deep)
    page.show(profile)
    assert page.text("#facts").startswith("110,000 samples")
    page.evaluate("""(pen => {
        const fill = pen.fillRect;

        window.drawn = 0;
        pen.fillRect = function (...at) {
            window.drawn++;
            fill.apply(this, at);
        };
    })(CanvasRenderingContext2D.prototype)""")
    page.press("End")
    assert page.selected() == "leaf"
    assert page.name(page.area("#graph")["height"] // ROW - 1, 0.9) in (
        "leaf", "r2")
    page.press("i", "End")
    assert page.selected() == "app"
    assert page.search("leaf") == "1 match · 64.5%"
    assert 0 < page.evaluate("window.drawn") < 40_000
    page.press("Escape", "2", "End")
    assert len(page.rows("#function-table")) < 40


def test_firefox_shows_each_view(firefox):
    """The other tests run in Firefox only among the slow ones."""
    firefox.show(small())
    firefox.click(*firefox.position(3, 0.1), times=2)
    assert firefox.name(4, 0.5) == "copy"
    firefox.click_on("#timeline .body .thread", "tool")
    firefox.press("2")
    assert firefox.rows("#function-table")[0][1:3] == ["20 ms 100.0%", "copy"]
    firefox.back()
    firefox.back()
    firefox.press("3")
    assert firefox.name(1, 0.5, "#caller-graph") == "main"
