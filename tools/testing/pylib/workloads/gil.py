# SPDX-License-Identifier: GPL-2.0
"""Two threads hold the GIL in turn, and each keeps another thread waiting.

Each waiting thread prints its name, and the least and most microseconds that
it can have been off the CPU.
"""

import threading
import time
from collections.abc import Callable

SECONDS = 0.8


def name_thread(name: str) -> None:
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(name)


def in_bytecode() -> None:
    for _ in range(10_000):
        pass


def in_one_call() -> None:
    sum(range(300_000))


def contend(hold: Callable[[], None], name: str) -> None:
    bounds: list[float] = []

    def want() -> None:
        name_thread(name)
        start, ran = time.monotonic(), time.thread_time()
        while time.monotonic() < start + SECONDS:
            pass
        wall = time.monotonic() - start
        bounds.extend([wall - (time.thread_time() - ran), wall])
        name_thread("done")

    def keep() -> None:
        name_thread(hold.__name__)
        while not bounds:
            hold()

    threads = [threading.Thread(target=target) for target in (keep, want)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(name, *(round(seconds * 1e6) for seconds in bounds))


if __name__ == "__main__":
    contend(in_bytecode, "first")
    contend(in_one_call, "second")
