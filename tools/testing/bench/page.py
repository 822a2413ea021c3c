# SPDX-License-Identifier: GPL-2.0
"""How fast the HTML page opens a large profile, and answers the user."""

import functools
import importlib
import itertools
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from .figure import Figure
from .measure import best

SAMPLES = 1_000_000
STACKS = 100_000
FUNCTIONS = 20_000
THREADS = 32
SECOND = 10**9
DURATION = 600 * SECOND
RUNS = 3


def helper(name: str) -> Any:
    """A module of the tests, which have no type annotations."""
    return importlib.import_module(name)


def make_profile(path: Path) -> None:
    """Each stack branches off another: 500,000 nodes, about 35 frames deep."""
    made = helper("made_profile")
    chance = random.Random(1)
    profile, nodes = made.MadeProfile(start=SECOND), [0]
    sites = [made.Frame(f"part{number % 97}::function{number}",
                        file=f"/lib/lib{number % 12}.so",
                        source=f"/src/file{number % 900}.c", line=line)
             for number in range(FUNCTIONS)
             for line in range(number, number + 4)]
    # Some functions are called from everywhere, as malloc() is.
    popularity = list(itertools.accumulate(
        1 / (20 + rank) for rank in range(len(sites))))
    for number in range(STACKS):
        node = chance.choice(nodes)
        for site in chance.choices(sites, cum_weights=popularity,
                                   k=chance.randint(1, 9)):
            nodes.append(node := profile.stack([site], node))
        # One stack in a thousand is hot; together those have half the samples.
        count = SAMPLES // STACKS // 2 * (1 if number % 1000 else 1001)
        step = chance.randrange(DURATION // count // 2, DURATION // count)
        profile.add([], count, under=node, step=step,
                    time=SECOND + chance.randrange(DURATION - count * step + 1),
                    tid=100 + number % THREADS)
    profile.save(path)


def actions(page: Any) -> dict[str, Callable[[], None]]:
    """In this order, each starts from what the one before has left."""
    def press(key: str) -> Callable[[], None]:
        return functools.partial(page.press, key)

    def click(selector: str) -> Callable[[], Any]:
        return lambda: page.click(*page.at(selector))

    def drag() -> None:
        page.drag(page.at(".overview", 0.05), page.at(".overview", 0.95))

    def search() -> None:
        page.press("/")
        page.type("7")

    return {
        "select a box": press("ArrowUp"),
        "select its callee": press("ArrowUp"),
        "zoom": press("Enter"),
        "reset the zoom": press("Escape"),
        "drag a range": drag,
        "search": search,
        "next match": press("Enter"),
        "invert, with the search": press("i"),
        "end the search": press("Escape"),
        "table of functions": press("2"),
        "sort it": click("#function-table [data-key=total]"),
        "select a row": press("Home"),
        "callers and callees": press("3"),
        "source lines": press("4"),
        "inverted graph": press("1"),
        "plain graph": press("i"),
        "fold recursion": press("r"),
        "fold a library": press("l"),
        "focus": press("f"),
        "go back": page.back,
        "hide": press("h"),
        "choose a thread": click("#timeline-1 .thread"),
    }


# From the last input to the end of the frame that shows the main view, and to
# the end of a frame that shows the timeline and the details too.
STOPWATCH = """["keydown", "input", "pointerup", "popstate"].forEach(type =>
    addEventListener(type, ({timeStamp}) => {
        const frame = () => new Promise(done => requestAnimationFrame(
            () => setTimeout(() => done(performance.now() - timeStamp))));

        window.answer = frame().then(async first => {
            while (document.querySelector("[aria-busy]"))
                await new Promise(done => setTimeout(done));
            return [first, await frame()];
        });
    }, {capture: true}))"""


def main_thread_ms(page: Any) -> float:
    """CPU time. Other load changes it too, but less than elapsed time."""
    return 1000 * float(next(
        metric["value"] for metric in page.call(
            "Performance.getMetrics")["metrics"]
        if metric["name"] == "ThreadTime"))


def one_run(page: Any, path: Path,
            cpu: Callable[[], float]) -> Iterator[tuple[str, list[float]]]:
    """For each step, the two times of STOPWATCH and the CPU time, in ms."""
    start, before = time.perf_counter(), cpu()
    page.open(path)
    page.settle()
    elapsed, after = 1000 * (time.perf_counter() - start), cpu()
    # Chromium may have started another process for the page.
    yield "open", [elapsed, elapsed, after - before * (after > before)]
    page.evaluate(STOPWATCH)
    for name, action in actions(page).items():
        before = cpu()
        action()
        yield name, [*page.evaluate("window.answer"), cpu() - before]


def in_browser(name: str, path: Path) -> Iterator[Figure]:
    times: dict[str, list[list[float]]] = {}
    for _ in range(RUNS):
        with helper("browser").start(name) as started:
            page = helper("profile_page").ProfilePage(started)
            page.resize(1400, 900)
            cpu: Callable[[], float] = float
            if name == "chromium":
                page.call("Performance.enable")
                cpu = functools.partial(main_thread_ms, page)
            for step, taken in one_run(page, path, cpu):
                times.setdefault(step, []).append(taken)
            if problems := page.take_problems():
                raise SystemExit(f"bench: the page failed: {problems}")
    for step, runs in times.items():
        first, whole, used = (median(each) for each in zip(*runs))
        yield Figure(f"{name}: open" if step == "open" else f"  {step}", first,
                     "ms", at_most=2000 if step == "open" else 100,
                     beside=f"all panes {whole:.0f} ms"
                     + f", {used:.0f} ms of CPU time" * bool(used))


def figures(build: Path) -> Iterator[Figure]:
    os.environ["URS_BUILD"] = str(build)
    with tempfile.TemporaryDirectory() as folder:
        profile, page = Path(folder, "big.urs"), Path(folder, "big.html")
        make_profile(profile)
        cost = best([build / "uregsample", "report", "-i", profile,
                     "-o", page], RUNS)
        yield Figure(f"writing a page, {SAMPLES:,} samples, {STACKS:,} stacks",
                     cost.wall, "s", beside=f"{cost.cpu:.2f} s of CPU time")
        yield Figure("  its size", page.stat().st_size / 1e6, "MB")
        for name in "chromium", "firefox":
            yield from in_browser(name, page)
