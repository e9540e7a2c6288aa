"""An index as it stood at one commit."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mocapstyle.models.embed import Embedder, Summaries, Vectors
from mocapstyle.motion.halves import widen
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.catalog import Catalog, Clip, read_clips, read_settings
from mocapstyle.store.encoders import encoder_model
from mocapstyle.store.files import file_digest
from mocapstyle.store.layout import Layout
from mocapstyle.store.plan import key
from mocapstyle.store.shards import Shards

SLOT_BITS = 20


class Snapshot:
    def __init__(self, catalog: Catalog, embedder: Embedder | None = None) -> None:
        """`embedder` is reused if it runs the index's model."""
        self.catalog, self.layout = catalog, Layout(catalog.folder)
        self.shards = Shards(self.layout)
        self.stored: list[Clip] = []  # with the missing ones
        self.shard_frames: dict[int, int] = {}  # by id, in order
        settings: dict[str, int | str] = {"generation": -1}
        if catalog.exists():  # without an index, files can still be tagged
            with catalog.reading() as db:
                settings, self.stored = read_settings(db), read_clips(db)
                self.shard_frames = dict(db.execute("SELECT id, frames FROM shards ORDER BY id"))
        self.clips = [clip for clip in self.stored if not clip.missing]
        self.settings, self.generation = settings, int(settings["generation"])
        self.model = encoder_model(self.layout, str(settings.get("encoder", "")))
        self.embedder = embedder if embedder and embedder.model == self.model else Embedder(self.model)
        # After an upgrade, until `index` has run, the stored vectors are another model's: ours are made in memory.
        self.outdated = bool(self.shard_frames) and settings.get("vectors") != self.model.id
        self._fresh: dict[int, list[Vectors]] = {}

    @cached_property
    def by_id(self) -> dict[int, Clip]:
        return {clip.id: clip for clip in self.stored}

    @cached_property
    def by_path(self) -> dict[str, list[Clip]]:
        found: dict[str, list[Clip]] = {}
        for clip in self.clips:
            found.setdefault(key(clip.path), []).append(clip)
        return found

    @cached_property
    def by_size(self) -> dict[int, list[Clip]]:
        found: dict[int, list[Clip]] = {}
        for clip in self.stored:
            found.setdefault(clip.size, []).append(clip)
        return found

    @cached_property
    def rows(self) -> dict[int, int]:
        """From a clip's id to its place in `clips`."""
        return {clip.id: row for row, clip in enumerate(self.clips)}

    @cached_property
    def keys(self) -> np.ndarray:
        """For each of `clips`, its shard and slot as one number. What is derived from the shards goes by these."""
        return np.array([clip.shard << SLOT_BITS | clip.slot for clip in self.clips], np.int64)

    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.keys)
        return np.append(self.keys[order], -1), np.append(order, -1)

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """The places in `clips` that have these keys; -1 where a clip has been replaced or is missing."""
        known, rows = self._by_key
        places = np.searchsorted(known[:-1], keys)
        return np.where(known[places] == keys, rows[places], -1)

    @cached_property
    def alphabetical(self) -> np.ndarray:
        return np.array(sorted(range(len(self.clips)), key=lambda row: self.clips[row].path), np.int64)

    def clips_at(self, path: str) -> list[Clip]:
        """The clips indexed under this resolved path, or under the file that it links to."""
        if key(path) not in self.by_path and os.path.islink(path):  # noqa: PTH114  (which never raises)
            path = os.path.realpath(path)
        return self.by_path.get(key(path), [])

    def copies_of(self, path: str) -> list[Clip]:
        """The clips, even missing ones, whose files had the same content as this one."""
        twins = self.by_size.get(Path(path).stat().st_size, [])
        digest = file_digest(path) if twins else ""
        return [clip for clip in twins if clip.digest == digest]

    def current(self, path: str, corrections: Corrections) -> list[Clip]:
        """The same, if the index still says what reading the file would."""
        clips = self.clips_at(path)
        if not clips or clips[0].reader != reader_stamp(clips[0].rig, corrections):
            return []
        try:
            status = Path(path).stat()
        except OSError:
            return clips if clips[0].offline else []
        return clips if (status.st_size, status.st_mtime_ns) == (clips[0].size, clips[0].mtime) else []

    def packed(self, clip: Clip, frames: slice = slice(None)) -> Packed:
        return self.shards.packed(clip.shard, clip.slot, frames)

    def motion(self, clip: Clip, frames: slice = slice(None)) -> Motion:
        return self.packed(clip, frames).unpack()

    def _embedded(self, shard: int) -> list[Vectors]:
        if shard not in self._fresh:
            self._fresh[shard] = self.embedder.embed(self.shards.motions(shard))
        return self._fresh[shard]

    def vectors(self, clip: Clip) -> Vectors:
        if self.outdated:
            return self._embedded(clip.shard)[clip.slot]
        return self.shards.vectors(clip.shard, clip.slot, self.model.id)

    def windows(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        if self.outdated:
            parts = [vectors.windows for vectors in self._embedded(shard)]
            return np.concatenate(parts), np.cumsum([0, *map(len, parts)])
        return self.shards.windows(shard, self.model.id)

    def clip_windows(self, clip: Clip) -> np.ndarray:
        if self.outdated:
            return self.vectors(clip).windows
        return self.shards.slot_windows(clip.shard, clip.slot, self.model.id)

    def shard_summaries(self, shard: int) -> Summaries:
        """(slots, values) in float16."""
        if self.outdated:
            own = [vectors.summaries for vectors in self._embedded(shard)]
            return {name: np.stack([each[name] for each in own]) for name in own[0]}
        return self.shards.summaries(shard, self.model.id)

    def summaries(self, clips: Sequence[Clip], names: Sequence[str]) -> Summaries:
        """(clips, values) in float32, gathered shard by shard."""
        shards, slots = np.array([(clip.shard, clip.slot) for clip in clips], np.int64).reshape(-1, 2).T
        gathered: Summaries = {}
        for shard in set(shards.tolist()):
            rows, table = np.flatnonzero(shards == shard), self.shard_summaries(shard)
            for name in names:
                if name not in gathered:
                    gathered[name] = np.empty((len(clips), table[name].shape[1]), np.float32)
                gathered[name][rows] = widen(table[name][slots[rows]])
        return gathered
