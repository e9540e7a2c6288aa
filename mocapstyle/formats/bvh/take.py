"""A BVH file's channels and rows, as written."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstyle.compiled import compiled, plain
from mocapstyle.formats import take as base
from mocapstyle.motion.vectors import median, norm

CHANNELS = tuple(axis + kind for kind in ("position", "rotation", "scale") for axis in "XYZ")
FIRST_ROTATION = CHANNELS.index("Xrotation")
FIRST_SCALE = CHANNELS.index("Xscale")

# As shares of a bone's OFFSET, the sizes below which its position channels hold only a change to it, or nothing.
CHANGE_SHARE = 0.5
UNUSED_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class BvhSkeleton(base.Skeleton):
    channels: tuple[tuple[int, ...], ...]  # for each node, indices into CHANNELS in the file's order

    @cached_property
    def columns(self) -> np.ndarray:
        """(nodes + 1,): node i owns the values `columns[i]:columns[i + 1]` of a row."""
        return np.cumsum([0, *map(len, self.channels)])

    @cached_property
    def codes(self) -> np.ndarray:
        """(width,): the channel in each column."""
        return np.array([code for codes in self.channels for code in codes], dtype=np.int64)

    @property
    def width(self) -> int:
        return len(self.codes)

    @cached_property
    def position_columns(self) -> np.ndarray:
        """(nodes, 3): the column of each position channel, or -1."""
        columns = np.flatnonzero(self.codes < FIRST_ROTATION)
        found = np.full(self.offsets.shape, -1)
        found[np.searchsorted(self.columns, columns, side="right") - 1, self.codes[columns]] = columns
        return found

    @cached_property
    def sliding_bones(self) -> np.ndarray:
        """(n,): the nodes below a root that have both an OFFSET and position channels."""
        slides = (self.position_columns >= 0).any(axis=1)
        return np.flatnonzero(slides & (np.array(self.parents) >= 0) & self.offsets.any(axis=1))


@dataclass(frozen=True, eq=False, kw_only=True)
class BvhTake(base.Take):
    """Damaged and unselected rows are absent. A frame that has no row repeats the one before it."""

    skeleton: BvhSkeleton
    values: np.ndarray  # (len(numbers), width) in the file's length unit and in degrees

    def rows_at(self, frames: np.ndarray) -> np.ndarray:
        """(frames,): the row of `values` for each frame number."""
        return np.maximum(self.numbers.searchsorted(frames, side="right") - 1, 0)

    def typical_positions(self, nodes: np.ndarray) -> np.ndarray:
        """(nodes, 3): the median of each position channel; 0 where there is none."""
        columns = self.skeleton.position_columns[nodes]
        return median(self.values[self.sample_rows()])[columns] * (columns >= 0)

    @cached_property
    def base_offsets(self) -> np.ndarray:
        """(nodes, 3): what is left of each OFFSET for the position channels to be added to.

        Most exporters write the whole bone into the channels, which then replace the OFFSET; some write only the
        change. The channels tell which: they lie near the OFFSET in the first case and near zero in the second.
        """
        skeleton = self.skeleton
        replaced = skeleton.position_columns >= 0
        bones = skeleton.sliding_bones
        if len(bones):
            size = norm(self.typical_positions(bones))
            length = norm(skeleton.offsets[bones] * replaced[bones])
            hold_changes = np.count_nonzero(size < CHANGE_SHARE * length) > len(bones) / 2
            replaced[bones] &= (not hold_changes) & (size > UNUSED_SHARE * length)[:, None]
        return np.where(replaced, 0.0, skeleton.offsets)

    def local_transforms(self, frames: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        skeleton = self.skeleton
        rows = self.rows_at(frames)
        return _rows_to_transforms(plain(self.values), rows, nodes, self.base_offsets, skeleton.columns, skeleton.codes)


@compiled(fastmath=True)
def _rows_to_transforms(
    values: np.ndarray, rows: np.ndarray, nodes: np.ndarray, offsets: np.ndarray, columns: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Rotations compose in the order of their columns. Scale channels are ignored, as other programs ignore them."""
    local = np.zeros((len(rows), len(nodes), 3, 4))
    for n in range(len(rows)):
        for place in range(len(nodes)):
            node = nodes[place]
            for axis in range(3):
                local[n, place, axis, axis] = 1.0
                local[n, place, axis, 3] = offsets[node, axis]
            for column in range(columns[node], columns[node + 1]):
                code = codes[column]
                value = np.float64(values[rows[n], column])
                if code < FIRST_ROTATION:
                    local[n, place, code, 3] += value
                elif code < FIRST_SCALE and value != 0:
                    cos = math.cos(math.radians(value))
                    sin = math.sin(math.radians(value))
                    first = (code + 1) % 3
                    second = (code + 2) % 3
                    for axis in range(3):
                        a = local[n, place, axis, first]
                        b = local[n, place, axis, second]
                        local[n, place, axis, first] = cos * a + sin * b
                        local[n, place, axis, second] = cos * b - sin * a
    return local
