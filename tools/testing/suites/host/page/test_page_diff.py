# SPDX-License-Identifier: GPL-2.0
"""The page that uregsample diff writes."""

import pytest

from made_profile import MS, MadeProfile
from profile_page import strength_of
from urstest import UREGSAMPLE, run

TABLE = "#function-table"


def compare(page, stacks, fragment=""):
    """Each stack has its ms before and after. The two differ in their rate."""
    before, after = MadeProfile(), MadeProfile()
    for stack, (old, new) in stacks.items():
        before.add(stack, old)
        after.add(stack, 4 * new, weight=MS // 4)
    run(UREGSAMPLE, "diff", before.save("a.urs"), after.save("b.urs"),
        "-o", "diff.html")
    page.open("diff.html", fragment)


def test_comparison_shows_what_grew_shrank_and_vanished(page):
    compare(page, {"main;a_slower": (10, 20), "main;b_faster": (20, 10),
                   "main;c_gone": (20, 0), "main;d_new": (0, 20),
                   "main;e_same": (20, 20)})
    assert page.text("#title") == "a.urs → b.urs"
    positions = [(2, x) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]
    assert [page.tip(*at)[4] for at in positions] == [
        "change +10 ms (+100.0%)", "change -10 ms (-50.0%)",
        "change -20 ms (vanished)", "change +20 ms (new)", "change none"]
    assert [page.hue(*at) for at in positions[:4]] == pytest.approx(
        [4, 212, 212, 4], abs=3)
    assert [page.is_striped(*at) for at in positions] == [0, 0, 1, 0, 0]
    page.choose("#measure", "Width: after")
    assert page.name(2, 0.5) == "d_new"
    page.choose("#measure", "Width: before")
    assert page.name(2, 0.5) == "c_gone"


def test_colour_goes_by_the_size_of_a_change_and_not_its_ratio(page):
    compare(page, {"a_tripled": (20, 60), "b_half_more": (600, 900)})
    small, large = (strength_of(page.pixels(1, x)[0]) for x in (0.02, 0.5))
    assert large > 2 * small > 0


def test_table_ranks_by_the_size_of_a_change_and_marks_chance(page):
    compare(page, {"main;slower": (1000, 1600), "main;faster": (2000, 1100),
                   "main;noisy": (5000, 5040), "main;doubled": (1, 2)},
            "tab=functions")
    assert [(row[0], row[4]) for row in page.rows(TABLE)] == [
        ("-900 ms", "faster"), ("+600 ms", "slower"), ("~ +40 ms", "noisy"),
        ("~ +1 ms", "doubled"), ("0", "main")]
    assert page.listed("Largest changes, by self")[1:3] == [
        "+600 ms slower", "~ +40 ms noisy"]
    page.click_on(f"{TABLE} .body .name", "noisy")
    assert page.listed("All its calls")[2] == (
        "change +40 ms (+0.8%), could be chance")
    page.press("f")
    assert page.rows(TABLE)[0][:3] == ["~ +40 ms", "5 s", "5.04 s"]
    assert page.each("#timeline, #tab-source, #time") == []


@pytest.mark.parametrize("keys, at", [("", [(3, 0.2), (3, 0.6), (3, 0.9)]),
                                      ("i", [(2, 0.2), (2, 0.6), (1, 0.9)])])
def test_a_function_that_moved_is_not_new(page, keys, at):
    compare(page, {"main;a;copy": (400, 0), "main;b;copy": (0, 400),
                   "main;c;fresh": (0, 200)})
    page.press(*keys)
    assert [page.tip(*each)[4] for each in at] == [
        "change -400 ms (moved away)", "change +400 ms (moved here)",
        "change +200 ms (new)"]
    assert [strength_of(page.pixels(*each)[0]) > 0 for each in at] == [0, 0, 1]
    page.press("2")
    assert [row[0] for row in page.rows(TABLE) if row[4] == "copy"] == ["0"]
