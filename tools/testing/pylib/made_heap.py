# SPDX-License-Identifier: GPL-2.0
"""A made-up profile as record --heap would write it."""

from made_profile import MS, MadeProfile

BYTES, OBJECTS = 4, 5
CERTAIN = 32
MIB = 1 << 20
SECOND = 1000 * MS


def heap_profile(leaks: int = 3) -> MadeProfile:
    """5 MiB of small blocks that are freed, and a leak of 10 MiB a second."""
    made = MadeProfile(start=SECOND)
    for event, weight in (("alloc-bytes", BYTES), MIB // 2), (
            ("alloc-objects", OBJECTS), 1024):
        made.add("main;parse", 10, weight, event=event, time=SECOND)
    for event in [("alloc-bytes", BYTES), ("alloc-objects", OBJECTS),
                  ("live-bytes", BYTES), ("live-objects", OBJECTS),
                  ("peak-bytes", BYTES)]:
        made.add("main;remember", leaks,
                 10 * MIB if event[1] == BYTES else 1, event=event,
                 time=2 * SECOND, step=SECOND, flags=CERTAIN)
    return made
