"""Immutable HDF5 shards. One holds the poses of a batch of clips; beside it, one for each model holds their vectors."""

import io
import mmap
import os
import weakref
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import h5py
import numpy as np
import xxhash

from mocapstyle.errors import DamagedIndexError
from mocapstyle.models.embed import Summaries, Vectors
from mocapstyle.motion.halves import narrow
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.store.files import publish
from mocapstyle.store.layout import Layout

Arrays = dict[str, np.ndarray]
_DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError)
_ALL = slice(None)
_WINDOWS = ("windows", "bounds")
# Each map holds a file descriptor, of which macOS allows 256. Windows has no such limit.
_OPEN_FILES = min(max(os.sysconf("SC_OPEN_MAX") // 2, 32), 2048) if hasattr(os, "sysconf") else 2048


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


class _File:
    """HDF5 says where each dataset lies. They are contiguous and never change, so they are then mapped."""

    _kept: ClassVar[deque[weakref.ref["_File"]]] = deque()

    def __init__(self, path: Path, names: Sequence[str] = ()) -> None:
        """For all its datasets, or just `names`, which is quicker."""
        self.path = path
        self._arrays: Arrays | None = None
        try:
            with h5py.File(path, "r", locking=False) as file:
                sets = {name: h5py.h5d.open(file.id, name.encode()) for name in names or file}
                self.places = {name: (each.shape, each.dtype, each.get_offset()) for name, each in sets.items()}
                self.checksum = file.attrs["checksum"]
            arrays = self.map()
            total = len(arrays["pose" if "pose" in arrays else "windows"])
            self.bounds: list[int] = arrays["bounds"].tolist()  # where each slot's frames or windows begin
        except _DAMAGE as error:
            raise DamagedIndexError(path) from error
        if self.bounds != sorted({0, total, *(bound for bound in self.bounds if 0 < bound < total)}):
            raise DamagedIndexError(path)

    def map(self) -> Arrays:
        """For a pass over the whole file. Its pages leave this process's memory when the arrays do."""
        try:
            with self.path.open("rb", buffering=0) as stream:
                data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            return {
                name: np.ndarray(shape, dtype, data, offset) for name, (shape, dtype, offset) in self.places.items()
            }
        except _DAMAGE as error:
            raise DamagedIndexError(self.path) from error

    def kept(self) -> Arrays:
        """For single clips: a map that stays, until the process has too many."""
        if (arrays := self._arrays) is None:
            arrays = self._arrays = self.map()
            self._kept.append(weakref.ref(self))
            if len(self._kept) > _OPEN_FILES and (oldest := self._kept.popleft()()):
                oldest._arrays = None
        return arrays

    def own(self, slot: int) -> slice:
        return slice(self.bounds[slot], self.bounds[slot + 1])


def is_sound(path: Path) -> bool:
    try:
        file = _File(path)
        return _checksum(file.map()) == file.checksum
    except DamagedIndexError:
        return False


def require_sound(*paths: Path) -> None:
    """Before new files are made from these, which would give any damage a good checksum."""
    for path in paths:
        if not is_sound(path):
            raise DamagedIndexError(path)


def _packed(arrays: Arrays, own: slice, frames: slice = _ALL) -> Packed:
    return Packed(arrays["pose"][own][frames], arrays["heading"][own][frames], arrays["root"][own][frames])


def _bounds(parts: Sequence[Motion] | Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts)])


class Shards:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._files: dict[tuple[int, str, Sequence[str]], _File] = {}

    def _file(self, shard: int, model: str = "", names: Sequence[str] = ()) -> _File:
        if (key := (shard, model, names)) not in self._files:
            self._files[key] = _File(self.layout.vectors(shard, model) if model else self.layout.poses(shard), names)
        return self._files[key]

    def write_motions(self, shard: int, motions: Sequence[Motion]) -> None:
        arrays = {
            name: np.concatenate([getattr(motion, name) for motion in motions]) for name in ("pose", "heading", "root")
        }
        _write(self.layout.poses(shard), arrays | {"pose": narrow(arrays["pose"]), "bounds": _bounds(motions)})

    def write_vectors(self, shard: int, model: str, vectors: Sequence[Vectors]) -> None:
        windows = [each.windows for each in vectors]
        summaries = {name: np.stack([each.summaries[name] for each in vectors]) for name in vectors[0].summaries}
        _write(
            self.layout.vectors(shard, model),
            summaries | {"windows": np.concatenate(windows), "bounds": _bounds(windows)},
        )

    def packed(self, shard: int, slot: int, frames: slice = _ALL) -> Packed:
        file = self._file(shard)
        return _packed(file.kept(), file.own(slot), frames)

    def motions(self, shard: int) -> list[Motion]:
        file = self._file(shard)
        arrays = file.map()
        return [_packed(arrays, file.own(slot)).unpack() for slot in range(len(file.bounds) - 1)]

    def windows(self, shard: int, model: str) -> tuple[np.ndarray, np.ndarray]:
        """All the shard's window vectors, and where each slot's begin."""
        file = self._file(shard, model, _WINDOWS)
        return file.map()["windows"], np.array(file.bounds)

    def slot_windows(self, shard: int, slot: int, model: str) -> np.ndarray:
        file = self._file(shard, model, _WINDOWS)
        return file.kept()["windows"][file.own(slot)]

    def summaries(self, shard: int, model: str) -> Summaries:
        """(slots, values)"""
        return {name: values for name, values in self._file(shard, model).map().items() if name not in _WINDOWS}

    def vectors(self, shard: int, slot: int, model: str) -> Vectors:
        file = self._file(shard, model)
        arrays = file.kept()
        summaries = {name: values[slot] for name, values in arrays.items() if name not in _WINDOWS}
        return Vectors(arrays["windows"][file.own(slot)], summaries)
