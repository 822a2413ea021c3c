# SPDX-License-Identifier: GPL-2.0
"""JavaScript frames through the module."""

import pytest

from conda_forge import install
from node_stacks import (SHAPES, assert_lines, assert_possible,
                         has_enough_for_lines, installed_node, record_shapes)


def test_the_installed_node():
    assert_possible(record_shapes("-F", 499, installed_node(), SHAPES,
                                  samples=300, expected={"recurse", "revive"}),
                    with_inlined=False)


@pytest.mark.slow
@pytest.mark.conda("nodejs=26")
def test_the_newest_node():
    assert_possible(record_shapes(
        "-F", 499, install("nodejs=26") / "bin/node", "--expose-gc", SHAPES,
        samples=1000, until=has_enough_for_lines))
    assert_lines()
