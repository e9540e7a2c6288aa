"""The tags and measures of every clip as columns, with users' labels laid over the predictions."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstyle.formats import strip_suffix
from mocapstyle.store.labels import KEYWORD, Label
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.predict import Predictions


@dataclass(eq=False)
class Column:
    labels: list[str]
    which: np.ndarray  # for each clip, an index into `labels`, or -1
    confidence: np.ndarray
    by_user: np.ndarray


class TagTable:
    """Works in rows of `snapshot.clips`."""

    def __init__(self, snapshot: Snapshot, predictions: Predictions, labels: Sequence[Label]) -> None:
        self.clips = snapshot.clips
        self.kinds = {*predictions.guesses, *(label.kind for label in labels)}  # also of clips that are gone
        count = len(self.clips)
        self.columns = {
            kind: Column(
                list(each.classes), np.where(each.sure, each.best, -1), each.confidence.copy(), np.zeros(count, bool)
            )
            for kind, each in predictions.guesses.items()
        }
        frames, fps = np.array([(clip.frames, clip.fps) for clip in self.clips], float).reshape(-1, 2).T
        self.measures = predictions.measures | {"duration": frames / fps, "frames": frames, "fps": fps}
        self.extras: dict[tuple[str, str], list[tuple[int, Label]]] = {}  # keywords and ranges, by kind and label
        places = {
            (kind, label): place for kind, column in self.columns.items() for place, label in enumerate(column.labels)
        }
        for label in labels:
            if (row := snapshot.rows.get(label.clip)) is None:
                continue
            if label.kind == KEYWORD or label.end:
                self.extras.setdefault((label.kind, label.label), []).append((row, label))
                continue
            if label.kind not in self.columns:
                self.columns[label.kind] = Column([], np.full(count, -1), np.zeros(count), np.zeros(count, bool))
            column = self.columns[label.kind]
            place = places.setdefault((label.kind, label.label), len(column.labels))
            if place == len(column.labels):
                column.labels.append(label.label)
            column.which[row], column.confidence[row], column.by_user[row] = place, 1, True

    @cached_property
    def names(self) -> list[str]:
        """Each clip's file name, less the suffix, and its take's name."""
        names = (f"{strip_suffix(clip.relative.rpartition('/')[2])} {clip.take}".strip() for clip in self.clips)
        return [unicodedata.normalize("NFC", name) for name in names]

    def counts(self, chosen: np.ndarray) -> dict[str, dict[str, int]]:
        """How many of the chosen clips have each label, most common first."""
        counts: dict[str, dict[str, int]] = {}
        for kind, column in self.columns.items():
            found = np.bincount(column.which[chosen] + 1, minlength=len(column.labels) + 1)[1:]
            counts[kind] = Counter()
            for label, count in zip(column.labels, found.tolist(), strict=True):
                counts[kind][label] += count  # a label may be both taught and stock
        for (kind, label), entries in self.extras.items():
            own = counts.setdefault(kind or "keyword", {})
            own[label] = own.get(label, 0) + int(chosen[list({row for row, _ in entries})].sum())
        return {
            kind: dict(sorted(((a, n) for a, n in own.items() if n), key=lambda pair: -pair[1]))
            for kind, own in counts.items()
        }
