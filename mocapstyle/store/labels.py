"""Users' labels in the catalog. They cannot be rebuilt, so nothing but the user removes them."""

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
    advance(db, "label_revision")
    spelling = {
        (kind, label.casefold()): label for kind, label in db.execute("SELECT DISTINCT kind, label FROM labels")
    }
    for clip, kind, label, start, end in labels:
        if not label or max(len(kind), len(label)) > MAX_LENGTH or not (kind + label).replace(" ", "").isprintable():
            raise UsageError(
                f"a label and its kind are printable text of 1 to {MAX_LENGTH} characters, unlike {label[:30]!r}"
            )
        if kind in RESERVED or "#" in kind or ":" in kind:
            raise UsageError(
                f"{kind!r} cannot be a kind of tag; use a name without # or :, other than {', '.join(RESERVED)}"
            )
        if kind != KEYWORD:
            db.execute("DELETE FROM labels WHERE (clip, kind, start, end) = (?, ?, ?, ?)", (clip, kind, start, end))
        label = spelling.setdefault((kind, label.casefold()), label)
        db.execute("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?)", (clip, kind, label, start, end))


def remove_labels(db: sqlite3.Connection, clip: int, word: str, frames: tuple[int, int] | None) -> int:
    """Remove the labels of the kind `word` and the keyword `word`: those on exactly these frames, or else all."""
    advance(db, "label_revision")
    doomed = [each for each in read_labels(db, [clip]) if (each.kind or each.label).casefold() == word.casefold()]
    doomed = [each for each in doomed if frames in (None, (each.start, each.end))]
    db.executemany("DELETE FROM labels WHERE (clip, kind, label, start, end) = (?, ?, ?, ?, ?)", doomed)
    return len(doomed)
