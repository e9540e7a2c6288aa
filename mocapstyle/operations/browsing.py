"""What a browser of the library asks besides searches: poses, facet counts, unsure tags and the mood map."""

from pathlib import Path

import numpy as np

from mocapstyle.errors import MocapError
from mocapstyle.export.ranges import cut_range
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Frames, Timing, check_frames
from mocapstyle.operations.context import Context
from mocapstyle.operations.loading import load_named
from mocapstyle.operations.searching import hits_of
from mocapstyle.operations.tagging import Subject, describe
from mocapstyle.results import Hit, TaggedClip
from mocapstyle.search.align import make_aligner
from mocapstyle.search.example import Found
from mocapstyle.search.query import parse_terms, select
from mocapstyle.store.catalog import Clip
from mocapstyle.store.labels import read_labels

Source = int | Path  # an indexed clip's id, or an outside file


class Browser:
    def __init__(self, context: Context) -> None:
        self._context = context

    def clip(self, id: int) -> Clip:
        snapshot = self._context.view().snapshot
        if id not in snapshot.rows:
            raise MocapError(f"there is no clip {id} in the index; search again")
        return snapshot.by_id[id]

    def hit(self, id: int) -> Hit:
        view = self._context.view()
        clip = self.clip(id)
        return hits_of(view, [Found(1.0, view.snapshot.rows[id], 0, clip.length)])[0]

    def tagged(self, id: int) -> TaggedClip:
        view, clip = self._context.view(), self.clip(id)
        with self._context.catalog.reading() as db:
            labels = read_labels(db, [id])
        return describe(
            Subject(clip.path, clip.character, clip.timing, clip, None, view.predictions, view.snapshot.rows[id]),
            labels,
        )

    def motion(self, source: Source, frames: Frames = (None, None), character: int = 0) -> tuple[Motion, Timing]:
        """The canonical motion of these source frames, and the whole clip's timing."""
        if isinstance(source, Path):
            loaded = load_named(self._context, source, character=character)
            return loaded.motion[
                slice(*loaded.timing.from_source(*check_frames(frames, loaded.timing, source.name)))
            ], loaded.timing
        clip = self.clip(source)
        cut = clip.timing.from_source(*check_frames(frames, clip.timing, clip.path))
        return self._context.view().snapshot.motion(clip, slice(*cut)), clip.timing

    def cut(self, id: int, frames: Frames) -> bytes:
        """A range of an indexed clip as BVH, on its own rig."""
        clip = self.clip(id)
        return cut_range(clip.path, "", *check_frames(frames, clip.timing, clip.path), self._context.corrections())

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
        table, guesses = view.table(), view.predictions.guesses
        kinds = list(view.taggers or guesses)
        if not kinds or not table.clips:
            return []
        chosen = select(table, parse_terms(terms)).scores > 0
        certainty = np.stack(
            [
                np.where(
                    chosen & (guesses[kind].best >= 0) & ~table.columns[kind].by_user, guesses[kind].confidence, np.inf
                )
                for kind in kinds
            ]
        )
        rows = [
            row
            for row in np.argsort(certainty.min(axis=0), kind="stable")[:k].tolist()
            if np.isfinite(certainty[:, row]).any()
        ]
        hits = hits_of(view, [Found(1.0, row, 0, table.clips[row].length) for row in rows])
        return [(kinds[certainty[:, row].argmin()], hit) for row, hit in zip(rows, hits, strict=True)]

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
