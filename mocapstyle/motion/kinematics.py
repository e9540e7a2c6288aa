"""Forward kinematics on a file's own skeleton."""

import math

import numpy as np

from mocapstyle.compiled import compiled, subroutine
from mocapstyle.formats.bvh.take import Take
from mocapstyle.motion.vectors import evenly, median, norm

_BLOCK = 64  # rows posed side by side


def spread_rows(take: Take, count: int = 24) -> np.ndarray:
    """Up to `count` rows from all over the take. The first is left out, as it is often a calibration pose."""
    rows = len(take.values)
    return evenly(min(1, rows - 1), rows - 1, max(1, min(count, rows - 1)))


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
        typical[nodes, axes] = median(take.values[spread_rows(take)][:, columns])
        size = norm(typical[bones])
        length = norm((skeleton.offsets * replaced)[bones])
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


@subroutine(fastmath=True, inline="always")
def _cos_sin(degrees: float) -> tuple[float, float]:
    """To 1e-7, by a series for the half angle. Unlike the system's functions, it can do several angles at once."""
    half = (degrees / 360 - np.rint(degrees / 360)) * math.pi
    square = half * half
    cos = sin = 1.0
    for order in (12, 10, 8, 6, 4, 2):
        cos, sin = 1 - cos * square / (order * (order - 1)), 1 - sin * square / (order * (order + 1))
    sin *= half
    return 1 - 2 * sin * sin, 2 * sin * cos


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
    # Each frame is a 3 x 4 matrix, for a block of rows. The spare last one is the world, which a parent of -1 selects.
    frames = np.zeros((len(parents) + 1, 3, 4, _BLOCK))
    for axis in range(3):
        for n in range(_BLOCK):
            frames[-1, axis, axis, n] = 1.0
    value, cos, sin = np.zeros(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    result = np.empty((len(rows), len(nodes), 3))
    for first in range(0, len(rows), _BLOCK):
        count = min(len(rows) - first, _BLOCK)
        for node in range(len(parents)):
            if not needed[node]:
                continue
            own, above = frames[node], frames[parents[node]]
            x, y, z = offsets[node, 0], offsets[node, 1], offsets[node, 2]
            for i in range(3):
                for j in range(3):
                    for n in range(count):
                        own[i, j, n] = above[i, j, n]
                for n in range(count):
                    own[i, 3, n] = above[i, 3, n] + above[i, 0, n] * x + above[i, 1, n] * y + above[i, 2, n] * z
            for column in range(columns[node], columns[node + 1]):
                code = codes[column]
                for n in range(count):
                    value[n] = values[rows[first + n], column]
                if code < 3:
                    for i in range(3):
                        for n in range(count):
                            own[i, 3, n] += above[i, code, n] * value[n]
                elif code < 6:
                    for n in range(count):
                        cos[n], sin[n] = _cos_sin(value[n])
                    for i in range(3):
                        a, b = own[i, (code + 1) % 3], own[i, (code + 2) % 3]
                        for n in range(count):
                            a[n], b[n] = cos[n] * a[n] + sin[n] * b[n], cos[n] * b[n] - sin[n] * a[n]
        for place in range(len(nodes)):
            own, x, y, z = frames[nodes[place]], points[place, 0], points[place, 1], points[place, 2]
            for i in range(3):
                for n in range(count):
                    result[first + n, place, i] = own[i, 3, n] + own[i, 0, n] * x + own[i, 1, n] * y + own[i, 2, n] * z
    return result
