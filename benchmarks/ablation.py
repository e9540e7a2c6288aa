"""What each part adds to the quality rows: `python -m benchmarks.ablation [--without NAME...]`.

By default it compares the shipped system with one that has no network, and with one that runs it in float32. A NAME is
a group of features such as `energy`, or one feature of a group such as `action.turning`.
"""

import argparse
import tempfile
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.corpus import print_table
from benchmarks.protocols import LABELS, SEARCHES, Row
from benchmarks.quality import Bench
from mocapstyle.features.matching import FRAME, POSE, WINDOW
from mocapstyle.features.summaries import STORED_GROUPS
from mocapstyle.models.cpu import CpuEncoder
from mocapstyle.models.model import read_model

Variant = AbstractContextManager[object]
GROUPS = {group.name: group for group in (*STORED_GROUPS, WINDOW, POSE, FRAME)}
NAMES = [*GROUPS, *(f"{name}.{feature}" for name, group in GROUPS.items() for feature in group.features)]


def without(name: str) -> Variant:
    """Within it, that group or feature has no weight. It holds in this process only."""
    group_name, _, feature = name.partition(".")
    group = GROUPS[group_name]
    weights = group.weights.copy()
    weights[group.columns(feature) if feature else slice(None)] = 0
    return patch.object(group, "weights", weights)


def without_network() -> Variant:
    width = sum(read_model().parts.values())
    return patch.object(CpuEncoder, "run", lambda _, image, columns: np.zeros((len(columns), width), np.float32))


def in_float32() -> Variant:
    from mocapstyle.models.gpu import GpuEncoder

    encoder = GpuEncoder(read_model(), "cpu")
    return patch.object(CpuEncoder, "run", lambda _, image, columns: encoder.run(image, columns))


def scores(variant: Variant, rows: list[Row]) -> list[float]:
    """Each row's score, then their mean."""
    with variant, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), workers=1)  # more would read in other processes, which know no variant
        each = [bench.score(row) for row in rows]
    return [*each, float(np.mean(each))]


def main() -> None:
    sets = sorted({row.set for row in LABELS + SEARCHES})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", nargs="+", choices=NAMES, metavar="NAME", help=f"groups: {', '.join(GROUPS)}")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    args = parser.parse_args()
    variants = {"hand-made only": without_network, "shipped": nullcontext, "float32 arithmetic": in_float32}
    if args.without:
        variants = {"shipped": nullcontext} | {f"without {name}": partial(without, name) for name in args.without}
    rows = [row for row in LABELS + SEARCHES if row.set in args.sets]
    columns = [scores(variant(), rows) for variant in variants.values()]
    titles = [*(row.title for row in rows), ("mean", "", "", "")]
    table = [[*title, *cells] for title, *cells in zip(titles, *columns, strict=True)]
    print_table("Ablation", ("Task", "Set", "Label", "Hidden", *variants), table)


if __name__ == "__main__":
    main()
