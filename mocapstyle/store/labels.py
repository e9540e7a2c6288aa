"""Users' labels in the catalog. They cannot be rebuilt, so nothing but the user removes them."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mocapstyle.errors import UsageError
from mocapstyle.store.catalog import advance

KEYWORD = ""  # the kind of a label that stands alone, such as `hero`; a clip may have many
MAX_LENGTH = 200
RESERVED = ("file", "start", "end", "character")  # the columns of a table that say where a label goes


class Label(NamedTuple):
    clip: int
    kind: str
    label: str
    start: int = 0
    end: int = 0  # 0 for the whole clip


def read_labels(db: sqlite3.Connection, clips: Sequence[int] | None = None) -> list[Label]:
    where = "" if clips is None or len(clips) > 500 else f"WHERE clip IN ({', '.join('?' * len(clips))})"
    return list(
        map(
            Label._make,
            db.execute(
                f"SELECT clip, kind, label, start, end FROM labels {where} ORDER BY clip, kind, start, end, label",
                clips if where and clips else (),
            ),
        )
    )


def labels_by_clip(db: sqlite3.Connection, clips: Sequence[int] | None = None) -> dict[int, list[Label]]:
    grouped: dict[int, list[Label]] = {}
    for label in read_labels(db, clips):
        grouped.setdefault(label.clip, []).append(label)
    return grouped


def read_taught(db: sqlite3.Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT kind FROM taught ORDER BY kind")]


def write_labels(db: sqlite3.Connection, labels: Iterable[Label], pinned: bool) -> list[Label]:
    """Each replaces the label of its kind on the same frames, unless that one is pinned and this one is not.

    Returns the pinned labels that stayed although they differ. A label has one spelling: the first of the latest call.
    """
    advance(db, "label_revision")
    stored = {(kind, label.casefold()): label for kind, label in db.execute("SELECT DISTINCT kind, label FROM labels")}
    spelling: dict[tuple[str, str], str] = {}
    kept = []
    for clip, kind, label, start, end in labels:
        if (
            not label
            or max(len(kind), len(label)) > MAX_LENGTH
            or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", kind + label)
        ):
            raise UsageError(
                f"a label and its kind are printable text of 1 to {MAX_LENGTH} characters, unlike {label[:30]!r}"
            )
        if kind in RESERVED or "#" in kind or ":" in kind:
            raise UsageError(
                f"{kind!r} cannot be a kind of tag; use a name without # or :, other than {', '.join(RESERVED)}"
            )
        label = spelling.setdefault((kind, label.casefold()), label)
        if (old := stored.pop((kind, label.casefold()), label)) != label:
            db.execute("UPDATE labels SET label = ? WHERE (kind, label) = (?, ?)", (label, kind, old))
        if kind != KEYWORD:
            place, where = (clip, kind, start, end), "FROM labels WHERE (clip, kind, start, end) = (?, ?, ?, ?)"
            if not pinned and (own := db.execute(f"SELECT label {where} AND pinned", place).fetchone()):
                kept += [Label(clip, kind, own[0], start, end)] * (own[0] != label)
                continue
            db.execute(f"DELETE {where}", place)
        db.execute("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?, ?)", (clip, kind, label, start, end, pinned))
    return kept


def remove_labels(db: sqlite3.Connection, clip: int, word: str, frames: tuple[int, int] | None) -> int:
    """Remove the labels of the kind `word` and the keyword `word`: those on exactly these frames, or else all."""
    advance(db, "label_revision")
    doomed = [each for each in read_labels(db, [clip]) if (each.kind or each.label).casefold() == word.casefold()]
    doomed = [each for each in doomed if frames in (None, (each.start, each.end))]
    db.executemany("DELETE FROM labels WHERE (clip, kind, label, start, end) = (?, ?, ?, ?, ?)", doomed)
    return len(doomed)
