"""The first stages of a motion search: FAISS finds a pool of clips, and their windows show which are worth aligning."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import faiss
import numpy as np

from mocapstyle.search.sketch import Sketch
from mocapstyle.store.snapshot import SLOT_BITS, Snapshot
from mocapstyle.store.vectors import nearest
from mocapstyle.store.windows import WINDOW_BITS, vector_counts, window_ids

REACH = 4  # vectors asked for, for each clip wanted


class Pool(NamedTuple):
    rows: list[int]  # the best first
    owners: np.ndarray  # of all the vectors found, in order
    numbers: np.ndarray  # within their clips

    def found_in(self, row: int) -> list[int]:
        """The numbers of that clip's vectors, the nearest first."""
        return self.numbers[slice(*self.owners.searchsorted([row, row + 1]))].tolist()


class Shortlister:
    """Works in rows of `snapshot.clips`."""

    def __init__(self, snapshot: Snapshot, indexes: Callable[[str], list[faiss.Index]]) -> None:
        self.snapshot, self.indexes = snapshot, indexes

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([clip.length for clip in self.snapshot.clips])

    def search(self, kind: str, queries: np.ndarray, allowed: np.ndarray, count: int) -> Pool:
        """The `count` allowed clips that come closest to all the queries, among the vectors of that kind. FAISS is
        asked for more and more, until they come from enough different clips."""
        indexes, ids, reach = self.indexes(kind), None, REACH * count
        if 2 * np.count_nonzero(allowed) < len(allowed):
            counts = vector_counts(self._lengths[allowed], kind, self.snapshot.model)
            ids = window_ids(self.snapshot.keys[allowed], counts)
        while True:
            distances, found = nearest(indexes, queries, reach, ids)
            owners = self.snapshot.rows_of(found >> WINDOW_BITS)
            usable = (owners >= 0) & allowed[owners]
            rows, columns = np.unique(owners[usable], return_inverse=True)
            if len(rows) >= count or found.shape[1] < reach:
                break
            reach *= 4
        # A clip that a query did not find is at least as far as the furthest that it did.
        least = np.repeat(np.where(found >= 0, distances, 0).max(axis=1, keepdims=True), len(rows), axis=1)
        np.minimum.at(least, (np.nonzero(usable)[0], columns), distances[usable])
        order = np.lexsort((distances[usable], columns))
        best = rows[np.argsort(np.sqrt(least).sum(axis=0), kind="stable")[:count]]
        return Pool(best.tolist(), owners[usable][order], found[usable][order] % (1 << WINDOW_BITS))

    def scan(self, sketch: Sketch, allowed: np.ndarray, count: int, values: np.ndarray | None) -> list[int]:
        """The same in `values` alone, from every stored window: clusters of whole bodies are no guide to an arm."""
        rows = np.flatnonzero(allowed)
        shards, slots = np.divmod(self.snapshot.keys[rows], 1 << SLOT_BITS)
        apart = np.empty(len(rows), np.float32)
        for shard in np.unique(shards).tolist():
            own = shards == shard
            apart[own] = sketch.compare(*self.snapshot.windows(shard), values)[0][slots[own]]
        return rows[np.argsort(apart, kind="stable")[:count]].tolist()
