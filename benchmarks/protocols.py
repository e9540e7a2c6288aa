"""What is measured on which set, and the marks to reach."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import Set, load_set


class Row(NamedTuple):
    task: str  # "labels", or what to search by
    set: str
    label: str
    hidden: str  # the group left out, or the column whose equals are removed from a ranking
    floor: float
    target: float

    @property
    def data(self) -> Set:
        return load_set(self.set)


LABELS = [
    Row("labels", "dancedb", "performer", "mood", 0.905, 0.96),
    Row("labels", "hdm05", "performer", "take", 0.932, 0.98),
    Row("labels", "hdm05", "performer", "action", 0.428, 0.72),
    Row("labels", "xia", "style", "take", 0.617, 0.82),
    Row("labels", "xia", "style", "action", 0.358, 0.69),
    Row("labels", "bandai1", "style", "action", 0.621, 0.82),
    Row("labels", "bandai2", "style", "family", 0.813, 0.92),
]
SEARCHES = [
    Row("motion", "hdm05", "action", "performer", 0.952, 0.99),
    Row("motion", "xia", "action", "style", 0.903, 0.96),
    Row("motion", "bandai1", "action", "style", 0.581, 0.80),
    Row("motion", "bandai2", "action", "style", 0.712, 0.87),
    Row("style", "xia", "style", "action", 0.462, 0.74),
    Row("style", "bandai1", "style", "action", 0.318, 0.67),
    Row("style", "bandai2", "style", "family", 0.440, 0.73),
    Row("performer", "dancedb", "performer", "mood", 0.543, 0.78),
    Row("performer", "hdm05", "performer", "action", 0.283, 0.61),
]


def folds(row: Row) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The clips to learn from and the clips to score, leaving out one group at a time."""
    groups = row.data[row.hidden]
    used = np.ones(len(groups), bool)
    if row.set == "bandai1":  # its ten actions with 15 or more clips
        used = np.array([(groups == group).sum() >= 15 for group in groups])
    for group in np.unique(groups[used]):
        yield np.flatnonzero(used & (groups != group)), np.flatnonzero(used & (groups == group))


def mean_average_precision(row: Row, likeness: np.ndarray, data: Set | None = None) -> float:
    """`likeness` is (queries, clips), higher first. A query with nothing relevant to find is passed over."""
    labels, groups = (data or row.data)[row.label], (data or row.data)[row.hidden]
    precisions = []
    for query, scores in enumerate(likeness):
        shown = np.flatnonzero(groups != groups[query])
        relevant = labels[shown[np.argsort(-scores[shown], kind="stable")]] == labels[query]
        if relevant.any():
            precisions.append((relevant.cumsum() / np.arange(1, len(shown) + 1))[relevant].mean())
    return float(np.mean(precisions))
