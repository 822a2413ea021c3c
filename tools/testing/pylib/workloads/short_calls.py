# SPDX-License-Identifier: GPL-2.0
"""Short calls, generators and callbacks, whose every stack is known.

  truth      prints as JSON each stack that the interpreter's tracing sees
  step       runs one round between two SIGWINCHes
  SECONDS    runs for so much CPU time

A name stands for one function, and each function has its own callers, so a
stack that is pieced together from two moments is unlikely to be a true one.
"""

import json
import signal
import sys
import time


def add_leaf(n):
    return n + 1


def add(n):
    return add_leaf(n)


def negate_leaf(n):
    return -n


def negate(n):
    return negate_leaf(n)


def produce_leaf(n):
    return n


def produce():
    yield produce_leaf(1)
    yield 2


def relay():
    yield from produce()


def catch():
    try:
        yield
    except KeyError:
        yield


def pass_on():
    yield from catch()


def throw():
    generator = pass_on()
    next(generator)
    generator.throw(KeyError)
    next(generator, None)


class Ready:
    def __await__(self):
        yield


async def inner_task():
    await Ready()


async def outer_task():
    await inner_task()


def drive():
    task = outer_task()
    task.send(None)
    try:
        task.send(None)
    except StopIteration:
        pass


class Point:
    def __init__(self, x):
        self.x = x

    def __del__(self):
        self.x = None

    @property
    def doubled(self):
        return 2 * self.x


def enclose(n):
    def closure():
        return n
    return closure()


def one_round():
    add(1)
    sorted((1, 2), key=negate)
    sum(relay())
    max(map(add_leaf, (1, 2)))
    for _ in produce():
        enclose(1)
    throw()
    drive()
    return Point(1).doubled


def trace_rounds():
    """Each stack from one_round on, as [function, line], outermost first."""
    stacks = set()

    def trace(frame, event, argument):
        frame.f_trace_opcodes = True
        stack = ()
        while frame and frame.f_code.co_name != "trace_rounds":
            stack = ((frame.f_code.co_name, frame.f_lineno or 0), *stack)
            frame = frame.f_back
        # In 3.9, a frame that is thrown into may have no link to its callers.
        if frame:
            stacks.update(stack[:depth + 1] for depth in range(len(stack)))
        return trace

    # 3.12 reports single instructions only if a frame has asked beforehand.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(trace)
    one_round()
    one_round()
    sys.settrace(None)
    return sorted(stacks)


def main(mode):
    if mode == "truth":
        print(json.dumps(trace_rounds()))
    elif mode == "step":
        # The interpreter specialises the code that has run often.
        for _ in range(int(sys.argv[2])):
            one_round()
        signal.raise_signal(signal.SIGWINCH)
        one_round()
        signal.raise_signal(signal.SIGWINCH)
    else:
        end = time.process_time() + float(mode)
        while time.process_time() < end:
            for _ in range(300):
                one_round()


if __name__ == "__main__":
    main(sys.argv[1])
