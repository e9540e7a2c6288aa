"""A BVH file as written."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

CHANNELS = tuple(axis + kind for kind in ("position", "rotation", "scale") for axis in "XYZ")


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints and End Sites, parents first. An End Site is a node with no name."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    offsets: np.ndarray  # (nodes, 3)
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
    def rig(self) -> str:
        """An id shared by all files with these joint names and parents, whatever their bone lengths."""
        links = sorted(
            f"{name}\t{self.names[p] if p >= 0 else ''}"
            for name, p in zip(self.names, self.parents, strict=True)
            if name
        )
        return xxhash.xxh32_hexdigest("\n".join(links).encode())

    def label(self, node: int) -> str:
        return self.names[node] or f"{self.names[self.parents[node]]} (End Site)"


@dataclass(frozen=True, eq=False)
class Take:
    """A skeleton and its rows. Damaged and thinned-out rows are absent, so each row carries its frame number."""

    skeleton: Skeleton
    fps: float
    frames: int
    values: np.ndarray  # (rows, width)
    numbers: np.ndarray  # (rows,)
    notes: tuple[str, ...] = ()
