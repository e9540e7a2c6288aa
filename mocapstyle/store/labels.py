"""Read users' labels. They cannot be rebuilt: `edits.py` changes them, and `succession.py` moves them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mocapstyle.store.clips import Content, Presence
from mocapstyle.store.paths import fold

KEYWORD = ""  # the kind of a label that stands alone, such as `hero`; a clip may have many
WHOLE = (0, 0)  # the frames of a label on a whole clip
_MAX_VARIABLES = 500  # in one statement


class Label(NamedTuple):
    clip: int
    kind: str
    label: str
    start: int = 0  # source frames
    end: int = 0

    @property
    def frames(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def is_range(self) -> bool:
        return self.frames != WHOLE

    def __str__(self) -> str:
        text = f"{self.kind}={self.label}" if self.kind else self.label
        return f"{text} on frames {self.start}:{self.end}" if self.is_range else text


class Statement(NamedTuple):
    """A label as it stands outside an index, which knows its clip by content."""

    content: Content
    kind: str
    folded_label: str
    frames: tuple[int, int]


def read_labels(db: sqlite3.Connection, clips: Sequence[int] | None = None) -> list[Label]:
    """The labels of these clips, or of all."""
    query = "SELECT DISTINCT clip, kind, label, start, end FROM labels WHERE active {} ORDER BY 1, 2, 4, 5, 3"
    if clips is not None and len(clips) <= _MAX_VARIABLES:
        return list(map(Label._make, db.execute(query.format(f"AND clip IN ({', '.join('?' * len(clips))})"), clips)))
    wanted = None if clips is None else set(clips)
    return [Label._make(row) for row in db.execute(query.format("")) if wanted is None or row[0] in wanted]


def group_labels(labels: Iterable[Label]) -> dict[int, list[Label]]:
    """By clip id."""
    grouped = defaultdict(list)
    for label in labels:
        grouped[label.clip].append(label)
    return dict(grouped)


def labels_by_clip(db: sqlite3.Connection, clips: Sequence[int] | None = None) -> dict[int, list[Label]]:
    return group_labels(read_labels(db, clips))


def read_labels_in_force(db: sqlite3.Connection) -> list[Label]:
    """All, less those of overwritten clips that the files in their place have borrowed."""
    replaced = {clip for (clip,) in db.execute("SELECT id FROM clips WHERE presence = ?", (Presence.REPLACED,))}
    return [label for label in read_labels(db) if label.is_range or label.clip not in replaced]


def read_aside(db: sqlite3.Connection) -> dict[int, list[Label]]:
    """By the id of a clip, the labels that it could not take over from the clips whose place it took."""
    heirs = dict(db.execute("SELECT id, heir FROM clips WHERE heir IS NOT NULL"))
    aside = defaultdict(list)
    for label in read_labels_in_force(db) if heirs else ():
        if label.clip in heirs:
            aside[heirs[label.clip]].append(label)
    return dict(aside)


def read_labelled_clips(db: sqlite3.Connection) -> set[int]:
    """The ids of the clips that have labels, be it only removed ones that `undo` may bring back."""
    return {clip for (clip,) in db.execute("SELECT DISTINCT clip FROM labels")}


def read_statements(db: sqlite3.Connection) -> dict[Statement, int]:
    """Every label that the index has ever held, in every place that it has been, with its id."""
    places = "SELECT id, clip, start, end FROM labels UNION ALL SELECT label, clip, start, end FROM trail"
    query = f"""SELECT digest, take, character, kind, label, place.start, place.end, labels.id
        FROM ({places}) AS place JOIN labels ON labels.id = place.id JOIN clips ON clips.id = place.clip
        ORDER BY active, NOT recalled, labels.id"""
    return {
        Statement(Content(digest, take, character), kind, fold(label), (start, end)): id
        for digest, take, character, kind, label, start, end, id in db.execute(query)
    }


def read_taught(db: sqlite3.Connection) -> list[str]:
    """The kinds that taggers learn."""
    return [kind for (kind,) in db.execute("SELECT kind FROM taught ORDER BY kind")]


def add_taught(db: sqlite3.Connection, kinds: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO taught VALUES (?)", [(kind,) for kind in kinds])
