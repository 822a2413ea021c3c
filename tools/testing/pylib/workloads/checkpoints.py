# SPDX-License-Identifier: GPL-2.0
"""Runs the cases that its arguments name.

At each checkpoint it prints its own stack as a line of JSON, and calls raise()
with a signal that does nothing. That is where a test takes its sample.
"""

import _signal
import _thread
import json
import os
import sys


def own_stack():
    frame, stack = sys._getframe(1), []
    while frame:
        code = frame.f_code
        stack.append([getattr(code, "co_qualname", code.co_name),
                      code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return json.dumps(stack[::-1]).encode() + b"\n"


def checkpoint(*_):
    return os.write(1, own_stack()), _signal.raise_signal(_signal.SIGURG)


class Outer:
    class Inner:
        def __init__(self):
            def nested():
                (lambda: checkpoint())()
            nested()


def names():
    Outer.Inner()
    for name in "größe", "関数", "\U00020000x":
        source = f"def {name}():\n    checkpoint()\n{name}()"
        exec(compile(source, f"/{name}/ü.py", "exec"), globals())


def lines():
    """Steps of every size and sign, in a table of some kilobytes."""
    source = ("def far():\n" + "    x = 1\n" * 400 + "\n" * 70000 +
              "    checkpoint(\n" + "\n" * 300 + "        checkpoint())\n"
              "    for _ in range(2):\n        checkpoint()\n")
    exec(source + "far()", globals())


def callbacks():
    sorted([1], key=lambda _: list(map(checkpoint, [1])))


def generators():
    def inner():
        try:
            yield checkpoint()
        except KeyError:
            yield checkpoint()

    def outer():
        yield from inner()

    generator = outer()
    next(generator)
    generator.throw(KeyError)


def coroutines():
    class Pause:
        def __await__(self):
            yield

    async def handler():
        await Pause()
        checkpoint()

    async def server():
        await handler()

    list(server().__await__())


def recursion():
    def down(depth):
        return down(depth - 1) if depth else odd(1000)

    def odd(depth):
        return even(depth - 1) if depth else checkpoint()

    def even(depth):
        return odd(depth - 1)

    sys.setrecursionlimit(10000)
    down(4000)


def reuse():
    """One thing differs at a time, while the freed objects are used again."""
    addresses = set()
    for i in range(30):
        name, file, gap = f"f{i // 3:02}", f"{(i + 1) // 3:02}", (i + 2) // 3
        source = (f"def {name}():\n    x = 1\n" + "\n" * gap +
                  "    checkpoint()")
        scope = {"checkpoint": checkpoint}
        exec(compile(source, f"<{file}>", "exec"), scope)
        addresses.add(id(scope[name].__code__))
        scope.pop(name)()
    # Without the GIL, code objects are freed only by the collector.
    assert len(addresses) < 30 or "t" in sys.abiflags


def threads():
    def work():
        for _ in range(3):
            checkpoint()
        done.release()

    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(work, ())
    done.acquire()


def fork():
    checkpoint()
    if not os.fork():
        checkpoint()
        os._exit(0)
    os.wait()


for case in sys.argv[1:]:
    globals()[case]()
