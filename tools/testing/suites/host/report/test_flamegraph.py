# SPDX-License-Identifier: GPL-2.0
"""The flame graph in Chromium, through its mouse, keys, text and pixels."""

import colorsys
import random

import pytest

import browser
from made_profile import (CYCLES, GUESSED, INLINED, JIT, KERNEL, MS,
                          NO_UNWIND_INFO, OFF_CPU, Frame, MadeProfile)
from urstest import UREGSAMPLE, run

ROW = 19
CUT = "[truncated: no unwind info]"


class Page(browser.Browser):
    """A position in the graph is a row from the root, and a share of the width."""

    def show(self, profile, *options, **how):
        run(UREGSAMPLE, "report", "-i", profile.save("p.urs"), "-o", "p.html",
            *options)
        self.open("p.html", **how)

    def ask(self, name, expression):
        return self.evaluate(f"document.getElementById('{name}').{expression}")

    def text(self, name):
        return self.ask(name, "textContent")

    def selected(self):
        return self.ask("selected", "firstChild.textContent")

    def area(self, name):
        return self.ask(name, "getBoundingClientRect().toJSON()")

    def position(self, row, share):
        area = self.area("canvas")
        hangs = self.ask("invert", "ariaPressed") == "true"
        return (area["x"] + share * area["width"],
                area["top"] + (row + 0.5) * ROW if hangs
                else area["bottom"] - (row + 0.5) * ROW)

    def tip(self, row, share):
        """The lines of the tooltip there; none if there is no box."""
        self.point(*self.position(row, share))
        return self.evaluate("""[...document.querySelectorAll(
            '#tooltip:not([hidden]) :is(div, dt)')].map(node =>
                node.matches('dt') ? node.textContent + ' ' +
                    node.nextSibling.textContent : node.textContent)""")

    def name(self, row, share):
        return next(iter(self.tip(row, share)), None)

    def pixels(self, row, share, below=-7):
        """A few from left to right, above the label."""
        (x, y), area = self.position(row, share), self.area("canvas")
        data = self.ask("canvas", f"""getContext('2d').getImageData(
            {x - area['x']}, {y - area['y'] + below}, 8, 1).data.join()""")
        return list(zip(*[map(int, data.split(","))] * 4))

    def hue(self, *position, **options):
        red, green, blue, _ = self.pixels(*position, **options)[0]
        return 360 * colorsys.rgb_to_hls(red, green, blue)[0]

    def is_striped(self, *position):
        return len(set(self.pixels(*position))) > 1

    def click_on(self, name):
        area = self.area(name)
        self.click(area["x"] + 5, area["y"] + 5)

    def labels(self, menu):
        return self.evaluate(f"[...document.getElementById('{menu}').options]"
                             ".map(option => option.text.trim())")

    def choose(self, menu, label):
        self.ask(menu, f"selectedIndex = {self.labels(menu).index(label)}")
        self.ask(menu, "dispatchEvent(new Event('change'))")

    def search(self, query):
        self.ask("graph", "focus()")
        self.press("/")
        self.type(query)
        return self.text("matched")


@pytest.fixture(scope="module")
def tab():
    with browser.start(Page) as started:
        yield started


@pytest.fixture
def page(tab):
    tab.problems.clear()
    tab.resize(1000, 600)
    yield tab
    assert tab.problems == []


def small():
    profile = MadeProfile("app --fast")
    profile.add("main;parse;copy", 20)
    profile.add("main;parse", 10)
    profile.add("main;write;copy", 50, tid=101)
    profile.add("lost;copy", 20, end=NO_UNWIND_INFO, pid=200, comm="tool")
    return profile


def test_boxes_have_their_width_and_figures(page):
    page.show(small())
    assert page.text("title") == "app --fast"
    assert page.text("facts").startswith("100 samples · 100 ms")
    assert page.tip(3, 0.29) == ["parse", "/opt/app", "total 30 ms (30.0%)",
                                 "self 10 ms (10.0%)", "samples 30"]
    assert [page.name(3, x) for x in (0.31, 0.79, 0.81)] == [
        "write", "write", "lost"]
    assert [page.name(4, x) for x in (0.19, 0.21)] == ["copy", None]


def test_zoom_and_reset(page):
    page.show(small())
    page.click(*page.position(3, 0.1))
    assert [page.name(4, x) for x in (0.65, 0.68)] == ["copy", None]
    assert page.name(2, 0.99) == "main"
    page.click_on("reset")
    assert page.name(3, 0.5) == "write"


def test_search_counts_each_stack_once(page):
    page.show(small())
    assert page.search("COPY") == "90.0% matched"
    assert 300 < page.hue(4, 0.1) < 325
    assert page.pixels(3, 0.1)[0][3] < 128
    assert page.search("/^(parse|main)$/") == "80.0% matched"
    assert page.search("[truncated") == "20.0% matched"
    assert "Invalid regular expression" in page.search("/(/")


def test_inverted_view_merges_leaves(page):
    page.show(small())
    page.click_on("invert")
    assert page.tip(1, 0.5)[:3] == ["copy", "/opt/app", "total 90 ms (90.0%)"]
    assert "in cut stacks 20 ms (22.2%)" in page.tip(1, 0.5)
    assert [page.name(2, x) for x in (0.1, 0.3, 0.5, 0.95)] == [
        "lost", "parse", "write", "main"]
    assert [page.name(row, 0.1) for row in (3, 4, 5)] == [CUT, "tool", None]


def test_choice_of_thread_keeps_the_zoom(page):
    page.show(small())
    assert page.labels("thread") == [
        "All threads", "app (pid 100) 80.0%", "app (tid 101) 50.0%",
        "app (tid 100) 30.0%", "tool (pid 200) 20.0%"]
    page.click(*page.position(2, 0.1))
    page.choose("thread", "app (tid 100) 30.0%")
    assert page.selected() == "main"
    assert page.name(3, 0.99) == "parse"
    assert page.text("facts").startswith("30 samples")


def test_cut_stacks_stand_out_with_reason_and_remedy(page):
    page.show(small())
    name, remedy, *_ = page.tip(2, 0.9)
    assert name == CUT and "install debug files" in remedy
    assert page.hue(2, 0.9) > 350
    assert page.text("cut") == "20.0% in cut stacks"
    page.click_on("cut")
    assert page.text("matched") == "20.0% matched"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_kinds_of_frame_have_their_colours(page, scheme):
    profile = MadeProfile()
    for name, flags in zip("abcde", (0, KERNEL, INLINED, JIT, GUESSED)):
        profile.add([Frame(name, flags)])
    page.show(profile, scheme=scheme)
    positions = [(2, x) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]
    assert [page.hue(*at) for at in positions] == pytest.approx(
        [32, 269, 171, 97, 32], abs=16)
    assert [page.is_striped(*at) for at in positions] == [0, 0, 0, 0, 1]
    assert page.tip(2, 0.9)[1] == "guessed · /opt/app"
    assert page.text("legend") == "userkernelinlinedJITguessedcut stack"

    def is_white():
        return page.evaluate("getComputedStyle(document.body).backgroundColor"
                             ) == "rgb(255, 255, 255)"

    assert is_white() == (scheme == "light")
    colour = page.pixels(2, 0.1)
    page.press("t")
    assert is_white() == (scheme == "dark") and page.pixels(2, 0.1) != colour


def test_off_cpu_time_and_choice_of_event(page):
    profile = MadeProfile()
    profile.add("main;compute", 25)
    profile.add("main;wait", weight=75 * MS, event=OFF_CPU)
    profile.add("main;other", weight=1234567, event=CYCLES)
    page.show(profile)
    assert page.labels("view") == ["wall time", "on-CPU", "off-CPU", "cycles"]
    assert page.hue(3, 0.1) < 50 and 195 < page.hue(3, 0.5) < 215
    assert "off-CPU 75 ms (75.0%)" in page.tip(2, 0.5)
    assert 195 < page.hue(2, 0.5) < 215
    bar, beside = (page.pixels(2, x, below=7)[0] for x in (0.73, 0.77))
    assert bar != beside == page.pixels(2, 0.5)[0]
    page.choose("view", "on-CPU")
    assert page.name(3, 0.9) == "compute"
    page.choose("view", "cycles")
    assert "total 1,234,567 cycles (100.0%)" in page.tip(3, 0.5)


def test_keyboard_alone(page):
    page.show(small())
    for key, name in [("ArrowUp", "app"), ("End", "copy"),
                      ("ArrowDown", "write"), ("ArrowLeft", "parse"),
                      ("Enter", "parse"), ("ArrowRight", "parse"),
                      ("Backspace", "main"), ("Escape", "all")]:
        page.press(key)
        assert page.selected() == name, key
    page.press("f", modifiers=browser.CONTROL)
    page.press("c", "o", "p", "Enter")
    assert "total 20 ms" in page.text("selected")
    page.press("n")
    assert "total 50 ms" in page.text("selected")
    page.press("i", "ArrowDown")
    assert "total 90 ms" in page.text("selected")


def test_resize(page):
    page.show(small())
    page.resize(360, 500)
    page.settle()
    assert page.name(3, 0.9) == "lost"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_hostile_names_stay_text(page):
    names = ["</script><script>alert(1)</script>", "<!--<script>", "@SCRIPT@",
             "<img src=x onerror=alert(1)>", "\"'`${alert(1)}\\", "__proto__",
             "a\nb\x1b[2J\u2028", "\udcff\udcfe", "x" * 5000]
    shown = names[:6] + ["a_b_[2J_", "\ufffd\ufffd", names[8]]
    profile = MadeProfile(names[0])
    profile.add([Frame(name, file=name) for name in names], comm=names[3],
                event=(names[1], 0))
    page.show(profile)
    assert page.evaluate("document.title") == names[0]
    assert page.labels("view") == [names[1]]
    assert page.labels("thread")[1].startswith(names[3])
    for row, name in enumerate(shown, 2):
        assert page.tip(row, 0.5)[:2] == [name, name]
    page.press("End")
    assert page.evaluate("document.querySelectorAll('script, img').length") == 2


def test_no_samples(page):
    page.show(MadeProfile())
    page.press("i", "End", "Enter", "ArrowLeft", "n")
    assert not page.ask("empty", "hidden")
    assert page.name(0, 0.5) is None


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
    assert page.text("facts").startswith("110,000 samples")
    page.evaluate("""{
        const pen = CanvasRenderingContext2D.prototype, fill = pen.fillRect;
        window.drawn = 0;
        pen.fillRect = function (...at) { drawn++; fill.apply(this, at); };
    }""")
    page.press("End")
    assert page.selected() == "leaf"
    assert page.name(page.area("canvas")["height"] // ROW - 1, 0.9) in (
        "leaf", "r2")
    page.press("i", "End")
    assert page.selected() == "app"
    assert page.search("leaf") == "64.5% matched"
    assert 0 < page.evaluate("drawn") < 20_000


def test_comparison_shows_what_grew_shrank_and_vanished(page):
    before, after = MadeProfile(), MadeProfile()
    for name, old, new in [("a_slower", 10, 20), ("b_faster", 20, 10),
                           ("c_gone", 20, 0), ("d_new", 0, 20),
                           ("e_same", 20, 20)]:
        before.add(["main", name], old)
        after.add(["main", name], 4 * new, weight=MS // 4)
    run(UREGSAMPLE, "diff", before.save("a.urs"), after.save("b.urs"),
        "-o", "diff.html")
    page.open("diff.html")
    assert page.text("title") == "a.urs → b.urs"
    positions = [(2, x) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]
    assert [page.tip(*position)[4] for position in positions] == [
        "change +10 ms (+100.0%)", "change -10 ms (-50.0%)",
        "change -20 ms (vanished)", "change +20 ms (new)", "change none"]
    assert [page.hue(*at) for at in positions[:4]] == pytest.approx(
        [4, 212, 212, 4], abs=3)
    assert [page.is_striped(*at) for at in positions] == [0, 0, 1, 0, 0]
    page.choose("view", "Width: after")
    assert page.name(2, 0.5) == "d_new"
    page.choose("view", "Width: before")
    assert page.name(2, 0.5) == "c_gone"
