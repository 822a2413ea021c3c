# SPDX-License-Identifier: GPL-2.0
"""Packages from conda-forge, in a cache folder that guests see too."""

import os
import re
import shutil
from pathlib import Path

from .host import CACHE, cached, output

FOLDER = Path(os.environ.get("URS_CONDA") or CACHE / "conda-forge")


def prefix(*packages: str) -> Path | None:
    """An environment with these packages, such as "python=3.12".

    It is made on first use. That takes micromamba, which a guest cannot use:
    without it, the answer is None.
    """
    def fill(folder: Path) -> None:
        output(["micromamba", "create", "--quiet", "--yes", "--prefix",
                folder / "env", "--override-channels", "--channel",
                "conda-forge", *packages])

    name = re.sub(r"[^\w.]+", "-", " ".join(packages))
    if not (FOLDER / name / ".complete").exists():
        if "URS_CONDA" in os.environ or not shutil.which("micromamba"):
            return None
        FOLDER.mkdir(parents=True, exist_ok=True)
        cached(f"{FOLDER.name}/{name}", fill)
    return FOLDER / name / "env"
