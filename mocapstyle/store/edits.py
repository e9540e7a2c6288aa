"""Change users' labels. No row is deleted: each change is logged, and can be undone."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.results import Change
from mocapstyle.store.clips import Presence
from mocapstyle.store.labels import KEYWORD, Label, read_taught
from mocapstyle.store.paths import fold
from mocapstyle.store.state import new_generation, new_label_revision

MAX_LENGTH = 200
RESERVED = ("file", "start", "end", "character")  # the columns of a table that say where a label goes
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Entry(NamedTuple):
    """A row of the labels table."""

    id: int
    label: Label
    pinned: bool
    active: bool
    lender: int | None
    recalled: bool


def _entries(db: sqlite3.Connection, where: str, *values: int | str) -> list[Entry]:
    columns = "id, clip, kind, label, start, end, pinned, active, lender, recalled"
    return [
        Entry(id, Label(*label), pinned, active, lender, recalled)
        for id, *label, pinned, active, lender, recalled in db.execute(
            f"SELECT {columns} FROM labels WHERE {where} ORDER BY id", values
        )
    ]


def read_entries(db: sqlite3.Connection, clip: int) -> list[Entry]:
    """All that a clip has, removed ones included."""
    return _entries(db, "clip = ?", clip)


def read_entries_and_aside(db: sqlite3.Connection, clip: int) -> list[Entry]:
    """With those that `labels.read_aside` gives for it."""
    former = "clip IN (SELECT id FROM clips WHERE heir = ?)"
    is_lent = f"NOT end AND (SELECT presence FROM clips WHERE clips.id = clip) = {Presence.REPLACED:d}"
    return read_entries(db, clip) + _entries(db, f"{former} AND NOT ({is_lent})", clip)


def read_entry(db: sqlite3.Connection, id: int) -> Entry:
    return _entries(db, "id = ?", id)[0]


def rivals(db: sqlite3.Connection, label: Label) -> list[Entry]:
    """The active labels in the place of this one: those of its kind on its frames or, for a keyword, itself."""
    entries = _entries(db, "(clip, kind, start, end) = (?, ?, ?, ?) AND active", label.clip, label.kind, *label.frames)
    return [entry for entry in entries if label.kind != KEYWORD or fold(entry.label.label) == fold(label.label)]


def contradiction(db: sqlite3.Connection, label: Label) -> Label | None:
    """The label that stands in this one's place and says something else."""
    return next((entry.label for entry in rivals(db, label) if fold(entry.label.label) != fold(label.label)), None)


def check_label(kind: str, label: str) -> None:
    if not label or max(len(kind), len(label)) > MAX_LENGTH or _UNPRINTABLE.search(kind + label):
        raise UsageError(
            f"a label and its kind are printable text of 1 to {MAX_LENGTH} characters, unlike {label[:30]!r}"
        )
    if kind in RESERVED or "#" in kind or ":" in kind:
        raise UsageError(
            f"{kind!r} cannot be a kind of tag; use a name without # or :, other than {', '.join(RESERVED)}"
        )


class Editor:
    """The edits of one command, within one transaction. `log` makes them one change of the history."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.added: dict[int, Label] = {}  # by id
        self.removed: dict[int, Label] = {}

    def write(self, labels: Sequence[Label], pinned: bool, lender: int | None = None) -> None:
        """Each replaces the label of its kind on the same frames. It takes the spelling that its other uses have."""
        for label in labels:
            check_label(label.kind, label.label)
        spell = self._speller(labels)
        for label in map(spell, labels):
            standing = rivals(self.db, label)
            self.remove(entry for entry in standing if entry.label != label)
            if same := [(entry.id,) for entry in standing if entry.label == label]:
                self.db.executemany(f"UPDATE labels SET pinned = max(pinned, {pinned:d}) WHERE id = ?", same)
                continue
            query = "INSERT INTO labels (clip, kind, label, start, end, pinned, lender) VALUES (?, ?, ?, ?, ?, ?, ?)"
            self.added[self.db.execute(query, (*label, pinned, lender)).lastrowid or 0] = label

    def _speller(self, labels: Sequence[Label]) -> Callable[[Label], Label]:
        """A label has one spelling: that of its uses which this edit leaves alone, else the first one given."""
        spellings: dict[tuple[str, str], str] = {}
        for label in labels:
            spellings.setdefault((label.kind, fold(label.label)), label.label)
        written = {(label.clip, label.kind, label.frames) for label in labels}
        for kind, text in self.db.execute("SELECT DISTINCT kind, label FROM labels WHERE active").fetchall():
            if spellings.get((kind, fold(text)), text) != text:
                uses = _entries(self.db, "kind = ? AND label = ? AND active", kind, text)
                if any((use.label.clip, kind, use.label.frames) not in written for use in uses):
                    spellings[kind, fold(text)] = text
        return lambda label: label._replace(label=spellings[label.kind, fold(label.label)])

    def confirm(self, labels: Iterable[Label]) -> None:
        """The user has set these on their clips, so any that were borrowed are now the clips' own."""
        rows = [(entry.id,) for label in labels for entry in rivals(self.db, label) if entry.lender]
        self.db.executemany("UPDATE labels SET lender = NULL WHERE id = ?", rows)

    def remove(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.active:
                self.db.execute("UPDATE labels SET active = 0 WHERE id = ?", (entry.id,))
                if self.added.pop(entry.id, None) is None:
                    self.removed[entry.id] = entry.label

    def restore(self, entry: Entry) -> Label | None:
        """Bring a removed label back, unless another has taken its place. That one is then returned."""
        if entry.active:
            return None
        if other := contradiction(self.db, entry.label):
            return other
        self.db.execute("UPDATE labels SET active = 1 WHERE id = ?", (entry.id,))
        self.added[entry.id] = entry.label
        return None

    @property
    def clips(self) -> set[int]:
        """The ids of those whose labels have changed."""
        return {label.clip for label in (*self.added.values(), *self.removed.values())}

    def log(self, author: str, summary: str, undoes: int | None = None) -> Change:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        author, summary = (text.encode(errors="replace").decode() for text in (author, summary))  # of any file name
        query = "INSERT INTO changes (time, author, summary, undoes) VALUES (?, ?, ?, ?)"
        id = self.db.execute(query, (time, author, summary, undoes)).lastrowid or 0
        edits = [(id, label, True) for label in self.added] + [(id, label, False) for label in self.removed]
        self.db.executemany("INSERT INTO edits VALUES (?, ?, ?)", edits)
        new_label_revision(self.db)
        # New labels join a tagger when it is next fitted, but it must not outlive one that it has learnt from.
        changed = [*self.removed.values(), *(self.added.values() if undoes else ())]
        if not set(read_taught(self.db)).isdisjoint(label.kind for label in changed):
            new_generation(self.db)
        return Change(id, time, author, summary)


def read_history(db: sqlite3.Connection) -> list[Change]:
    """The newest first."""
    query = "SELECT id, time, author, summary, undone FROM changes ORDER BY id DESC"
    return [Change(id, time, author, summary, bool(undone)) for id, time, author, summary, undone in db.execute(query)]


def undo_change(editor: Editor, author: str, id: int | None) -> tuple[Change, list[Label]]:
    """Take back a change, or the last that is neither undone nor itself an undo.

    Returns the new change, and the later labels that kept earlier ones from coming back.
    """
    db = editor.db
    select = "SELECT id, summary, undone, undoes FROM changes"
    if id is None:
        found = db.execute(f"{select} WHERE NOT undone AND undoes IS NULL ORDER BY id DESC").fetchone()
    else:
        found = db.execute(f"{select} WHERE id = ?", (float(id),)).fetchone()  # a float cannot overflow
    if found is None:
        raise MocapError("there is nothing to undo" if id is None else f"there is no change {id}; see `history`")
    id, summary, is_undone, undoes = found
    if is_undone:
        raise MocapError(f"change {id} is already undone; to redo it, undo the change that undid it")
    edited = "id IN (SELECT label FROM edits WHERE change = ? AND added = ?)"
    editor.remove(_entries(db, edited, id, True))
    later = [editor.restore(entry) for entry in _entries(db, edited, id, False)]
    db.execute("UPDATE changes SET undone = 1 WHERE id = ?", (id,))
    while undoes is not None:  # undoing an undo redoes what that undid, and so on down
        db.execute("UPDATE changes SET undone = NOT undone WHERE id = ?", (undoes,))
        (undoes,) = db.execute("SELECT undoes FROM changes WHERE id = ?", (undoes,)).fetchone()
    return editor.log(author, f"undo {id}: {summary}", undoes=id), [label for label in later if label]
