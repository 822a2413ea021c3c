# SPDX-License-Identifier: GPL-2.0
"""The page of a heap profile."""

from made_heap import heap_profile


def test_bytes_are_shown_as_sizes(chromium):
    chromium.show(heap_profile())
    chromium.click_on("#tab-functions")
    totals = {name: total for _, total, name, _
              in chromium.rows("#function-table")}
    assert totals["remember"].startswith("30 MiB")
