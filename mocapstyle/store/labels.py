"""Users' labels in the catalog. They cannot be rebuilt, so nothing but the user removes them."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mocapstyle.errors import UsageError

KEYWORD = ""  # the kind of a label that stands alone, such as `hero`; a clip may have many
MAX_LENGTH = 200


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
                f"SELECT * FROM labels {where} ORDER BY clip, kind, start, end, label", clips if where and clips else ()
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


def write_labels(db: sqlite3.Connection, labels: Iterable[Label]) -> None:
    """Each replaces the label of its kind on the same frames. Letter case follows the spelling already in use."""
    spelling = {
        (kind, label.casefold()): label for kind, label in db.execute("SELECT DISTINCT kind, label FROM labels")
    }
    for clip, kind, label, start, end in labels:
        if not label or max(len(kind), len(label)) > MAX_LENGTH or not (kind + label).replace(" ", "").isprintable():
            raise UsageError(
                f"a label and its kind are printable text of 1 to {MAX_LENGTH} characters, unlike {label[:30]!r}"
            )
        if kind != KEYWORD:
            db.execute("DELETE FROM labels WHERE (clip, kind, start, end) = (?, ?, ?, ?)", (clip, kind, start, end))
        label = spelling.setdefault((kind, label.casefold()), label)
        db.execute("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)", (clip, kind, label, start, end))
