# SPDX-License-Identifier: GPL-2.0
"""Programs and libraries that Debian lacks, for tests that are marked slow."""

from pathlib import Path

import pytest

from urstest import ARM64, IN_GUEST
from ursvm import conda


def install(*packages: str) -> Path:
    """The prefix of an environment with `packages`, made on first use.

    A guest cannot make one, so a test for a guest also names its packages in
    a mark, `conda(*packages)`, and the host installs them as it collects.
    """
    if IN_GUEST and ARM64:
        pytest.skip("conda-forge's packages are installed for x86-64 only")
    return conda.prefix(*packages) or pytest.skip(
        f"{' '.join(packages)} comes through micromamba, which is missing")
