# SPDX-License-Identifier: GPL-2.0
"""One thread sleeps for ever, and one compresses. Neither holds the GIL."""

import _thread
import os
import time
import zlib


def rest():
    time.sleep(10**6)


def compress():
    zlib.compress(DATA)


def work():
    while True:
        compress()


DATA = os.urandom(1 << 20)
_thread.start_new_thread(work, ())
print("started", flush=True)
rest()
