"""Subsequence dynamic time warping: the cheapest way to lay a whole query on any stretch of a candidate.

The query has half the candidate's frame rate, so a step of two candidate frames for each of its own is its own tempo.
Steps of none to four are allowed, at a cost. Each cell waits for the row before it, so the loop is compiled.
"""

import numpy as np

from mocapstyle.compiled import compiled

OWN_STEP = 2
MAX_STEP = 4
WARP_COST = 0.25  # for each frame by which a step is longer or shorter than OWN_STEP
RESTARTED = -1  # in place of the start of a path that jumped


@compiled()
def warp(distances: np.ndarray, restart_cost: float) -> tuple[np.ndarray, np.ndarray]:
    """For `distances` (query frames, candidate frames) in float32, two arrays of that shape.

    The first has the least summed cost of a path that reaches each cell, and the second the candidate frame at which
    that path began. For `restart_cost`, which may be infinite, a path may jump to any frame.
    """
    rows, columns = distances.shape
    costs = np.empty((rows, columns), np.float32)
    starts = np.empty((rows, columns), np.int32)
    for column in range(columns):
        costs[0, column] = distances[0, column]
        starts[0, column] = column
    for row in range(1, rows):
        after_restart = costs[row - 1].min() + restart_cost if restart_cost < np.inf else np.inf
        for column in range(columns):
            best = np.float32(after_restart)
            start = RESTARTED
            for step in range(MAX_STEP + 1):
                if step <= column:
                    cost = costs[row - 1, column - step] + np.float32(WARP_COST * abs(step - OWN_STEP))
                    origin = starts[row - 1, column - step]
                    start = origin if cost < best else start
                    best = min(cost, best)
            costs[row, column] = best + distances[row, column]
            starts[row, column] = start
    return costs, starts


def backtrack(costs: np.ndarray) -> np.ndarray:
    """(query frames,): the candidate frames on the cheapest path through the `costs` of a `warp` without restarts."""
    path = [int(costs[-1].argmin())]
    for earlier in costs[-2::-1]:
        steps = np.arange(min(path[-1], MAX_STEP) + 1)
        arrivals = earlier[path[-1] - steps] + WARP_COST * np.abs(steps - OWN_STEP)
        path.append(path[-1] - int(arrivals.argmin()))
    return np.array(path[::-1])
