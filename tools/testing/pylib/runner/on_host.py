# SPDX-License-Identifier: GPL-2.0
"""The suites that run on this machine."""

import dataclasses
import re
from pathlib import Path

from ursvm import host

from . import execute, sanitizer
from .tally import Tally
from .tree import TESTING, Tree

ASAN = "-fsanitize=address,undefined -fno-sanitize-recover=all"
SANITIZERS = {
    "asan": ASAN,
    "tsan": "-fsanitize=thread",
    "libfuzzer": f"{ASAN} -fsanitize=fuzzer-no-link",
}
BRIEF_FUZZ_SECONDS = 10


def unit(tree: Tree, environment: execute.Environment = {}) -> Tally:
    tally = Tally()
    for program in tree.programs("UNIT_TESTS"):
        tally.add(execute.harness(program,
                                  {**tree.environment, **environment}))
    return tally


def scripts(tree: Tree, suite: str, *options: str,
            environment: execute.Environment = {}) -> Tally:
    files = tree.scripts(suite)
    if not files:
        return Tally()
    tree.make("programs", "test-tools" if tree.variables else "test-programs")
    return execute.pytest([*options, *map(str, files)],
                          {**tree.environment, **environment})


def instrumented(tree: Tree, name: str) -> Tree:
    """A build with a sanitizer. The programs to profile stay as they are."""
    host.install("sanitize")
    folder = tree.base / name
    for made in folder, tree.base / "programs":
        made.mkdir(parents=True, exist_ok=True)
    if not (folder / "programs").exists():
        (folder / "programs").symlink_to("../programs")
    return dataclasses.replace(tree, base=folder, variables=(
        "CC=clang", f"SANITIZER={name}",
        f"EXTRA_CFLAGS=-O1 -fno-omit-frame-pointer {SANITIZERS[name]}"))


def sanitized(plain: Tree, name: str) -> Tally:
    plain.make("test-programs")
    tree = instrumented(plain, name)
    tally = Tally()
    with sanitizer.reports(tally) as options:
        environment = {"URS_SANITIZER": name, **options}
        tally.add(unit(tree, environment))
        tally.add(scripts(tree, "native",
                          *(["-m", "threads"] if name == "tsan" else []),
                          environment=environment))
    return tally


def fuzz_one(tree: Tree, fuzzer: Path, seconds: int | None) -> Tally:
    """A brief run is seeded and starts afresh; a long one keeps its corpus."""
    seeds = [TESTING / "fuzz/corpus" / fuzzer.name.removesuffix("_fuzz"),
             fuzzer.with_suffix(".seeds")]
    words = TESTING / "fuzz" / f"{fuzzer.name}.dict"
    kept = fuzzer.with_suffix(".corpus")
    kept.mkdir(exist_ok=True)
    limit = seconds or BRIEF_FUZZ_SECONDS
    text, problem = execute.capture(
        [fuzzer, f"-max_total_time={limit}", f"-seed={0 if seconds else 1}",
         "-timeout=60", "-close_fd_mask=3", f"-artifact_prefix={fuzzer}-",
         *([f"-dict={words}"] if words.exists() else []),
         kept if seconds else ".", *filter(Path.exists, seeds)],
        tree.environment, limit + execute.PROGRAM_SECONDS)
    lines = [line for line in text.splitlines()
             if not re.match(r"#\d+\t", line)]  # its progress
    print(f"{fuzzer.name}:", "\n".join(lines[-80 if problem else -1:]),
          flush=True)
    return (Tally(failures=[f"{fuzzer.name}: {problem}"]) if problem
            else Tally(passed=1))


def fuzz(plain: Tree, seconds: int | None) -> Tally:
    tree = instrumented(plain, "libfuzzer")
    tally = Tally()
    for fuzzer in tree.programs("FUZZERS"):
        tally.add(fuzz_one(tree, fuzzer, seconds))
    return tally
