"""What the ResNet-50 adds, and what int8 costs: `python -m benchmarks.ablation`. Every protocol, through `Library`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.corpus import print_table
from benchmarks.protocols import LABELS, SEARCHES
from benchmarks.quality import Bench
from mocapstyle.models.cpu import CpuEncoder
from mocapstyle.models.gpu import GpuEncoder
from mocapstyle.models.model import read_model


@contextmanager
def variant(name: str) -> Iterator[None]:
    with ExitStack() as stack:
        if name == "hand-made only":
            width = sum(read_model().parts.values())
            stack.enter_context(
                patch.object(CpuEncoder, "run", lambda _, image, columns: np.zeros((len(columns), width), np.float32))
            )
        if name == "float32 arithmetic":
            encoder = GpuEncoder(read_model(), "cpu")
            stack.enter_context(patch.object(CpuEncoder, "run", lambda _, image, columns: encoder.run(image, columns)))
        yield


def main() -> None:
    rows, names, scores = LABELS + SEARCHES, ("hand-made only", "shipped", "float32 arithmetic"), []
    for name in names:
        with variant(name), tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch))
            scores.append([bench.score(row) for row in rows])
    table = [[*row[:4], *each] for row, each in zip(rows, zip(*scores, strict=True), strict=True)]
    print_table(
        "Ablation",
        ("Task", "Set", "Label", "Hidden", *names),
        [*table, ["mean", "", "", "", *np.mean(scores, axis=1).tolist()]],
    )


if __name__ == "__main__":
    main()
