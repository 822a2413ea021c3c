# SPDX-License-Identifier: GPL-2.0
"""Source lines on the page, and which files get into it."""

import os
import re
import time
from pathlib import Path

import pytest

from made_profile import Frame, MadeProfile
from urstest import UREGSAMPLE, run

TABLE = "#source-table"
CODE = ("void work(void) {\r\n\tsecret(\"</script><img src=x>\");\r\n"
        "\twork();\r\n}\r\nint main() { work(); }\r\n")


def with_lines(path="work.c", **options):
    def at(name, line):
        return Frame(name, source=os.path.abspath(path), line=line)

    profile = MadeProfile(**options)
    profile.add([at("main", 5), at("work", 2)], 60)
    profile.add([at("main", 5), at("work", 3), at("work", 3), at("work", 2)],
                30, tid=101)
    profile.add([at("main", 5), at("work", 3)], 10)
    return profile


def test_lines_come_without_source_unless_it_is_asked_for(page):
    Path("work.c").write_text(CODE)
    page.show(with_lines(), fragment="tab=source")
    assert "secret" not in Path("p.html").read_text()
    assert page.rows(TABLE) == [
        ["90 ms 90.0%", "90 ms 90.0%", "2", "work.c:2"],
        ["10 ms 10.0%", "40 ms 40.0%", "3", "work.c:3"],
        ["", "100 ms 100.0%", "5", "work.c:5"]]

    _, _, option = page.text("#source-note code").split()
    result = page.show(with_lines(), option, fragment="tab=source")
    assert "embedded 1 of 1 source files" in result.stderr
    assert [row[3] for row in page.rows(TABLE)] == CODE.splitlines()
    assert page.rows(TABLE)[2][:3] == ["10 ms 10.0%", "40 ms 40.0%", "3"]
    assert page.text("#source-note") == "" and page.each("img") == []


def test_lines_follow_the_filters(page):
    page.show(with_lines(), fragment="tab=source&threads=t101")
    assert page.listed("Lines") == ["100.0% work.c:2", "100.0% work.c:3"]
    page.press("r")
    assert page.listed("Lines") == ["100.0% work.c:2"]


def test_name_file_and_line_can_be_copied(page):
    page.show(with_lines())
    page.click(*page.position(3, 0.5))
    page.click_on("[aria-label='Copy the name']")
    assert page.paste() == "work"
    page.click_on("#details li button", "work.c:3")
    assert page.each(f"{TABLE} [aria-selected=true] .code") == ["work.c:3"]
    page.click_on("[aria-label='Copy the file and line']")
    assert page.paste() == os.path.abspath("work.c:3")


def test_a_caller_is_shown_at_its_hot_call(page):
    profile = MadeProfile()
    profile.add([Frame("main", source="m.c", line=1)])
    profile.add([Frame("main", source="m.c", line=2), "work"], 99)
    page.show(profile)
    page.click(*page.position(2, 0.5))
    assert page.each(".position") == ["m.c:2"]


def test_a_long_file_opens_at_the_hottest_line(page):
    Path("long.c").write_text("".join(f"line {n}\n" for n in range(1, 30001)))
    profile = MadeProfile()
    for line, samples in (10, 1), (20000, 2):
        profile.add([Frame("f", source="long.c", line=line)], samples)
    profile.add([Frame("f", source="other.h", line=7)])
    page.show(profile, "--embed-source", fragment="tab=source")
    assert page.each(f"{TABLE} [aria-selected=true] .code") == ["line 20000"]
    page.choose("#source-file", "other.h")
    assert "No such file" in page.text("#source-note")
    assert page.rows(TABLE) == [["1 ms 25.0%", "1 ms 25.0%", "7", "other.h:7"]]


def test_a_file_that_changed_after_the_recording_is_marked(page):
    Path("work.c").write_text(CODE)
    page.show(with_lines(wall_offset=time.time_ns() - 60 * 10**9),
              "--embed-source", fragment="tab=source")
    assert "changed after the recording" in page.text("#source-note")


@pytest.mark.parametrize("make, problem", [
    (os.mkfifo, "not a regular file"),
    (os.mkdir, "not a regular file"),
    (lambda path: Path(path).write_text(CODE * 30000), "larger than 2 MiB"),
    (lambda path: Path(path).write_text(CODE + "\0"), "not text"),
    (lambda path: Path(path).write_text("secret\n" * 4), "has no line 5"),
], ids=["fifo", "folder", "large", "binary", "short"])
def test_files_that_are_left_out(make, problem):
    make("work.c")
    result = run(UREGSAMPLE, "report", "-i", with_lines().save("p.urs"),
                 "-f", "flamegraph", "--embed-source")
    assert "embedded 0 of 1" in result.stderr
    assert problem in result.stdout and "secret" not in result.stdout


def test_the_hottest_files_get_the_room():
    profile = MadeProfile()
    for number in range(17):
        Path(f"{number}.c").write_text(f"file{number}:".ljust(2 << 20))
        profile.add([Frame("f", source=f"{number}.c", line=1)], 1 + number)
    result = run(UREGSAMPLE, "report", "-i", profile.save("p.urs"),
                 "-f", "flamegraph", "--embed-source")
    assert re.findall(r'"file(\d+):', result.stdout) == [
        str(number) for number in range(16, 0, -1)]


def test_what_a_filter_left_out_is_not_in_the_page():
    Path("private.c").write_text("secret\n")
    profile = MadeProfile()
    profile.add("main")
    profile.add([Frame("secret", source="private.c", line=1)], pid=200,
                comm="secret")
    result = run(UREGSAMPLE, "report", "-i", profile.save("p.urs"), "--pid",
                 "100", "-f", "flamegraph", "--embed-source")
    assert "secret" not in result.stdout and "private.c" not in result.stdout


@pytest.mark.perf
def test_from_a_real_program_to_its_line(page):
    """Follows the page's hint for a function without lines."""
    Path("spin.c").write_text(
        "#include <time.h>\nint main(void)\n{\n"
        "\twhile (clock() < CLOCKS_PER_SEC / 10)\n"
        "\t\tfor (volatile int i = 0; i < 1000000; i++);\n}\n")

    def profile(flag, *options):
        run("cc", "-O1", flag, "spin.c", "-o", "spin")
        run(UREGSAMPLE, "record", "--source", "perf", *options, "-o", "s.urs",
            "./spin")
        run(UREGSAMPLE, "report", "-i", "s.urs", "-o", "s.html",
            "--embed-source")
        page.open("s.html", "tab=source")

    profile("-g0", "--no-inline")
    assert page.text("#source-note") == (
        "main has no source lines: build spin with -g or install its debug "
        "files, and record again, without --no-inline.")
    profile(page.text("#source-note code"))
    assert "volatile" in page.text(f"{TABLE} [aria-selected=true] .code")
