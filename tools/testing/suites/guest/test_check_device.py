# SPDX-License-Identifier: GPL-2.0
"""uregsample check, on a machine that has the module."""

import re

from urstest import ARM64, UREGSAMPLE, run

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def states(text):
    return dict(re.findall(r"(?m)^(\w.{11}) (ok|note|problem) ", text))


def state(text, item):
    return states(text)[item.ljust(12)]


def test_self_test_passes():
    text = run(UREGSAMPLE, "check", "--self-test").stdout
    print(text)
    assert state(text, "module") == state(text, "paranoid") == "ok"
    # Only arm64's emulator has a PMU.
    assert state(text, "PMU") == ("ok" if ARM64 else "note")
    assert f"Self-test, on {'cycles' if ARM64 else 'cpu-clock'}:" in text
    rows = {name: [float(word) for word in numbers.split()] for name, numbers
            in re.findall(r"(?m)^([a-z]+ [a-z]+)((?: +[\d.]+){7})$", text)}
    assert list(rows) == ["user code", "system calls", "deep thread"]
    for samples, _, wrong, _, lost, module_us, _ in rows.values():
        assert samples and module_us and (wrong, lost) == (0, 0)
    assert rows["system calls"][1], "no sample was taken in the kernel"
    assert text.endswith("\nPassed.\n")


def test_event_that_the_machine_lacks_does_not_pass():
    result = run(UREGSAMPLE, "check", "--self-test", "-e", "branch-loads:ppp",
                 status=2)
    assert "Passed" not in result.stdout and "precise" in result.stderr


def test_user_without_privileges_is_told_what_to_do():
    text = run(*AS_NOBODY, UREGSAMPLE, "check", "--self-test", status=1).stdout
    assert state(text, "module") == state(text, "paranoid") == "problem"
    assert "run as root" in text
    assert text.endswith("Not ready, so the self-test was not run.\n")
