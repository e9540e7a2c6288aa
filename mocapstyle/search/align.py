"""Time alignment of a whole query with the best stretches of a candidate motion."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocapstyle.features.frames import RATE_REACH, motion_to_frames
from mocapstyle.features.matching import Focus
from mocapstyle.models.scaling import squared_distances
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import norm
from mocapstyle.search.warp import OWN_STEP, RESTARTED, backtrack, warp

FULL_RATE_FRAMES = 240  # longer queries are compared at a coarser step
LOOP_SHARE = 0.75  # a candidate shorter than this share of the query may be a loop, and is allowed to play again
RESTART_COST = 3.0  # for each time that it does
OVERLAP_DIVISOR = 5  # two matches may share a fifth of the better one
# A query of fewer compared frames than this is little more than a pose, and its matches are kept so many frames apart.
POSE_ROWS = 5
POSE_SPACING = 8
EVERYTHING = Focus()


class Match(NamedTuple):
    cost: float  # the mean distance between aligned frames, plus what the warping cost
    start: int  # frames of the candidate, the end excluded
    end: int


@dataclass(frozen=True, eq=False)
class Aligner:
    """One query, ready to be compared with many candidates."""

    vectors: np.ndarray  # (compared frames, values)
    at: np.ndarray  # (compared frames,) their numbers in the query
    length: int  # of the query, in frames
    step: int  # between the frames of a candidate that are compared
    focus: Focus

    def _distances(self, candidate: Motion) -> np.ndarray:
        """(compared frames of the query, those of the candidate)"""
        theirs = self.focus.frame_vectors(motion_to_frames(candidate, np.arange(0, len(candidate), self.step)))
        # Measured from a point near them, so that the matrix product does not round small distances away.
        origin = self.vectors[len(self.vectors) // 2]
        return np.sqrt(squared_distances(self.vectors - origin, theirs - origin))

    def matches(self, candidate: Motion, count: int) -> list[Match]:
        """Up to `count` matches that barely overlap, the best first."""
        restart_cost = RESTART_COST if len(candidate) < LOOP_SHARE * self.length else math.inf
        all_costs, all_starts = warp(self._distances(candidate), restart_cost)
        costs = all_costs[-1] / len(self.vectors)  # of the best path that ends at each compared frame
        starts = all_starts[-1]
        matches: list[Match] = []
        while len(matches) < count:
            last = int(costs.argmin())
            first = int(starts[last])
            cost = float(costs[last])
            if cost == math.inf:
                break
            if first == RESTARTED:
                return [*matches, self._refined(candidate, Match(cost, 0, len(candidate)))]
            matches.append(self._refined(candidate, Match(cost, *self._frame_range(first, last, len(candidate)))))
            costs[self._overlapping(starts, first, last)] = math.inf
        return matches

    def _frame_range(self, first: int, last: int, frames: int) -> tuple[int, int]:
        """The frames, of so many, that a path from `first` to `last` covers once the query's ends are put back."""
        start = first * self.step - int(self.at[0])
        end = last * self.step + self.length - int(self.at[-1])
        return max(start, 0), min(end, frames)

    def _overlapping(self, starts: np.ndarray, first: int, last: int) -> np.ndarray:
        """Which paths repeat the one from `first` to `last`, given where the path that ends at each frame `starts`."""
        allowance = (last - first) // OVERLAP_DIVISOR
        if len(self.vectors) < POSE_ROWS:
            allowance -= POSE_SPACING
        ends = np.arange(len(starts))
        return (ends >= first + allowance) & (starts <= last - allowance)

    def _refined(self, candidate: Motion, match: Match) -> Match:
        """A coarse step can miss an exact copy by a frame or two, so unwarped shifts are tried at the full rate."""
        shifts = np.arange(
            max(match.start - self.step, 0), min(match.start + self.step, len(candidate) - self.length) + 1
        )
        is_unwarped = abs(match.end - match.start - self.length) <= 2 * self.step
        if self.step == 1 or not is_unwarped or not len(shifts):
            return match
        theirs = self.focus.frame_vectors(motion_to_frames(candidate, (shifts[:, None] + self.at).ravel()))
        costs = norm(theirs.reshape(len(shifts), *self.vectors.shape) - self.vectors).mean(axis=1)
        start = int(shifts[costs.argmin()])
        return Match(float(costs.min()), start, start + self.length) if costs.min() < match.cost else match

    def path(self, candidate: Motion) -> np.ndarray:
        """(frames of the query,): for each, the fractional frame of the candidate that goes with it."""
        costs, _ = warp(self._distances(candidate), math.inf)
        return np.interp(np.arange(self.length), self.at, backtrack(costs) * self.step)


def make_aligner(query: Motion, focus: Focus = EVERYTHING) -> Aligner:
    """Choose the frames of the query to compare, and measure them."""
    step = math.ceil(len(query) / FULL_RATE_FRAMES)
    # The ends are left out: their velocities lack neighbours, which the same frames have inside a longer take.
    edge = math.ceil(RATE_REACH / step) * step if len(query) > 4 * RATE_REACH else 0
    at = np.arange(edge, len(query) - edge, OWN_STEP * step)
    return Aligner(focus.frame_vectors(motion_to_frames(query, at)), at, len(query), step, focus)
