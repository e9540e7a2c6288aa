"""The few windows that speak for an example in a search by motion, and how well a clip's windows match them."""

from functools import cached_property

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.images.forms import window_columns
from mocapstyle.images.frames import motion_to_frames
from mocapstyle.images.statistics import doing_summaries, window_summaries
from mocapstyle.models.embed import Summaries, window_gist
from mocapstyle.motion.halves import bits_of, narrow, widen, widen_into
from mocapstyle.motion.vectors import evenly
from mocapstyle.search.example import Example

QUERY_WINDOWS = 4


class Sketch:
    """The network runs on another thread, so ask for `hand_made` first and for the rest as late as may be."""

    def __init__(self, example: Example) -> None:
        self.model, self._stored, motion = example.embedder.model, example.stored, example.motion
        columns = window_columns(len(motion), self.model.window, self.model.hop)
        self.span = len(columns)  # the windows of the whole example
        self._picked = evenly(0, self.span - 1, min(self.span, QUERY_WINDOWS))
        columns = columns[self._picked]
        self._learned = None if self._stored else example.embedder.start_learned(motion, columns)
        self._offsets = np.rint(columns[:, 0] / self.model.hop).astype(np.int64)
        frames = motion_to_frames(motion)
        self._doing = doing_summaries(frames)
        self.hand_made = widen(
            narrow(window_summaries(frames, columns[:, : len(motion)].copy()))
        )  # rounded as the index stores them

    @cached_property
    def windows(self) -> np.ndarray:
        if self._learned:
            return np.concatenate([self.hand_made, widen(narrow(self._learned.result()))], axis=1)
        return widen(self._stored.windows[self._picked])  # type: ignore[union-attr]

    @property
    def summaries(self) -> Summaries:
        return self._doing | {"motion": window_gist(self.windows, self.model)}

    def compare(
        self, windows: np.ndarray, bounds: np.ndarray, values: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each clip is, and how badly the example fits if it starts at each window.

        `windows` are those of several clips, which begin at `bounds`. `values` is a mask of the hand-made values.
        """
        query = self.windows if values is None else self.hand_made
        weights = np.ones(query.shape[1], np.float32) if values is None else values.astype(np.float32)
        return _compare(query, weights, self._offsets, bits_of(windows), bounds)


@compiled(fastmath=True)
def _compare(
    query: np.ndarray, weights: np.ndarray, offsets: np.ndarray, windows: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A clip counts twice: by its nearest windows in any order, and by its best run of them at the query's tempo."""
    distances, theirs = np.empty((len(query), len(windows)), np.float32), np.empty(len(weights), np.float32)
    for window in range(len(windows)):
        widen_into(theirs, windows[window])
        for own in range(len(query)):
            total = np.float32(0)
            for value in range(len(theirs)):
                gap = query[own, value] - theirs[value]
                total += gap * gap * weights[value]
            distances[own, window] = np.sqrt(total)
    apart, misfit = np.zeros(len(bounds) - 1, np.float32), np.zeros(len(windows), np.float32)
    for clip in range(len(apart)):
        first, stop = bounds[clip], bounds[clip + 1]
        for own in range(len(query)):
            least = distances[own, first]
            for window in range(first, stop):
                least = min(least, distances[own, window])
                misfit[window] += distances[own, min(window + offsets[own], stop - 1)]
            apart[clip] += least
        least = misfit[first]
        for window in range(first, stop):
            least = min(least, misfit[window])
        apart[clip] += least
    return apart, misfit


def likely_starts(misfit: np.ndarray, span: int, count: int) -> list[int]:
    """The windows of a long take at which an example of `span` windows fits best, well apart."""
    left = misfit.copy()
    starts: list[int] = []
    while len(starts) < count and left[best := int(left.argmin())] < np.inf:
        starts.append(best)
        left[max(best - span, 0) : best + span + 1] = np.inf
    return starts
