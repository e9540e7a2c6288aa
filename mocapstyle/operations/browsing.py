"""What a browser of the library asks besides searches: poses, facet counts, unsure tags and the mood map."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from mocapstyle.errors import MocapError
from mocapstyle.export.ranges import range_name
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Frames, Timing, check_frames
from mocapstyle.operations.context import Context
from mocapstyle.operations.editing import Edit, Target, edit_clips
from mocapstyle.operations.exporting import cut_clip, require_unchanged
from mocapstyle.operations.loading import load_named
from mocapstyle.operations.searching import hits_of
from mocapstyle.operations.tagging import describe, indexed_subject
from mocapstyle.results import Hit, TaggedClip
from mocapstyle.search.align import make_aligner
from mocapstyle.search.example import Found
from mocapstyle.search.query import parse_terms, select
from mocapstyle.store.clips import Clip
from mocapstyle.store.labels import read_aside, read_labels

Source = int | Path  # an indexed clip's id, or an outside file


class Browser:
    def __init__(self, context: Context) -> None:
        self._context = context

    def session(self) -> AbstractContextManager[None]:
        """Around one request, so that it opens the catalog once."""
        return self._context.catalog.session()

    def clip(self, id: int) -> Clip:
        snapshot = self._context.view().snapshot
        if id not in snapshot.rows:
            raise MocapError("that clip has changed or left the index since it was shown; search again")
        return snapshot.by_id[id]

    def clip_as_shown(self, id: int, digest: str | None = None) -> Clip:
        """As `clip`, provided that it is the content that the user saw, and its file has not changed since."""
        clip = self.clip(id)
        if digest not in (None, clip.digest):
            raise MocapError("the index has been rebuilt since that clip was shown; search again")
        if not clip.offline:
            require_unchanged(clip)
        return clip

    def hit(self, id: int) -> Hit:
        view = self._context.view()
        clip = self.clip(id)
        return hits_of(view, [Found(1.0, view.snapshot.rows[id], 0, clip.length)])[0]

    def tagged(self, id: int) -> TaggedClip:
        subject = indexed_subject(self._context.view(), self.clip(id))
        with self._context.catalog.reading() as db:
            return describe(subject, read_labels(db, [id]), read_aside(db).get(id, []))

    def edit(self, ranges: Mapping[Clip, tuple[int, int] | None], edit: Edit, author: str) -> int:
        """As `edit_clips`. A range that holds all of a clip's motion stands for the whole clip."""
        targets = [
            Target(clip, None if frames == clip.timing.to_source(0, clip.length) else frames)
            for clip, frames in ranges.items()
        ]
        return edit_clips(self._context, targets, edit, author)

    def motion(self, source: Source, frames: Frames = (None, None), character: int = 0) -> tuple[Motion, Timing]:
        """The canonical motion of these source frames, and the whole clip's timing."""
        if isinstance(source, Path):
            loaded = load_named(self._context, source, character=character)
            cut = loaded.timing.from_source(*check_frames(frames, loaded.timing, source.name))
            return loaded.motion[slice(*cut)], loaded.timing
        clip = self.clip(source)
        cut = clip.timing.from_source(*check_frames(frames, clip.timing, clip.path))
        return self._context.view().snapshot.motion(clip, slice(*cut)), clip.timing

    def cut(self, id: int, frames: Frames) -> tuple[str, bytes]:
        """A range of an indexed clip as a BVH file on its own rig, and a name for that."""
        clip = self.clip(id)
        start, end = check_frames(frames, clip.timing, clip.path)
        return range_name(clip.path, clip.take, start, end), cut_clip(self._context, clip, start, end)

    @staticmethod
    def align(query: Motion, hit: Motion, mirrored: bool) -> list[float]:
        """For each frame of the query, the frame of the hit that goes with it."""
        return make_aligner(query.mirrored() if mirrored else query).path(hit).round(1).tolist()

    def facets(self, terms: str) -> tuple[int, dict[str, dict[str, int]]]:
        """How many clips fit the terms, and how many of those have each tag."""
        table = self._context.view().table()
        chosen = select(table, parse_terms(terms)).scores > 0
        return int(chosen.sum()), table.counts(chosen)

    def review(self, terms: str, k: int) -> list[tuple[str, Hit]]:
        """The least certain tags, with their kinds. Once something is taught, only the taught kinds are asked about."""
        view = self._context.view()
        table = view.table()
        kinds = list(view.taggers.taught or view.taggers.predictions.guesses)
        doubts = table.least_certain(select(table, parse_terms(terms)).scores > 0, kinds, k)
        hits = hits_of(view, [Found(1.0, row, 0, table.clips[row].length) for row, _ in doubts])
        return [(kind, hit) for (_, kind), hit in zip(doubts, hits, strict=True)]

    def moods(self, terms: str) -> dict[str, list[int] | list[float] | list[str]]:
        """Columns of id, valence, arousal and emotion, for the clips with a gait that fit the terms."""
        table = self._context.view().table()
        if "valence" not in table.measures:
            return {"id": [], "valence": [], "arousal": [], "emotion": []}
        rows = np.flatnonzero((select(table, parse_terms(terms)).scores > 0) & ~np.isnan(table.measures["valence"]))
        emotion = table.columns["emotion"]
        return {
            "id": [table.clips[row].id for row in rows.tolist()],
            **{name: table.measures[name][rows].astype(float).round(3).tolist() for name in ("valence", "arousal")},
            "emotion": np.array([*emotion.labels, ""])[emotion.which[rows]].tolist(),
        }
