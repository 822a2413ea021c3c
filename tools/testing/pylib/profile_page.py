# SPDX-License-Identifier: GPL-2.0
"""The HTML page as a user meets it: by its text, pixels, mouse and keys."""

import colorsys
import json

from made_profile import NO_UNWIND_INFO, MadeProfile
from urstest import UREGSAMPLE, run, wait_for

ROW = 19
CUT = "[truncated: no unwind info]"


def small():
    profile = MadeProfile("app --fast")
    profile.add("main;parse;copy", 20)
    profile.add("main;parse", 10)
    profile.add("main;write;copy", 50, tid=101)
    profile.add("lost;copy", 20, end=NO_UNWIND_INFO, pid=200, comm="tool")
    return profile


class ProfilePage:
    """Elements are named by CSS selectors. A position in a graph is a row from
    the root, and a share of the width. The browser's methods work here too."""

    def __init__(self, browser):
        self.browser = browser

    def __getattr__(self, name):
        return getattr(self.browser, name)

    def show(self, profile, *options, fragment=""):
        result = run(UREGSAMPLE, "report", "-i", profile.save("p.urs"),
                     "-o", "p.html", *options)
        self.open("p.html", fragment)
        return result

    def ask(self, selector, expression):
        return self.evaluate(
            f"document.querySelector({json.dumps(selector)}).{expression}")

    def each(self, selector, expression="node.textContent"):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter(node => node.checkVisibility())"
            f".map(node => {expression})")

    def text(self, selector):
        return self.ask(selector, "textContent")

    def area(self, selector):
        return self.ask(selector, "getBoundingClientRect().toJSON()")

    def at(self, selector, share=0.5):
        area = self.area(selector)
        return area["x"] + share * area["width"], area["y"] + area["height"] / 2

    def click_on(self, selector, text="", **how):
        """Clicks the first such element that is shown and holds `text`."""
        area = self.evaluate(f"""(node => node && (
            node.scrollIntoView({{block: "nearest"}}),
            node.getBoundingClientRect().toJSON()))(
            [...document.querySelectorAll({json.dumps(selector)})].find(node =>
                node.checkVisibility() &&
                node.textContent.includes({json.dumps(text)})))""")
        assert area, f"no {selector} with {text!r}"
        self.click(area["x"] + min(area["width"] / 2, 20),
                   area["y"] + area["height"] / 2, **how)

    def labels(self, menu):
        return self.evaluate(f"[...document.querySelector('{menu}').options]"
                             ".map(option => option.text.trim())")

    def chosen(self, menu):
        return self.ask(menu, "selectedOptions[0].text.trim()")

    def choose(self, menu, label):
        self.ask(menu, f"selectedIndex = {self.labels(menu).index(label)}")
        self.ask(menu, "dispatchEvent(new Event('change'))")

    def rows(self, table):
        """The text of the cells in view. A chart has none."""
        return self.each(f"{table} .body .row",
                         "[...node.children].map(cell => cell.textContent)")

    def listed(self, title):
        """The lines of that section of the details."""
        return self.evaluate(f"""[...document.querySelectorAll(
            "#details section")].filter(section =>
                section.firstChild.firstChild.data === {json.dumps(title)})
            .flatMap(section => [...section.querySelectorAll("li, dt")])
            .map(node => node.textContent +
                (node.matches("dt") ? " " + node.nextSibling.textContent : ""))
            """)

    def selected(self):
        return next(iter(self.each("#details h2")), None)

    def fragment(self, holding):
        """The URL follows small changes after a moment."""
        return wait_for(lambda: holding in (
            found := self.evaluate("location.hash.slice(1)")) and found, 20)

    def search(self, query):
        self.press("f", holding="Control")
        self.type(query)
        return self.text("#matched")

    def paste(self):
        self.press("f", holding="Control")
        self.press("v", holding="Control")
        text = self.ask("#search", "value")
        self.press("Escape")
        return text

    def position(self, row, share, graph="#graph"):
        area, inverted = self.evaluate(f"""[document.querySelector(
            "{graph} canvas").getBoundingClientRect().toJSON(),
            document.getElementById("invert").getAttribute("aria-pressed")]""")
        hangs = (inverted == "true" if graph == "#graph"
                 else graph == "#caller-graph")
        return (area["x"] + share * area["width"],
                area["top"] + (row + 0.5) * ROW if hangs
                else area["bottom"] - (row + 0.5) * ROW)

    def tooltip(self, x, y):
        self.point(x, y)
        return self.evaluate("""[...document.querySelectorAll(
            '#tooltip:not([hidden]) :is(div, dt)')].map(node =>
                node.matches('dt') ? node.textContent + ' ' +
                    node.nextSibling.textContent : node.textContent)""")

    def tip(self, *position):
        """The lines of the tooltip there; none if there is no box."""
        return self.tooltip(*self.position(*position))

    def name(self, *position):
        return next(iter(self.tip(*position)), None)

    def canvas_pixels(self, canvas, x, y, count):
        data = self.ask(canvas, f"getContext('2d').getImageData("
                        f"{x}, {y}, {count}, 1).data.join()")
        return list(zip(*[map(int, data.split(","))] * 4))

    def pixels(self, row, share, below=-7, count=8):
        """A few from left to right, above the label."""
        (x, y), area = self.position(row, share), self.area("#graph canvas")
        return self.canvas_pixels("#graph canvas", x - area["x"],
                                  y - area["y"] + below, count)

    def hue(self, *position, **options):
        return hue_of(self.pixels(*position, **options)[0])

    def is_striped(self, *position):
        return len(set(self.pixels(*position))) > 1


def hue_of(pixel):
    return 360 * colorsys.rgb_to_hls(*pixel[:3])[0]


def strength_of(pixel):
    """0 for grey."""
    return max(pixel[:3]) - min(pixel[:3])


def is_match_colour(pixel):
    return 300 < hue_of(pixel) < 325 and pixel[3] > 128
