# SPDX-License-Identifier: GPL-2.0
"""The names of a recorded kernel, from the kallsyms that perf has cached."""

from pathlib import Path

import pytest

from naming import symbolizer

BUILD_ID = "12" * 20
TEXT = 0xffffffff81000000
SLIDE = 0x2e00000
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T _text
ffffffff81000000 T startup_64
ffffffff810000f0 t __pfx_schedule
ffffffff81000100 T __sched_text_start
ffffffff81000100 T schedule
ffffffff81000200 W _RNvCs1a2b3c_6kernel4work
ffffffff81000300 D some_data
ffffffff81000400 t last_function
ffffffff81000500 T _etext
ffffffffc0002000 t module_function\t[some_module]
"""


def cache(text):
    path = Path(".debug/.build-id", BUILD_ID[:2], BUILD_ID[2:], "kallsyms")
    path.parent.mkdir(parents=True)
    path.write_text(text)


@pytest.mark.threads
def test_names_move_with_the_kernel():
    cache(KALLSYMS)
    text = TEXT + SLIDE
    with symbolizer(recorded=True, build_id=BUILD_ID, text=text) as asked:
        assert asked.ask("kernel", text + 0x1ff) == {
            "file": "[kernel.kallsyms]", "address": text + 0x1ff,
            "start": text + 0x100, "names": [["schedule", None, 0]]}
        assert [asked.kernel(text + offset)
                for offset in (-1, 1, 0x200, 0x300, 0x4ff, 0x500)] == [
            None, "startup_64", "kernel::work", None, "last_function", None]
        assert asked.warnings() == []


@pytest.mark.parametrize("slide", [0, SLIDE])
def test_modules_of_another_boot_are_not_named(slide):
    cache(KALLSYMS)
    with symbolizer(recorded=True, build_id=BUILD_ID,
                    text=TEXT + slide) as asked:
        assert asked.kernel(0xffffffffc0002008 + slide) is None


@pytest.mark.parametrize("text, cause", [(TEXT, "another kernel"),
                                         (0, "does not say where")])
def test_unknown_kernel_is_not_named(text, cause):
    with symbolizer(recorded=True, build_id=BUILD_ID, text=text) as asked:
        assert {asked.kernel(TEXT + n * 4096) for n in range(50)} == {None}
        [warning] = asked.warnings()
    assert cause in warning
