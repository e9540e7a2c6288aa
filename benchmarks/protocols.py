"""What is measured on which set, and the marks to reach."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import Set, load_set

ALLOWED_DROP = 0.02  # of any row, below its score in release 0.2.0
MEAN_FLOOR = 0.83  # of all the rows together
MIN_BANDAI1_CLIPS = 15  # of an action, for it to be used in teaching; ten actions have as many


class Row(NamedTuple):
    task: str  # "labels", or what to search by
    set: str
    label: str
    hidden: str  # the group left out, or the column whose equals are removed from a ranking
    released: float  # the score of 0.2.0
    target: float

    @property
    def floor(self) -> float:
        return round(self.released - ALLOWED_DROP, 3)

    @property
    def title(self) -> tuple[str, str, str, str]:
        return self.task, self.set, self.label, self.hidden

    @property
    def data(self) -> Set:
        return load_set(self.set)


LABELS = [
    Row("labels", "dancedb", "performer", "mood", 0.979, 0.99),
    Row("labels", "hdm05", "performer", "take", 1.000, 1.00),
    Row("labels", "hdm05", "performer", "action", 0.952, 0.98),
    Row("labels", "xia", "style", "take", 0.745, 0.85),
    Row("labels", "xia", "style", "action", 0.491, 0.72),
    Row("labels", "bandai1", "style", "action", 0.835, 0.91),
    Row("labels", "bandai2", "style", "family", 0.908, 0.96),
]
SEARCHES = [
    Row("motion", "hdm05", "action", "performer", 0.982, 0.99),
    Row("motion", "xia", "action", "style", 0.932, 0.96),
    Row("motion", "bandai1", "action", "style", 0.664, 0.80),
    Row("motion", "bandai2", "action", "style", 0.734, 0.87),
    Row("style", "xia", "style", "action", 0.557, 0.74),
    Row("style", "bandai1", "style", "action", 0.510, 0.67),
    Row("style", "bandai2", "style", "family", 0.764, 0.86),
    Row("performer", "dancedb", "performer", "mood", 0.799, 0.89),
    Row("performer", "hdm05", "performer", "action", 0.944, 0.97),
]


def folds(row: Row) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The clips to learn from and the clips to score, leaving out one group at a time."""
    groups = row.data[row.hidden]
    used = np.ones(len(groups), bool)
    if row.set == "bandai1":
        used = np.array([(groups == group).sum() >= MIN_BANDAI1_CLIPS for group in groups])
    for group in np.unique(groups[used]):
        yield np.flatnonzero(used & (groups != group)), np.flatnonzero(used & (groups == group))


def mean_average_precision(row: Row, likeness: np.ndarray, data: Set | None = None) -> float:
    """`likeness` is (queries, clips), higher first. A query with nothing relevant to find is passed over."""
    data = data or row.data
    labels = data[row.label]
    groups = data[row.hidden]
    precisions = []
    for query, scores in enumerate(likeness):
        shown = np.flatnonzero(groups != groups[query])
        relevant = labels[shown[np.argsort(-scores[shown], kind="stable")]] == labels[query]
        if relevant.any():
            precisions.append((relevant.cumsum() / np.arange(1, len(shown) + 1))[relevant].mean())
    return float(np.mean(precisions))
