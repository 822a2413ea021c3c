# SPDX-License-Identifier: GPL-2.0
"""Frames of Python, Java and JavaScript in the reports, and --frames."""

import json
from pathlib import Path

import pytest

from made_profile import (GUESSED, INLINED, JAVA, JAVASCRIPT, KERNEL, PYTHON,
                          STACK_CUT, Frame, MadeProfile)
from protobuf_wire import read_otlp
from reports import folded, report, rows, stats
from urstest import UREGSAMPLE, run


def frame(name, path, line=3, flags=PYTHON):
    return Frame(name, flags, file=path, start=1, source=path, line=line)


def make_mixed(path="uregsample.urs", folder="/srv", in_b=2):
    module = frame("<module>", f"{folder}/a.py", 9)
    made = MadeProfile()
    made.add(["main", module, frame("C.run", f"{folder}/a.py", 2)], 5)
    made.add(["main", module, frame("C.run", f"{folder}/a.py", 3), "read",
              Frame("vfs_read", KERNEL)], 3)
    made.add(["main", module, "sort", frame("C.run", f"{folder}/b.py")], in_b)
    made.add(["main", frame("p.A.f", "A.java", flags=JAVA),
              frame("p.A.g", "A.java", flags=JAVA | INLINED)], 7)
    made.add(["main", frame("f", "/x/y.js", flags=JAVASCRIPT | GUESSED)], 11)
    return made.save(path)


@pytest.mark.parametrize("frames, expected", [
    ("all", {
        "main;<module> (a.py)_[p];C.run (a.py)_[p]": 5,
        "main;<module> (a.py)_[p];C.run (a.py)_[p];read;vfs_read_[k]": 3,
        "main;<module> (a.py)_[p];sort;C.run (b.py)_[p]": 2,
        "main;p.A.f_[j];p.A.g_[j]_[i]": 7, "main;f (y.js)_[g]_[j]": 11}),
    ("python", {"<module> (a.py)_[p];C.run (a.py)_[p]": 8,
                "<module> (a.py)_[p];C.run (b.py)_[p]": 2, "[native]": 18}),
    ("java", {"p.A.f_[j];p.A.g_[j]_[i]": 7, "[native]": 21}),
    ("javascript", {"f (y.js)_[g]_[j]": 11, "[native]": 17}),
    ("native", {
        "main;_PyEval_EvalFrameDefault": 5,
        "main;_PyEval_EvalFrameDefault;read;vfs_read_[k]": 3,
        "main;_PyEval_EvalFrameDefault;sort;_PyEval_EvalFrameDefault": 2,
        "main;[java]": 7, "main;[javascript]": 11}),
])
def test_frames_chooses_and_keeps_every_sample(frames, expected):
    Path("folder").mkdir()
    for path in make_mixed(), make_mixed("folder/a.urs")[:6]:
        assert folded("-i", path, "--frames", frames) == {
            f"app;{stack}": count for stack, count in expected.items()}


def test_other_filters_see_every_frame():
    make_mixed()
    assert folded("--frames", "python", "--stack-symbols", "sort") == {
        "app;<module> (a.py)_[p];C.run (b.py)_[p]": 2}


def test_unknown_kind_of_frames():
    assert "'ruby' is not python, java, javascript, native or all" in run(
        UREGSAMPLE, "report", "--frames", "ruby", status=2).stderr


def test_text_formats_give_the_file():
    make_mixed()
    assert [row[-2] for row in rows(report()) if row[-1] == "C.run"] == [
        "a.py", "b.py"]
    assert "C.run (b.py)\n" in report("-f", "tree")
    assert " C.run (/srv/b.py)\n" in report("-f", "script")
    assert "a.py:3" in report("-f", "lines")


def test_exports_tell_the_language():
    make_mixed()
    [profile] = read_otlp(report("-f", "otlp", text=False))
    assert "main;<module>;sort;C.run" in [s.stack for s in profile.samples]
    for kind in b"cpython", b"jvm", b"v8js":
        assert kind in report("-f", "otlp", text=False)
    gecko = json.loads(report("-f", "firefox"))
    [thread] = gecko["threads"]
    categories = {
        thread["stringTable"][row[0]]:
        gecko["meta"]["categories"][row[7]]["name"]
        for row in thread["frameTable"]["data"]}
    assert categories.items() >= {
        "C.run (in b.py)": "Python", "p.A.f (in A.java)": "Java",
        "f [guessed] (in y.js)": "JavaScript"}.items()
    assert {"name": "C.run", "file": "/srv/b.py"} in json.loads(
        report("-f", "speedscope"))["shared"]["frames"]


def test_stats_counts_samples_with_all_their_frames():
    made = MadeProfile()
    made.add(["main", frame("f", "/a.py")], 5)
    made.add(["main", frame("", "[python]"), frame("f", "/a.py")], 3)
    made.add([frame("f", "/a.py")], 2, end=STACK_CUT)
    made.add(["main", frame("f", "/a.js", flags=JAVASCRIPT | GUESSED)])
    made.add("main", 20)
    made.save("uregsample.urs")
    assert stats()["languages"] == {
        "python": {"samples": 10, "complete": 5, "guessed": 0},
        "javascript": {"samples": 1, "complete": 1, "guessed": 1}}


def test_diff_matches_by_name_and_base_name():
    result = run(UREGSAMPLE, "diff", "--format", "json", "--frames", "python",
                 make_mixed("a.urs", "/old"), make_mixed("b.urs", "/new", 50))
    [changed] = [each for each in json.loads(result.stdout)["functions"]
                 if each["name"] == "C.run"]
    assert Path(changed["file"]).name == "b.py"
    assert changed["self"]["after"] == 25 * changed["self"]["before"]


def test_annotate_shows_lines_and_no_addresses():
    for name in "a.py", "b.py":
        Path(name).write_text("def run():\n    spin()\n    read()\n")
    make_mixed(folder=Path.cwd())
    result = run(UREGSAMPLE, "annotate", "C.run", "-n", "1")
    assert not result.stderr
    assert [row[:2] + row[-2:] for row in rows(result.stdout)] == 2 * [
        ["62.50%", "62.50%", "a.py:2", "spin()"],
        ["0.00%", "37.50%", "a.py:3", "read()"]]
