# SPDX-License-Identifier: GPL-2.0
"""Gathers what the sanitizers report, on the host or in a guest."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .execute import Environment
from .tally import Tally


@contextmanager
def reports(tally: Tally) -> Iterator[Environment]:
    """Any report fails the run, even where a test expected an error."""
    with tempfile.TemporaryDirectory() as logs:
        Path(logs).chmod(0o777)  # some tests change their user
        options = f"log_path={logs}/report:allocator_may_return_null=1"
        yield {"ASAN_OPTIONS": options, "TSAN_OPTIONS": options,
               "UBSAN_OPTIONS": f"{options}:print_stacktrace=1"}
        for report in sorted(Path(logs).iterdir()):
            text = report.read_text(errors="replace")
            print(text)
            tally.failures += [line for line in text.splitlines()
                               if line.startswith("SUMMARY")][:1]
