"""Immutable HDF5 shards. One holds the poses of a batch of clips; beside it, one for each model holds their vectors."""

import io
import mmap
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import h5py
import numpy as np
import xxhash

from mocapstyle.errors import DamagedIndexError
from mocapstyle.models.embed import Summaries, Vectors
from mocapstyle.motion.motion import Motion
from mocapstyle.store.files import publish
from mocapstyle.store.layout import Layout

Arrays = dict[str, np.ndarray]
Places = dict[str, tuple[tuple[int, ...], np.dtype, int]]
_DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError)
_OPEN_SHARDS = 96  # each map holds a file descriptor, and macOS allows 256


def _checksum(arrays: Arrays) -> str:
    digest = xxhash.xxh3_64()
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def _write(path: Path, arrays: Arrays) -> None:
    buffer = io.BytesIO()  # built in memory: HDF5 itself does not survive a full disk
    with h5py.File(buffer, "w") as file:
        for name, values in arrays.items():
            file[name] = values
        file.attrs["checksum"] = _checksum(arrays)
    publish(path, buffer.getbuffer())


def _describe(path: Path) -> tuple[Places, str]:
    """Where each dataset lies in the file, and their checksum."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            sets = {name: h5py.h5d.open(file.id, name.encode()) for name in file}
            return {name: (each.shape, each.dtype, each.get_offset()) for name, each in sets.items()}, file.attrs[
                "checksum"
            ]
    except _DAMAGE as error:
        raise DamagedIndexError(path) from error


def _map(path: Path, places: Places) -> Arrays:
    """Datasets are contiguous and never change, so they are mapped and only the pages in use are read."""
    try:
        with path.open("rb", buffering=0) as stream:
            data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return {name: np.ndarray(shape, dtype, data, offset) for name, (shape, dtype, offset) in places.items()}
    except _DAMAGE as error:
        raise DamagedIndexError(path) from error


def is_sound(path: Path) -> bool:
    try:
        places, checksum = _describe(path)
        return _checksum(_map(path, places)) == checksum
    except DamagedIndexError:
        return False


def _bounds(parts: Sequence[Motion] | Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts)])


class Shards:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout

        @cache
        def locate(shard: int, model: str) -> tuple[Path, Places]:
            path = layout.vectors(shard, model) if model else layout.poses(shard)
            return path, _describe(path)[0]

        self._open = lru_cache(_OPEN_SHARDS)(lambda shard, model="": _map(*locate(shard, model)))

    def write_motions(self, shard: int, motions: Sequence[Motion]) -> None:
        arrays = {
            name: np.concatenate([getattr(motion, name) for motion in motions]) for name in ("pose", "heading", "root")
        }
        _write(
            self.layout.poses(shard), arrays | {"pose": arrays["pose"].astype(np.float16), "bounds": _bounds(motions)}
        )

    def write_vectors(self, shard: int, model: str, vectors: Sequence[Vectors]) -> None:
        windows = [each.windows for each in vectors]
        summaries = {name: np.stack([each.summaries[name] for each in vectors]) for name in vectors[0].summaries}
        _write(
            self.layout.vectors(shard, model),
            summaries | {"windows": np.concatenate(windows), "bounds": _bounds(windows)},
        )

    def motion(self, shard: int, slot: int, frames: slice = slice(None)) -> Motion:
        arrays = self._open(shard)
        own = slice(*arrays["bounds"][slot : slot + 2])
        return Motion(*(arrays[name][own][frames].astype(np.float32) for name in ("pose", "heading", "root")))

    def motions(self, shard: int) -> list[Motion]:
        return [self.motion(shard, slot) for slot in range(len(self._open(shard)["bounds"]) - 1)]

    def windows(self, shard: int, model: str) -> tuple[np.ndarray, np.ndarray]:
        """All the shard's window vectors, and where each slot's begin."""
        arrays = self._open(shard, model)
        return arrays["windows"], arrays["bounds"]

    def summaries(self, shard: int, model: str) -> Summaries:
        arrays = self._open(shard, model)
        return {name: values for name, values in arrays.items() if name not in ("windows", "bounds")}

    def vectors(self, shard: int, slot: int, model: str) -> Vectors:
        windows, bounds = self.windows(shard, model)
        summaries = {name: values[slot] for name, values in self.summaries(shard, model).items()}
        return Vectors(windows[bounds[slot] : bounds[slot + 1]], summaries)
