"""Exact time alignment of a whole query with the best stretches of a candidate."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mocapstyle.compiled import compiled, subroutine
from mocapstyle.images.frames import PART, REACH, WIDTH, arrays_to_frames, motion_to_frames
from mocapstyle.images.statistics import DOING_WIDTH, doing_values
from mocapstyle.motion.halves import bits_of, widen_into
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.parallel import aside

FULL_RATE_FRAMES = 240  # longer queries are compared at a coarser step
WARP_COST = 0.25  # for each step faster or slower than the query
RESTART_COST = 3.0  # for going round a loop again
WEIGHTS = {"pose": 0.5, "velocity": 1.5, "ends": 1.0, "travel": 0.7, "height": 3.0, "turn": 0.15, "rise": 0.5}
_VELOCITY = (PART["velocity"].start, PART["velocity"].stop)
_PADDED = -(-WIDTH // 16) * 16  # values in a weighed frame


class Match(NamedTuple):
    cost: float
    start: int
    end: int
    doing: np.ndarray  # the `doing_values` of those frames


def _weights() -> np.ndarray:
    weights = np.empty(WIDTH, np.float32)
    for name, part in PART.items():
        weights[part] = WEIGHTS[name]
    return weights


@compiled(fastmath=True)
def _weigh(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Apply the weights, and flatten the size of the velocities: effort is style."""
    out = np.zeros((len(frames), _PADDED), np.float32)
    for frame in range(len(frames)):
        size = np.float32(0)
        for value in range(_VELOCITY[0], _VELOCITY[1]):
            size += frames[frame, value] * frames[frame, value] * np.float32(weights[value] > 0)
        soft = np.float32(1) / (np.sqrt(size) + np.float32(1))
        for value in range(WIDTH):
            scale = soft if _VELOCITY[0] <= value < _VELOCITY[1] else np.float32(1)
            out[frame, value] = frames[frame, value] * weights[value] * scale
    return out


@subroutine(fastmath=True)
def _squared_distances(query: np.ndarray, candidate: np.ndarray, out: np.ndarray) -> None:
    """From four frames of the query to each of the candidate's. At these sizes it is quicker than a matrix product."""
    for column in range(len(candidate)):
        a = b = c = d = np.float32(0)
        for value in range(_PADDED):
            own = candidate[column, value]
            w, x, y, z = query[0, value] - own, query[1, value] - own, query[2, value] - own, query[3, value] - own
            a, b, c, d = a + w * w, b + x * x, c + y * y, d + z * z
        out[0, column], out[1, column], out[2, column], out[3, column] = a, b, c, d


@compiled(fastmath=True)
def _warp(query: np.ndarray, candidate: np.ndarray, restart: float, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate frame, the least mean cost of ending there and where that path began (-1 if it restarted).

    The query has half the candidate's rate, so a step of two frames is its own tempo; none to four are allowed.
    `table`, unless it is empty, receives the costs after each query frame.
    """
    rows, columns = len(query), len(candidate)
    four, apart = np.zeros((4, _PADDED), np.float32), np.empty((4, columns), np.float32)
    cost, following = np.full(columns + 4, 1e9, np.float32), np.full(columns + 4, 1e9, np.float32)
    began, begins = np.zeros(columns + 4, np.int32), np.zeros(columns + 4, np.int32)
    once, twice, afresh = np.float32(WARP_COST), np.float32(2 * WARP_COST), np.float32(0)
    for row in range(rows):
        if row % 4 == 0:
            for ahead in range(min(rows - row, 4)):
                for value in range(_PADDED):
                    four[ahead, value] = query[row + ahead, value]
            _squared_distances(four, candidate, apart)
        distances = apart[row % 4]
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
            following[column + 4] = best + np.sqrt(distances[column])
            begins[column + 4] = origin
        cost, following, began, begins = following, cost, begins, began
        for column in range(columns if len(table) else 0):
            table[row, column] = cost[column + 4]
        afresh = np.float32(1e9)
        if restart < 1e9:
            for column in range(columns):
                afresh = min(afresh, cost[column + 4] + np.float32(restart))
    return cost[4:] / rows, began[4:]


@subroutine(fastmath=True)
def _unwarped_cost(query: np.ndarray, candidate: np.ndarray) -> float:
    total = 0.0
    for row in range(len(query)):
        size = np.float32(0)
        for value in range(_PADDED):
            size += (query[row, value] - candidate[row, value]) * (query[row, value] - candidate[row, value])
        total += np.sqrt(size)
    return total / len(query)


@subroutine()
def _match(
    aligner: "Aligner", pose: np.ndarray, heading: np.ndarray, root: np.ndarray, found: np.ndarray, doing: np.ndarray
) -> None:
    """Fill in `found` with the cost, start and end of the best matches in one motion that barely overlap, and `doing`
    with what is done in each."""
    query, at, length, step, weights = aligner
    frames = arrays_to_frames(pose, heading, root, np.arange(0, len(pose), step))
    # A candidate shorter than the query may be a loop, and is allowed to play again.
    restart = RESTART_COST if len(pose) < 0.75 * length else 1e9
    costs, began = _warp(query, _weigh(frames, weights), restart, np.empty((0, 0), np.float32))
    for number in range(len(found)):
        last = 0
        for column in range(len(costs)):
            last = column if costs[column] < costs[last] else last
        cost, first, start, end = float(costs[last]), began[last], 0, len(pose)
        if cost >= 1e6:
            return
        if first >= 0:
            start, end = max(first * step - at[0], 0), min(last * step + length - at[-1], len(pose))
        # A coarse step can miss an exact copy by a frame or two, so unwarped shifts are tried at the full rate.
        if step > 1 and abs(end - start - length) <= 2 * step:
            for shift in range(max(start - step, 0), min(start + step, len(pose) - length) + 1):
                own = _unwarped_cost(query, _weigh(arrays_to_frames(pose, heading, root, at + shift), weights))
                if own < cost:
                    cost, start, end = own, shift, shift + length
        found[number, 0], found[number, 1], found[number, 2] = cost, start, end
        summary = doing_values(
            frames[start:end] if step == 1 else arrays_to_frames(pose, heading, root, np.arange(start, end, 1))
        )
        for value in range(len(summary)):
            doing[number, value] = summary[value]
        slack = (last - first) // 5 - (8 if len(query) < 5 else 0)
        for column in range(len(costs)):
            if first < 0 or (column >= first + slack and began[column] <= last - slack):
                costs[column] = 1e9


@compiled()
def _match_each(
    aligner: "Aligner",
    bits: np.ndarray,
    heading: np.ndarray,
    root: np.ndarray,
    bounds: np.ndarray,
    found: np.ndarray,
    doing: np.ndarray,
) -> None:
    """`_match` for motions laid end to end. `bounds` is (2, n + 1): where their frames, and their results, begin."""
    for n in range(bounds.shape[1] - 1):
        first, stop, own = bounds[0, n], bounds[0, n + 1], slice(bounds[1, n], bounds[1, n + 1])
        pose = np.empty((stop - first, bits.shape[1], 3), np.float32)
        widen_into(pose.reshape(-1), bits[first:stop].reshape(-1))
        _match(aligner, pose, heading[first:stop], root[first:stop], found[own], doing[own])


class Aligner(NamedTuple):
    """One query, ready to be compared with many candidates."""

    rows: np.ndarray  # the compared frames
    at: np.ndarray  # their numbers in the query
    length: int
    step: int
    weights: np.ndarray

    def matches(self, candidates: Sequence[Packed], count: int, here: bool) -> Callable[[], list[list[Match]]]:
        """A function that gives up to `count` matches in each candidate that barely overlap, best first. Unless `here`,
        another thread begins on them at once."""
        pose, heading, root = map(np.concatenate, zip(*candidates, strict=True))
        lengths = [len(each.pose) for each in candidates]
        places = [0, *accumulate(min(count, length) for length in lengths)]
        bounds = np.array([[0, *accumulate(lengths)], places])
        found, doing = np.full((places[-1], 3), np.inf), np.empty((places[-1], DOING_WIDTH), np.float32)
        work = partial(_match_each, self, bits_of(pose), heading, root, bounds, found, doing)
        wait = work if here else aside(work).result

        def finish() -> list[list[Match]]:
            wait()
            rows = found.tolist()
            return [
                [
                    Match(rows[n][0], int(rows[n][1]), int(rows[n][2]), doing[n])
                    for n in range(*own)
                    if rows[n][0] < np.inf
                ]
                for own in pairwise(places)
            ]

        return finish

    def path(self, candidate: Motion) -> np.ndarray:
        """For each frame of the query, the candidate's frame that goes with it."""
        frames = _weigh(motion_to_frames(candidate, np.arange(0, len(candidate), self.step)), self.weights)
        table = np.empty((len(self.rows), len(frames)), np.float32)
        columns = [int(_warp(self.rows, frames, 1e9, table)[0].argmin())]
        for costs in table[-2::-1]:
            steps = np.arange(min(columns[-1], 4) + 1)
            columns.append(columns[-1] - int((costs[columns[-1] - steps] + WARP_COST * np.abs(steps - 2)).argmin()))
        return np.interp(np.arange(self.length), self.at, np.array(columns[::-1]) * self.step)


def make_aligner(query: Motion, mask: np.ndarray | None = None) -> Aligner:
    """`mask` picks the frame values that count."""
    weights = _weights() if mask is None else _weights() * mask
    step = -(-len(query) // FULL_RATE_FRAMES)
    # The ends are left out: their velocities lack neighbours, which the same frames have inside a longer take.
    edge = -(-REACH // step) * step if len(query) > 4 * REACH else 0
    at = np.arange(edge, len(query) - edge, 2 * step)
    return Aligner(_weigh(motion_to_frames(query, at), weights), at, len(query), step, weights)
