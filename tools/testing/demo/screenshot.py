# SPDX-License-Identifier: GPL-2.0
"""screenshot.py FILE.png: a flame graph of a run in the VM, on the module."""

import subprocess
import sys
import tempfile
from pathlib import Path

import browser
from urstest import SOURCE

PROGRAM = """
#include <map>
#include <string>
#include <vector>
std::map<std::string, std::vector<int>> words;
void add(const std::string &word, int line) { words[word].push_back(line); }
"""
COMMAND = ["g++", "-O2", "-c", "index.cc"]


def main(picture):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index.cc").write_text(PROGRAM)
        subprocess.run([SOURCE / "tools/testing/vm/run", "--share", folder,
                        "--timeout", "900",
                        "--", "uregsample", "record", "--source", "device",
                        "-F", "99", "-o", "out.html", "--", *COMMAND],
                       check=True)
        with browser.start() as tab:
            tab.resize(1200, 780)
            tab.open(Path(folder, "out.html"))
            tab.screenshot(picture)


if __name__ == "__main__":
    main(sys.argv[1])
