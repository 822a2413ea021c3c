# SPDX-License-Identifier: GPL-2.0
"""The exact stacks of programs/stacks, as record and report must give them.

A stack is written root first. "name?" is a guessed frame, "name^N" so many
frames, "*" one frame of the C library and "*+" at least one.
"""

import re
import shlex
from collections import Counter, defaultdict
from typing import NamedTuple

from urstest import ARM64, UREGSAMPLE, program, run


class Shape(NamedTuple):
    build: str
    arguments: str  # after the shape's name comes the time, and then these
    stack: str


MAIN = "_start * * main"
# Nothing proves a frame pointer, so all that rests on one is a guess.
GUESSED_MAIN = "_start? *? *? main?"
THREAD = "* * thread_main"
HANDLED = "raises *+ handler work spin"
DEEP = "deep recurse^10000 work spin"
# musl has no CFI, so the callers of its functions are guessed.
MUSL_MAIN = "_start? * main"
MUSL_THREAD = "*? * thread_main"
GOROUTINE = "runtime.goexit main.worker main.plain main.recurse^100 main.spin"

# What 64 KiB of stack without holes is enough for.
SMALL = {
    "plain": Shape("pie", "plain", f"{MAIN} outer inner work spin"),
    "static": Shape("static", "plain", f"{MAIN} outer inner work spin"),
    "segments": Shape("segments", "plain", f"{MAIN} outer inner work spin"),
    "split": Shape("pie", "split",
                   f"{MAIN} splits_mapping outer inner work spin"),
    "separate": Shape("separate", "realigned",
                      f"{MAIN} realigns takes_many work spin"),
    "noreturn": Shape("pie", "noreturn", f"{MAIN} jumps_back ends_in_call "
                      "never_returns work spin"),
    "callback": Shape("pie", "callback", f"{MAIN} sorts *+ compare work spin"),
    "signals": Shape("pie", "nested-signals", f"{MAIN} on_nested_signals "
                     f"raises *+ first_handler {HANDLED}"),
    "fault": Shape("pie", "first-instruction", f"{MAIN} on_first_instruction "
                   "fault_at_once * fault_handler work spin"),
    "no-cfi": Shape("pie", "no-cfi",
                    f"{MAIN} has_no_cfi allocates? without_cfi work spin"),
    "jit": Shape("pie", "jit-frame",
                 f"{GUESSED_MAIN} in_jit_with_frame? * work spin"),
    "coroutine": Shape("pie", "coroutine", "* coroutine_main work spin"),
    "own-coroutine": Shape("pie", "own-coroutine",
                           "starts_task task work spin"),
    "fiber": Shape("pie", "fiber", "starts_fiber task work spin"),
    "sframe": Shape("sframe", "plain", f"{MAIN} outer inner work spin"),
    "go": Shape("go/plain", "plain", GOROUTINE),
    "go-stripped": Shape("go/stripped", "plain", GOROUTINE),
}

# What only the module can copy.
LARGE = {
    "deep": Shape("pie", "deep 10000", f"{MAIN} {DEEP}"),
    "deep-thread": Shape("pie", "deep-thread 10000", f"{THREAD} {DEEP}"),
    "big-frame": Shape("pie", "big-frame", f"{MAIN} has_big_frame work spin"),
    "altstack": Shape("pie", "altstack",
                      f"{MAIN} on_altstack uses_altstack {HANDLED}"),
    "altstack-above": Shape("pie", "altstack-above",
                            f"{THREAD} uses_altstack {HANDLED}"),
    "altstack-below": Shape("pie", "altstack-below",
                            f"{THREAD} uses_altstack {HANDLED}"),
}

if ARM64:
    SMALL["signed"] = SMALL["signals"]._replace(build="signed")
else:
    SMALL |= {
        "null-fiber": Shape("pie", "null-fiber", "task work spin"),
        "saved-sp": Shape("pie", "saved-sp", f"{MAIN} calls_realigner? "
                          "keeps_sp_in_frame work spin"),
        "large-kernel": Shape("pie", "large-kernel", f"{MAIN} calls_kernel? "
                              "large_kernel work spin"),
        "code-address": Shape("pie", "code-address", f"{MAIN} calls_pusher? "
                              "pushes_code_address work spin"),
        "opaque": Shape("pie", "opaque", f"{GUESSED_MAIN} calls_opaque? "
                        "defeats_analysis work spin"),
        "interpreter": Shape("pie", "interpreter", f"{GUESSED_MAIN} "
                             "calls_interpreter? * work spin"),
        "jit-no-fp": Shape("pie", "jit-no-fp",
                           f"{GUESSED_MAIN} calls_jit? *? * work spin"),
        "lld": SMALL["callback"]._replace(build="lld"),
        "i386": SMALL["signals"]._replace(build="i386-dynamic"),
        "musl": Shape("musl", "plain", f"{MUSL_MAIN} outer inner work spin"),
    }
    LARGE |= {
        "red-zone": Shape("pie", "red-zone",
                          f"{MAIN} calls_cipher red_zone_spin"),
        "musl-deep": Shape("musl", "deep 10000", f"{MUSL_MAIN} {DEEP}"),
        "musl-thread": Shape("musl", "deep-thread 10000",
                             f"{MUSL_THREAD} {DEEP}"),
        "i386-deep": Shape("i386", "deep-thread 10000", f"{THREAD} {DEEP}"),
    }


def command_of(shape, name, folder, milliseconds):
    """Runs the shape under `name`, which becomes its comm."""
    link = folder / name
    link.symlink_to(program(f"stacks/{shape.build}"))
    words = shape.arguments.split()
    return [str(link), *words[:1], str(milliseconds), *words[1:]]


def record(shapes, folder, *options, milliseconds=150):
    """Runs the shapes in turn. Gives record's messages, and stacks by name."""
    script = " && ".join(
        shlex.join(command_of(shape, name, folder, milliseconds))
        for name, shape in shapes.items())
    output = folder / "stacks.folded"
    done = run(UREGSAMPLE, "record", "--user-only", "--no-inline", "-o", output,
               *options, "--", "sh", "-c", script)
    stacks = defaultdict(Counter)
    for line in output.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        comm, *frames = stack.split(";")
        stacks[comm][spell(frames)] += int(count)
    return done.stderr, stacks


def folded_stacks(text):
    """The counts of a folded report's stacks, whatever their command."""
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[spell(stack.split(";")[1:])] += int(count)
    return stacks


def busy_stacks(stacks):
    busy = [stack for stack in stacks if stack.endswith("spin")]
    assert busy, stacks
    return busy


def cut_reasons(stacks):
    """Why they are cut, with None for those that are whole."""
    cuts = (re.match(r"\[truncated:_(\S*)\]", stack) for stack in stacks)
    return {cut and cut[1].replace("_", " ") for cut in cuts}


def spell(frames):
    """Folded frames in the notation above."""
    runs = []
    for frame in frames:
        frame = re.sub(r"_\[g\](.*)", r"\1?", frame).replace(".abi0", "")
        if runs and runs[-1][0] == frame and "recurse" in frame:
            runs[-1][1] += 1
        else:
            runs.append([frame, 1])
    return " ".join(name.replace(" ", "_") + (f"^{count}" if count > 1 else "")
                    for name, count in runs)


def matches(expected, stack):
    ours = "|".join(re.escape(name.rstrip("?"))
                    for name in expected.split() if name[0] != "*")
    other = rf"(?!(?:{ours})\??(?: |$)|\[truncated)\S*[^?\s]"
    wildcards = {"*": other, "*?": other + r"\?",
                 "*+": rf"{other}(?: {other})*"}
    return re.fullmatch(" ".join(wildcards.get(word, re.escape(word))
                                 for word in expected.split()), stack)


def assert_exact(expected, stacks):
    """Every sample in the busy loop has that stack."""
    busy = busy_stacks(stacks)
    assert all(matches(expected, stack) for stack in busy), busy


def assert_engines_agree(messages):
    found = re.search(r"root in (\d+) stacks, and (\d+) of them", messages)
    assert found, messages
    assert int(found[1]) >= 20 and int(found[2]) == 0, messages
