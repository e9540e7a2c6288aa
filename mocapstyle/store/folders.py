"""The catalog's folders, and the files in them that were skipped."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mocapstyle.store.clips import Clip, move_clips, path_sql, read_clips
from mocapstyle.store.paths import is_within, key, prefixes
from mocapstyle.store.sources import Source


class Folder(NamedTuple):
    id: int
    path: str
    whole: bool  # a root, which is indexed with all below it; else only single files were added from it


class Refusal(NamedTuple):
    """A file that was skipped before, and need not be read again until it changes."""

    path: str
    size: int
    stamp: str
    rig: str
    reader: str
    reason: str


def read_folders(db: sqlite3.Connection) -> list[Folder]:
    return [Folder(*row) for row in db.execute("SELECT id, path, whole FROM folders ORDER BY path")]


def read_roots(db: sqlite3.Connection) -> list[str]:
    return [folder.path for folder in read_folders(db) if folder.whole]


def read_offline(db: sqlite3.Connection) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM offline ORDER BY path")]


def write_offline(db: sqlite3.Connection, folders: Iterable[str]) -> None:
    """These are now the offline folders. Nothing is written if they were before."""
    before = set(read_offline(db))
    now = set(folders)
    db.executemany("DELETE FROM offline WHERE path = ?", [(path,) for path in before - now])
    db.executemany("INSERT INTO offline VALUES (?)", [(path,) for path in now - before])


class Placer:
    """Splits absolute paths into a folder of the catalog and a relative path, within one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.roots = sorted((prefixes([folder.path])[0], folder.id) for folder in read_folders(db) if folder.whole)

    def place(self, path: str) -> tuple[int, str]:
        for prefix, folder in self.roots:
            if key(path).startswith(prefix):
                return folder, Path(path[len(prefix) :]).as_posix()
        parent = str(Path(path).parent)
        self.db.execute("INSERT OR IGNORE INTO folders (path, whole) VALUES (?, 0)", (parent,))
        return self.db.execute("SELECT id FROM folders WHERE path = ?", (parent,)).fetchone()[0], Path(path).name

    def move(self, moves: Iterable[tuple[Clip, Source]]) -> None:
        """Each clip is now in that file."""
        move_clips(self.db, [(*self.place(file.path), file.size, file.stamp, clip.id) for clip, file in moves])


def add_root(db: sqlite3.Connection, root: str) -> None:
    """Make `root` a folder that is indexed whole. It takes over the known folders inside it."""
    folders = read_folders(db)
    if any(folder.whole and is_within(root, folder.path) for folder in folders):
        return
    db.execute("INSERT INTO folders (path, whole) VALUES (?, 1) ON CONFLICT (path) DO UPDATE SET whole = 1", (root,))
    if inner := {folder.id for folder in folders if folder.path != root and is_within(folder.path, root)}:
        clips = [clip for clip in read_clips(db) if clip.folder in inner]
        Placer(db).move((clip, Source(clip.path, clip.size, clip.stamp)) for clip in clips)
        release_folders(db, inner)


def release_folders(db: sqlite3.Connection, folders: Iterable[int]) -> None:
    """These are no longer roots. Their rows stay for as long as a clip refers to them."""
    rows = [(folder,) for folder in folders]
    db.executemany("UPDATE folders SET whole = 0 WHERE id = ?", rows)
    db.executemany("DELETE FROM skipped WHERE folder = ?", rows)
    db.execute(
        "DELETE FROM folders WHERE NOT whole AND id NOT IN (SELECT folder FROM clips UNION SELECT folder FROM skipped)"
    )


def read_refusals(db: sqlite3.Connection) -> list[Refusal]:
    query = f"SELECT {path_sql('skipped')}, size, stamp, rig, reader, reason FROM skipped JOIN folders ON id = folder"
    return [Refusal(*row) for row in db.execute(query)]


def write_refusal(placer: Placer, refusal: Refusal) -> None:
    place = placer.place(refusal.path)
    placer.db.execute("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?, ?, ?, ?)", (*place, *refusal[1:]))


def drop_refusals(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    if stale := set(paths):
        query = f"SELECT skipped.rowid, {path_sql('skipped')} FROM skipped JOIN folders ON id = folder"
        rows = [(row,) for row, path in db.execute(query) if path in stale]
        db.executemany("DELETE FROM skipped WHERE rowid = ?", rows)
