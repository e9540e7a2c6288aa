"""An index as it stood at one commit."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mocapstyle.models.embed import Embedder, Summaries, Vectors
from mocapstyle.motion.motion import Motion
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.catalog import Catalog, Clip, read_clips, read_settings
from mocapstyle.store.encoders import encoder_model
from mocapstyle.store.files import file_digest
from mocapstyle.store.layout import Layout
from mocapstyle.store.plan import key
from mocapstyle.store.shards import Shards


class Snapshot:
    def __init__(self, catalog: Catalog, embedder: Embedder | None = None) -> None:
        """`embedder` is reused if it runs the index's model."""
        self.catalog, self.layout = catalog, Layout(catalog.folder)
        self.shards = Shards(self.layout)
        self.stored: list[Clip] = []  # with the missing ones
        self.shard_ids: list[int] = []
        settings: dict[str, int | str] = {"generation": -1, "shard_generation": -1}
        if catalog.exists():  # without an index, files can still be tagged
            with catalog.reading() as db:
                settings, self.stored = read_settings(db), read_clips(db)
                self.shard_ids = [row[0] for row in db.execute("SELECT id FROM shards ORDER BY id")]
        self.clips = [clip for clip in self.stored if not clip.missing]
        self.generation, self.shard_generation = int(settings["generation"]), int(settings["shard_generation"])
        self.model = encoder_model(self.layout, str(settings.get("encoder", "")))
        self.embedder = embedder if embedder and embedder.model == self.model else Embedder(self.model)
        # After an upgrade, until `index` has run, the stored vectors are another model's: ours are made in memory.
        self.outdated = bool(self.shard_ids) and settings.get("vectors") != self.model.id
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
    def alphabetical(self) -> np.ndarray:
        return np.array(sorted(range(len(self.clips)), key=lambda row: self.clips[row].path), np.int64)

    def clips_at(self, path: str) -> list[Clip]:
        """The clips indexed under this resolved path, or under the file that it links to."""
        return self.by_path.get(key(path)) or self.by_path.get(key(os.path.realpath(path)), [])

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

    def motion(self, clip: Clip, frames: slice = slice(None)) -> Motion:
        return self.shards.motion(clip.shard, clip.slot, frames)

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
        windows, bounds = self.windows(clip.shard)
        return windows[bounds[clip.slot] : bounds[clip.slot + 1]]

    def summaries(self, clips: Sequence[Clip]) -> Summaries:
        """(clips, values) for each summary, gathered shard by shard."""
        shards, slots = np.array([(clip.shard, clip.slot) for clip in clips], np.int64).reshape(-1, 2).T
        gathered: Summaries = {}
        for shard in np.unique(shards).tolist():
            if self.outdated:
                own = [vectors.summaries for vectors in self._embedded(shard)]
                table = {name: np.stack([each[name] for each in own]) for name in own[0]}
            else:
                table = self.shards.summaries(shard, self.model.id)
            rows = np.flatnonzero(shards == shard)
            for name, values in table.items():
                if name not in gathered:
                    gathered[name] = np.empty((len(clips), values.shape[1]), np.float32)
                gathered[name][rows] = values[slots[rows]]
        return gathered
