# SPDX-License-Identifier: GPL-2.0
"""Programs and libraries that Debian lacks, for tests that are marked slow."""

import shutil

import pytest

from urstest import BUILD, run


def install(package):
    """The prefix of an environment with `package`, made on first use."""
    prefix = BUILD / "conda" / package
    if not list(prefix.glob(f"conda-meta/{package}-*.json")):
        if not shutil.which("micromamba"):
            pytest.skip(f"{package} comes through micromamba, which is missing")
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
            "--override-channels", "--channel", "conda-forge", package,
            timeout=900)
    return prefix
