# SPDX-License-Identifier: GPL-2.0
"""The page's table of functions, callers and callees, and stack filters."""

import random
from collections import Counter

import pytest

from made_profile import GUESSED, INLINED, Frame, MadeProfile
from profile_page import CUT, small

TABLE = "#function-table"


def figures(page):
    """Self and total in ms, by function."""
    return {name: tuple(int(cell.split()[0]) if cell else 0
                        for cell in (own, total))
            for own, total, name, _ in page.rows(TABLE)}


def use(page, action, function):
    page.click_on(f"{TABLE} .body .name", function)
    page.click_on(".actions button", action)


def test_table_sorts_by_each_column(page):
    page.show(small())
    page.click_on("#tab-functions")
    assert page.rows(TABLE)[:3] == [
        ["90 ms 90.0%", "90 ms 90.0%", "copy", "app"],
        ["10 ms 10.0%", "30 ms 30.0%", "parse", "app"],
        ["", "80 ms 80.0%", "main", "app"]]
    for column, order, names in [
            ("Total", "descending", "copy main write parse lost"),
            ("Total", "ascending", "lost parse write main copy"),
            ("Function", "ascending", "copy lost main parse write")]:
        page.click_on(f"{TABLE} .head button", column)
        assert list(figures(page)) == names.split()
        assert page.each(f"{TABLE} [aria-sort={order}]") == [column]


def test_search_filters_the_table(page):
    page.show(small(), fragment="tab=functions")
    assert page.search("/^(parse|write)/") == "2 matches · 80.0%"
    page.press("Enter", "n")
    assert (list(figures(page)), page.selected()) == (["parse", "write"],
                                                      "write")


def test_views_share_the_selection(page):
    page.show(small())
    assert page.listed("Hottest functions, by self") == ["90.0% copy",
                                                         "10.0% parse"]
    page.click(*page.position(3, 0.1))
    page.press("2")
    assert page.each(f"{TABLE} [aria-selected=true] .name") == ["parse"]
    page.press("ArrowUp", "Enter")
    assert page.name(0, 0.5, "#caller-graph") == page.selected() == "copy"


def test_callers_and_callees(page):
    page.show(small(), fragment="tab=callers")
    assert page.listed("Callers") == ["55.6% write", "22.2% parse",
                                      "22.2% lost"]
    assert [page.name(*at, "#caller-graph") for at in [
        (1, 0.1), (2, 0.1), (1, 0.9), (2, 0.9)]] == ["lost", CUT, "write",
                                                     "main"]
    page.click(*page.position(2, 0.9, "#caller-graph"))
    assert page.listed("Callees") == ["62.5% write", "37.5% parse"]
    assert [page.name(2, x, "#callee-graph") for x in (0.1, 0.3)] == ["copy",
                                                                      None]
    page.click_on("#details li button", "parse")
    assert page.listed("All its calls")[:2] == ["total 30 ms (30.0%)",
                                                "self 10 ms (10.0%)"]
    page.press("ArrowDown", "Enter")
    assert page.selected() == "main"


def test_a_function_is_one_however_it_was_called(page):
    profile = MadeProfile()
    for caller, flags in zip("abc", (0, INLINED, GUESSED)):
        profile.add([caller, Frame("f", flags), Frame("f", flags)], 10)
    page.show(profile, fragment="tab=functions")
    assert figures(page)["f"] == (30, 30)
    page.press("3")
    assert page.listed("Callers")[0] == "100.0% f"


def test_every_caller_can_be_listed(page):
    profile = MadeProfile()
    for number in range(1, 21):
        profile.add(f"caller{number};f", number)
    page.show(profile, fragment="tab=callers")
    page.click_on("#details button", "14 more")
    assert page.listed("Callers")[-1] == "0.5% caller1"


def test_filters_show_in_the_graph_and_can_be_removed(page):
    page.show(small())
    page.click(*page.position(3, 0.1))
    page.press("f")
    assert [page.name(row, 0.5) for row in (1, 2)] == ["parse", "copy"]
    assert page.text("#facts").startswith("30 samples · 30 ms (30.0% of all)")
    assert [row[2] for row in page.rows("#timeline")] == ["", "30 ms", ""]
    page.click(*page.position(2, 0.5))
    page.press("h")
    assert page.each("#chips li") == ["Focus parse×", "Hide copy×"]
    assert page.tip(1, 0.5)[3] == "self 30 ms (100.0%)"
    page.click_on("#chips button")
    assert page.tip(3, 0.5)[::3] == ["write", "self 50 ms (50.0%)"]


def test_the_button_under_an_empty_view_brings_samples_back(page):
    page.show(small(), fragment="tab=functions&threads=p200")
    use(page, "Drop", "copy")
    assert page.text("#empty").startswith("No samples pass these filters")
    page.click_on("#empty button")
    assert figures(page)["copy"] == (90, 90)


def library_of(name):
    return "/lib/libc.so" if name in "xyz" else "/opt/app"


def focus(stack, name):
    return stack[stack.index(name):] if name in stack else None


def fold_recursion(stack, name):
    if name not in stack:
        return stack
    return stack[:stack.index(name)] + stack[stack.rindex(name):]


def fold_library(stack, name):
    return "".join(frame for caller, frame in zip("?" + stack, stack)
                   if caller == "?" or {library_of(caller), library_of(frame)}
                   != {library_of(name)})


FILTERS = {
    "Focus": focus,
    "Hide": lambda stack, name: stack.replace(name, ""),
    "Drop": lambda stack, name: None if name in stack else stack,
    "Fold recursion": fold_recursion,
    "Fold library": fold_library,
}


@pytest.mark.parametrize("steps", [
    [("Fold recursion", "a"), ("Fold library", "x"), ("Focus", "b")],
    [("Hide", "c"), ("Drop", "z"), ("Focus", "a"), ("Fold recursion", "b")],
], ids=["folds", "hide-and-drop"])
def test_filters_agree_with_a_plain_model(page, steps):
    """A stack is a string here, with a letter for each frame."""
    chance, profile, stacks = random.Random(2), MadeProfile(), []
    for _ in range(300):
        stacks.append("m" + "".join(chance.choices("abcxyz",
                                                   k=chance.randint(0, 9))))
        profile.add([Frame(name, file=library_of(name), source="s.c",
                           line=chance.randint(1, 2)) for name in stacks[-1]])
    page.show(profile, fragment="tab=functions")
    for action, name in steps:
        use(page, action, name)
        stacks = [FILTERS[action](stack, name) for stack in stacks]
        stacks = [stack for stack in stacks if stack]
        own = Counter(stack[-1] for stack in stacks)
        total = Counter(frame for stack in stacks for frame in set(stack))
        assert figures(page) == {frame: (own[frame], total[frame])
                                 for frame in total}, action
    page.click_on(f"{TABLE} .body .name", "y")
    calls = Counter(caller for stack in stacks for caller in {
        pair[0] for pair in zip(stack, stack[1:]) if pair[1] == "y"})
    assert set(page.listed("Callers")) == {
        f"{100 * count / total['y'] + 1e-9:.1f}% {caller}"
        for caller, count in calls.items()}
