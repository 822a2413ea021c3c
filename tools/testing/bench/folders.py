# SPDX-License-Identifier: GPL-2.0
"""Reports on a daemon's folder, with made-up profiles of a minute each."""

import os
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from made_profile import Frame, MadeProfile, Task

from .figure import Figure
from .measure import best, cost

SECOND = 10**9
START = 1_700_000_000
HOUR, WEEK = 60, 7 * 24 * 60
STACKS, STACKS_A_MINUTE, SAMPLES_A_STACK = 20_000, 2000, 5


def random_stacks(chance: random.Random) -> list[list[Frame]]:
    """Each stack branches off an earlier one, as those of a program do."""
    stacks = [[Frame("main")]]
    while len(stacks) < STACKS:
        stack = chance.choice(stacks)[:30]
        for number in chance.choices(range(3000), k=2):
            stack = [*stack, Frame(f"function_{number}", start=number << 8,
                                   source="app.c", line=chance.randrange(8),
                                   offset=chance.randrange(8))]
        stacks.append(stack)
    return stacks


def path_of(folder: Path, minute: int) -> Path:
    return folder / time.strftime("%Y%m%dT%H%M%S.000Z.urs",
                                  time.gmtime(START + 60 * minute))


def make_minute(path: Path, minute: int, stacks: list[list[Frame]]) -> None:
    chance = random.Random(minute)
    made = MadeProfile(start=SECOND,
                       wall_offset=(START + 60 * minute - 1) * SECOND)
    for index in chance.sample(range(STACKS), STACKS_A_MINUTE):
        unit = f"unit{index % 10}.service"
        made.add(stacks[index], SAMPLES_A_STACK, time=SECOND, step=11 * SECOND,
                 pid=100 * minute + index % 10 + 1, cpu=chance.randrange(8),
                 task=Task("/opt/app", f"/system.slice/{unit}", unit))
    made.save(path)


def make_folders(hour: Path, week: Path) -> None:
    """The week ends in the hour. Its other files are links to an older hour."""
    stacks = random_stacks(random.Random(1))
    for folder in hour, week:
        folder.mkdir()
    for minute in range(WEEK):
        path = path_of(week, minute)
        if HOUR <= minute < WEEK - HOUR:
            os.link(path_of(week, minute % HOUR), path)
        else:
            make_minute(path, minute, stacks)
        if minute >= WEEK - HOUR:
            os.link(path, path_of(hour, minute))


def figures(build: Path) -> Iterator[Figure]:
    report = [str(build / "uregsample"), "report", "-i"]
    last_hour = ["--since", f"@{START + 60 * (WEEK - HOUR)}"]
    with tempfile.TemporaryDirectory() as scratch:
        hour, week = Path(scratch, "hour"), Path(scratch, "week")
        make_folders(hour, week)
        alone, within = (best([*report, folder, *last_hour], 5)
                         for folder in (hour, week))
        yield Figure("an hour of a week's folder, against that hour alone",
                     within.cpu / alone.cpu, "times", at_most=2,
                     beside=f"{within.cpu:.3f} s, {alone.cpu:.3f} s of CPU")
        whole = cost([*report, week])
        samples = WEEK * STACKS_A_MINUTE * SAMPLES_A_STACK
        yield Figure(f"a table of {WEEK:,} profiles", whole.cpu, "s",
                     beside=f"of CPU; {samples:,} samples")
        yield Figure("  peak memory", whole.megabytes, "MB")
