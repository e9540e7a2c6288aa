"""Exact time alignment of a whole query with the best stretches of a candidate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.images.frames import PART, REACH, WIDTH, motion_to_frames
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import norm

FULL_RATE_FRAMES = 240  # longer queries are compared at a coarser step
WARP_COST = 0.25  # for each step faster or slower than the query
RESTART_COST = 3.0  # for going round a loop again
WEIGHTS = {"pose": 0.5, "velocity": 1.5, "ends": 1.0, "travel": 0.7, "height": 3.0, "turn": 0.15, "rise": 0.5}
_VELOCITY = (PART["velocity"].start, PART["velocity"].stop)
_NO_TABLE = np.zeros((0, 0), np.float32)


class Match(NamedTuple):
    cost: float
    start: int
    end: int


def _weights() -> np.ndarray:
    weights = np.empty(WIDTH, np.float32)
    for name, part in PART.items():
        weights[part] = WEIGHTS[name]
    return weights


@compiled(fastmath=True)
def _weigh(frames: np.ndarray, weights: np.ndarray, low: int, high: int) -> np.ndarray:
    """Apply the weights, and flatten the size of the velocities in columns `low` to `high`: effort is style."""
    out = np.empty((len(frames), len(weights)), np.float32)
    for frame in range(len(frames)):
        size = np.float32(0)
        for value in range(low, high):
            size += frames[frame, value] ** 2 * (weights[value] > 0)
        soft = np.float32(1 / (np.sqrt(size) + 1))
        for value in range(len(weights)):
            out[frame, value] = frames[frame, value] * weights[value]
        for value in range(low, high):
            out[frame, value] *= soft
    return out


@compiled(fastmath=True)
def _warp(
    query: np.ndarray, candidate: np.ndarray, products: np.ndarray, warp: float, restart: float, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate frame, the least mean cost of ending there and where that path began (-1 if it restarted).

    The query has half the candidate's rate, so a step of two frames is its own tempo; none to four are allowed.
    `table`, unless it is empty, receives the costs after each query frame.
    """
    rows, columns = products.shape
    sizes = np.zeros(columns, np.float32)
    for column in range(columns):
        for value in range(candidate.shape[1]):
            sizes[column] += candidate[column, value] ** 2
    cost, following = np.full(columns + 4, 1e9, np.float32), np.full(columns + 4, 1e9, np.float32)
    began, begins = np.zeros(columns + 4, np.int32), np.zeros(columns + 4, np.int32)
    once, twice, afresh = np.float32(warp), np.float32(2 * warp), np.float32(0)
    for row in range(rows):
        size = np.float32(0)
        for value in range(query.shape[1]):
            size += query[row, value] ** 2
        for column in range(columns):
            best, origin = afresh, np.int32(column if row == 0 else -1)
            if cost[column] + twice < best:
                best, origin = cost[column] + twice, began[column]
            if cost[column + 4] + twice < best:
                best, origin = cost[column + 4] + twice, began[column + 4]
            if cost[column + 1] + once < best:
                best, origin = cost[column + 1] + once, began[column + 1]
            if cost[column + 3] + once < best:
                best, origin = cost[column + 3] + once, began[column + 3]
            if cost[column + 2] <= best:
                best, origin = cost[column + 2], began[column + 2]
            following[column + 4] = best + np.sqrt(max(size + sizes[column] - 2 * products[row, column], np.float32(0)))
            begins[column + 4] = origin
        cost, following, began, begins = following, cost, begins, began
        for column in range(columns if len(table) else 0):
            table[row, column] = cost[column + 4]
        afresh = np.float32(1e9)
        if restart < 1e9:
            for column in range(columns):
                afresh = min(afresh, cost[column + 4] + np.float32(restart))
    return cost[4:] / rows, began[4:]


@dataclass(frozen=True, eq=False)
class Aligner:
    """One query, ready to be compared with many candidates."""

    rows: np.ndarray  # the compared frames
    at: np.ndarray  # their numbers in the query
    length: int
    step: int
    weights: np.ndarray

    def matches(self, frames: np.ndarray, count: int) -> list[Match]:
        """Up to `count` matches that barely overlap, best first, in a candidate's `motion_to_frames`."""
        candidate = _weigh(frames[:: self.step].copy(), self.weights, *_VELOCITY)
        # A candidate shorter than the query may be a loop, and is allowed to play again.
        restart = RESTART_COST if len(frames) < 0.75 * self.length else 1e9
        costs, began = _warp(self.rows, candidate, self.rows @ candidate.T, WARP_COST, restart, _NO_TABLE)
        found: list[Match] = []
        while len(found) < count and costs[last := int(costs.argmin())] < 1e6:
            first = int(began[last])
            start, end = first * self.step - int(self.at[0]), last * self.step + self.length - int(self.at[-1])
            match = Match(
                float(costs[last]), *((max(start, 0), min(end, len(frames))) if first >= 0 else (0, len(frames)))
            )
            found.append(self._refine(frames, match) if self.step > 1 else match)
            if len(found) < count:
                slack = (last - first) // 5 - (8 if len(self.rows) < 5 else 0)
                costs[((np.arange(len(costs)) >= first + slack) & (began <= last - slack)) | (first < 0)] = 1e9
        return found

    def path(self, frames: np.ndarray) -> np.ndarray:
        """For each frame of the query, the candidate's frame that goes with it."""
        candidate = _weigh(frames[:: self.step].copy(), self.weights, *_VELOCITY)
        table = np.empty((len(self.rows), len(candidate)), np.float32)
        columns = [int(_warp(self.rows, candidate, self.rows @ candidate.T, WARP_COST, 1e9, table)[0].argmin())]
        for costs in table[-2::-1]:
            steps = np.arange(min(columns[-1], 4) + 1)
            columns.append(columns[-1] - int((costs[columns[-1] - steps] + WARP_COST * np.abs(steps - 2)).argmin()))
        return np.interp(np.arange(self.length), self.at, np.array(columns[::-1]) * self.step)

    def _refine(self, frames: np.ndarray, match: Match) -> Match:
        """A coarse step can miss an exact copy by a frame or two, so unwarped shifts are tried at the full rate."""
        if abs(match.end - match.start - self.length) > 2 * self.step:
            return match
        for start in range(
            max(match.start - self.step, 0), min(match.start + self.step, len(frames) - self.length) + 1
        ):
            apart = _weigh(frames[start + self.at], self.weights, *_VELOCITY) - self.rows
            match = min(match, Match(float(norm(apart).mean()), start, start + self.length))
        return match


def make_aligner(query: Motion, mask: np.ndarray | None = None) -> Aligner:
    """`mask` picks the frame values that count."""
    weights = _weights() if mask is None else _weights() * mask
    step = -(-len(query) // FULL_RATE_FRAMES)
    # The ends are left out: their velocities lack neighbours, which the same frames have inside a longer take.
    edge = -(-REACH // step) * step if len(query) > 4 * REACH else 0
    at = np.arange(edge, len(query) - edge, 2 * step)
    return Aligner(_weigh(motion_to_frames(query)[at], weights, *_VELOCITY), at, len(query), step, weights)
