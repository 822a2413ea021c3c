# SPDX-License-Identifier: GPL-2.0
"""The count of results."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Tally", where: str = "") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += [where + failure for failure in other.failures]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> "Tally":
        return cls(**json.loads(path.read_text()))

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {len(self.failures)} failed{skipped}"
