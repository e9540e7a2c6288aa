"""Forward kinematics on a file's own skeleton."""

import math

import numpy as np

from mocapstyle.bvh.take import Take
from mocapstyle.compiled import compiled


def spread_rows(take: Take, count: int = 24) -> np.ndarray:
    """Up to `count` rows from all over the take. The first is left out, as it is often a calibration pose."""
    rows = len(take.values)
    return np.linspace(min(1, rows - 1), rows - 1, max(1, min(count, rows - 1))).round().astype(np.int64)


def base_offsets(take: Take) -> np.ndarray:
    """(nodes, 3): what is left of each OFFSET for the position channels to be added to.

    Most exporters write the whole bone into the channels, which then replace the OFFSET; some write only the
    change. The channels tell which: they lie near the OFFSET in the first case and near zero in the second.
    """
    skeleton = take.skeleton
    columns = np.flatnonzero(skeleton.codes < 3)
    nodes, axes = np.searchsorted(skeleton.columns, columns, side="right") - 1, skeleton.codes[columns]
    replaced = np.zeros(skeleton.offsets.shape, bool)
    replaced[nodes, axes] = True
    bones = replaced.any(axis=1) & (np.array(skeleton.parents) >= 0) & skeleton.offsets.any(axis=1)
    if bones.any():
        typical = np.zeros_like(skeleton.offsets)
        typical[nodes, axes] = np.median(take.values[spread_rows(take)][:, columns], axis=0)
        size = np.linalg.norm(typical[bones], axis=1)
        length = np.linalg.norm((skeleton.offsets * replaced)[bones], axis=1)
        adds = size < 0.5 * length
        replaced[bones] &= ~(adds.mean() > 0.5) & (size > 0.02 * length)[:, None]
    return np.where(replaced, 0.0, skeleton.offsets)


def take_to_positions(take: Take, rows: np.ndarray | None = None) -> np.ndarray:
    """(rows, nodes, 3): world positions in the file's own units and axes."""
    nodes = np.arange(len(take.skeleton.parents))
    rows = np.arange(len(take.values)) if rows is None else rows
    return locate(take, base_offsets(take), rows, nodes, np.zeros((len(nodes), 3)))


def locate(take: Take, offsets: np.ndarray, rows: np.ndarray, nodes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(rows, n, 3): the world positions of `points` (n, 3), each given in the frame of one of `nodes` (n,)."""
    skeleton = take.skeleton
    return _locate(
        take.values, rows, np.array(skeleton.parents), offsets, skeleton.columns, skeleton.codes, nodes, points
    )


@compiled(fastmath=True)
def _locate(
    values: np.ndarray,
    rows: np.ndarray,
    parents: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    nodes: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    needed = np.zeros(len(parents) + 1, np.bool_)
    for node in nodes:
        needed[node] = True
    for node in range(len(parents) - 1, -1, -1):
        needed[parents[node]] |= needed[node]
    # Each frame is a 3 x 4 matrix. The spare last one is the world, which a parent of -1 selects.
    frames = np.zeros((len(parents) + 1, 3, 4))
    for axis in range(3):
        frames[-1, axis, axis] = 1.0
    result = np.empty((len(rows), len(nodes), 3))
    for index in range(len(rows)):
        row = values[rows[index]]
        for node in range(len(parents)):
            if not needed[node]:
                continue
            own, above = frames[node], frames[parents[node]]
            for i in range(3):
                own[i, 3] = above[i, 3]
                for j in range(3):
                    own[i, j] = above[i, j]
                    own[i, 3] += above[i, j] * offsets[node, j]
            for column in range(columns[node], columns[node + 1]):
                code, value = codes[column], row[column]
                if code < 3:
                    for i in range(3):
                        own[i, 3] += above[i, code] * value
                elif code < 6 and value != 0:
                    angle = np.float32(value * (math.pi / 180))
                    cos, sin = math.cos(angle), math.sin(angle)
                    a, b = (code + 1) % 3, (code + 2) % 3
                    for i in range(3):
                        own[i, a], own[i, b] = cos * own[i, a] + sin * own[i, b], cos * own[i, b] - sin * own[i, a]
        for n in range(len(nodes)):
            own = frames[nodes[n]]
            for i in range(3):
                result[index, n, i] = (
                    own[i, 3] + own[i, 0] * points[n, 0] + own[i, 1] * points[n, 1] + own[i, 2] * points[n, 2]
                )
    return result
