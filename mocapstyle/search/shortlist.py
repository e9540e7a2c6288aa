"""The first stage of a motion search: the clips, and the stretches of long takes, worth aligning."""

from collections.abc import Callable

import faiss
import numpy as np

from mocapstyle.images.forms import window_counts
from mocapstyle.models.scaling import squared_distances
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.vectors import SLOT_BITS, WINDOW_BITS, nearest, window_ids

QUERY_WINDOWS = 8


def spread(windows: np.ndarray) -> np.ndarray:
    """Which of a query's windows speak for it."""
    return np.linspace(0, len(windows) - 1, min(len(windows), QUERY_WINDOWS)).round().astype(np.int64)


class Shortlister:
    """Works in rows of `snapshot.clips`."""

    def __init__(self, snapshot: Snapshot, index: Callable[[], faiss.Index]) -> None:
        self.snapshot, self.index = snapshot, index
        self.shards, self.slots, lengths = np.array([(c.shard, c.slot, c.length) for c in snapshot.clips], np.int64).T
        self.counts = window_counts(lengths, snapshot.model.window, snapshot.model.hop)
        keys = self.shards << SLOT_BITS | self.slots
        self.order = np.argsort(keys)
        self.keys = keys[self.order]

    def best(
        self, windows: np.ndarray, allowed: np.ndarray, count: int, values: np.ndarray | None = None
    ) -> np.ndarray:
        """The `count` allowed clips that come closest to all the windows, in `values` alone if given."""
        rows = np.flatnonzero(allowed)
        if len(rows) <= count:
            return rows
        queries = windows[spread(windows)].astype(np.float32)
        rows, distances = self._search(queries, allowed, count) if values is None else self._scan(queries, rows, values)
        return rows[np.argsort(np.sqrt(distances).sum(axis=0), kind="stable")[:count]]

    def _search(self, queries: np.ndarray, allowed: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Ask FAISS for more and more windows, until they come from enough different clips."""
        index, ids, reach = self.index(), None, 6 * count
        if allowed.mean() < 0.5:
            ids = window_ids(self.shards[allowed], self.slots[allowed], self.counts[allowed])
        while True:
            distances, found = nearest(index, queries, reach, ids)
            places = np.minimum(np.searchsorted(self.keys, found >> WINDOW_BITS), len(self.keys) - 1)
            usable = (self.keys[places] == found >> WINDOW_BITS) & allowed[self.order[places]]
            rows, columns = np.unique(self.order[places][usable], return_inverse=True)
            if len(rows) >= count or reach >= index.ntotal:
                break
            reach *= 4
        # A clip that a window did not find is at least as far as the furthest that it did.
        least = np.repeat(np.where(found >= 0, distances, 0).max(axis=1, keepdims=True), len(rows), axis=1)
        np.minimum.at(least, (np.nonzero(usable)[0], columns), distances[usable])
        return rows, np.maximum(least, 0)

    def _scan(self, queries: np.ndarray, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compare with every stored window: clusters of whole bodies are no guide to an arm."""
        least = np.empty((len(queries), len(rows)), np.float32)
        for shard in np.unique(self.shards[rows]).tolist():
            windows, bounds = self.snapshot.windows(shard)
            distances = squared_distances(queries[:, values], windows[:, values].astype(np.float32))
            own = self.shards[rows] == shard
            least[:, own] = np.minimum.reduceat(distances, bounds[:-1], axis=1)[:, self.slots[rows[own]]]
        return rows, least


def likely_starts(query: np.ndarray, windows: np.ndarray, count: int) -> list[int]:
    """The windows of a long take at which the query's run of windows fits best, well apart."""
    picked = spread(query)
    distances = np.sqrt(squared_distances(query[picked].astype(np.float32), windows.astype(np.float32)))
    fit = np.take_along_axis(
        distances, np.minimum(np.arange(len(windows)) + picked[:, None], len(windows) - 1), axis=1
    ).sum(axis=0)
    starts: list[int] = []
    while len(starts) < count and np.isfinite(fit[best := int(fit.argmin())]):
        starts.append(best)
        fit[max(best - len(query), 0) : best + len(query) + 1] = np.inf
    return starts
