# SPDX-License-Identifier: GPL-2.0
"""screenshot.py FILE.png: a flame graph of a run in the VM, on the module."""

import subprocess
import sys
import tempfile
from pathlib import Path

import browser
from urstest import SOURCE


def main(picture):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", "-O2", "-g", "-o", Path(folder, "index"),
                        Path(__file__).with_name("index.cpp")], check=True)
        subprocess.run([SOURCE / "tools/testing/vm/run", "--share", folder,
                        "--timeout", "900",
                        "--", "uregsample", "record", "--source", "device",
                        "--wall", "-F", "199", "-o", "out.html", "./index"],
                       check=True)
        with browser.start() as tab:
            tab.resize(1200, 780)
            tab.open(Path(folder, "out.html"))
            tab.screenshot(picture)


if __name__ == "__main__":
    main(sys.argv[1])
