"""The real data, from the folder that MOCAPSTYLE_CORPUS names."""

import csv
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from mocapstyle.loading import load_clip
from mocapstyle.motion.motion import Motion


def corpus() -> Path:
    if not (folder := os.environ.get("MOCAPSTYLE_CORPUS")):
        sys.exit("Set MOCAPSTYLE_CORPUS to the folder of real data; see docs/benchmarks.md.")
    return Path(folder).resolve()


@dataclass(frozen=True, eq=False)
class Set:
    name: str
    rows: list[dict[str, str]]

    @cached_property
    def paths(self) -> list[str]:
        return [str(corpus() / self.name / row["file"]) for row in self.rows]

    @cached_property
    def motions(self) -> list[Motion]:
        return [load_clip(path, {}).motion for path in self.paths]

    def __getitem__(self, column: str) -> np.ndarray:
        return np.array([row[column] for row in self.rows])


@cache
def load_set(name: str) -> Set:
    with (corpus() / name / "labels.csv").open(encoding="utf-8", newline="") as stream:
        return Set(name, list(csv.DictReader(stream)))


def write_labels(path: Path, kind: str, files: Sequence[str], labels: Sequence[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("file", kind), *zip(files, labels, strict=True)])
    return path


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    sys.stdout.flush()
