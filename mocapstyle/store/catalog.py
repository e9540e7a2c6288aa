"""The SQLite catalog: folders, clips, labels and settings. It is the single commit point of an index."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from mocapstyle.errors import MocapError
from mocapstyle.motion.timing import Timing
from mocapstyle.store.location import CATALOG

FORMAT = 1
GONE, FORGOTTEN = 1, 2
LOST = "lost"  # in place of the reader's version: the poses were damaged, and the file has not been read since
_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value)",
    "INSERT INTO settings VALUES ('generation', 0), ('shard_generation', 0), ('label_revision', 0)",
    """CREATE TABLE folders (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE,
        whole INTEGER NOT NULL,  -- 0: only single files were added from it
        offline INTEGER NOT NULL DEFAULT 0)""",
    "CREATE TABLE shards (id INTEGER PRIMARY KEY, frames INTEGER NOT NULL)",
    """CREATE TABLE clips (
        id INTEGER PRIMARY KEY AUTOINCREMENT, folder INTEGER NOT NULL REFERENCES folders, relative TEXT NOT NULL,
        size INTEGER NOT NULL, mtime INTEGER NOT NULL, rig TEXT NOT NULL, reader TEXT NOT NULL,
        digest TEXT NOT NULL, character INTEGER NOT NULL,
        fps REAL NOT NULL, frames INTEGER NOT NULL, first INTEGER NOT NULL, length INTEGER NOT NULL,
        shard INTEGER NOT NULL REFERENCES shards, slot INTEGER NOT NULL,
        missing INTEGER NOT NULL DEFAULT 0  -- 1: the file is gone, 2: forgotten; kept for its labels
    )""",
    "CREATE INDEX clips_by_digest ON clips (digest)",
    "CREATE INDEX clips_by_shard ON clips (shard)",
    """CREATE TABLE skipped (
        folder INTEGER NOT NULL REFERENCES folders, relative TEXT NOT NULL,
        size INTEGER NOT NULL, mtime INTEGER NOT NULL, rig TEXT NOT NULL, reader TEXT NOT NULL,
        reason TEXT NOT NULL, PRIMARY KEY (folder, relative))""",
    """CREATE TABLE labels (
        clip INTEGER NOT NULL REFERENCES clips, kind TEXT NOT NULL, label TEXT NOT NULL,
        start INTEGER NOT NULL, end INTEGER NOT NULL,  -- source frames; an end of 0 means the whole clip
        pinned INTEGER NOT NULL DEFAULT 0,  -- set on the clip itself, so that teaching from a table does not undo it
        PRIMARY KEY (clip, kind, start, end, label))""",
    "CREATE TABLE taught (kind TEXT PRIMARY KEY)",
)


class Clip(NamedTuple):
    id: int
    folder: int
    relative: str  # with forward slashes on every system
    size: int
    mtime: int
    rig: str
    reader: str
    digest: str
    character: int
    fps: float
    frames: int
    first: int
    length: int
    shard: int
    slot: int
    missing: int
    path: str
    offline: bool

    @property
    def content(self) -> tuple[str, int, str]:
        """What decides its motion."""
        return self.digest, self.character, self.reader

    @property
    def timing(self) -> Timing:
        return Timing(self.fps, self.frames, self.first, self.length)


class Folder(NamedTuple):
    id: int
    path: str
    whole: bool
    offline: bool


def path_sql(table: str) -> str:
    """SQL for the absolute path of a row of `table` joined with its folder."""
    return f"rtrim(folders.path, '{os.sep}') || '{os.sep}' || replace({table}.relative, '/', '{os.sep}')"


class Catalog:
    """Every use opens a connection of its own, so one object serves many threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / CATALOG

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._transaction("IMMEDIATE") as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {FORMAT}")

    def exists(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view. It holds writers up, so keep it short."""
        with self._existing("DEFERRED") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._existing("IMMEDIATE") as db:
            yield db

    @contextmanager
    def _existing(self, behaviour: str) -> Iterator[sqlite3.Connection]:
        missing = MocapError(
            f"no index at {self.folder}; make one with `mocapstyle index FOLDER`, or point --index at it"
        )
        if not self.exists():
            raise missing
        # Readers too have write access, to roll back what a killed writer left; SQLite does without if it must.
        with self._transaction(behaviour) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                raise missing
            if version > FORMAT:
                raise MocapError(
                    f"the index at {self.folder} has format {version}, from a newer mocapstyle; upgrade to open it"
                )
            yield db

    @contextmanager
    def _transaction(self, behaviour: str) -> Iterator[sqlite3.Connection]:
        # The default rollback journal, not WAL, which is unsafe on network shares and needs a writable folder.
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute(f"BEGIN {behaviour}")
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            is_damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            remedy = f"; restore {CATALOG} from a backup" if is_damaged else ""
            raise MocapError(f"cannot use the index at {self.folder}: {error}{remedy}") from error


def read_settings(db: sqlite3.Connection) -> dict[str, int | str]:
    return dict(db.execute("SELECT name, value FROM settings"))


def set_setting(db: sqlite3.Connection, name: str, value: int | str) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))


def advance(db: sqlite3.Connection, counter: str = "generation") -> int:
    """Note that what is derived from the catalog is out of date."""
    db.execute("UPDATE settings SET value = value + 1 WHERE name = ?", (counter,))
    return int(read_settings(db)[counter])


def read_folders(db: sqlite3.Connection) -> list[Folder]:
    return [Folder(*row) for row in db.execute("SELECT * FROM folders ORDER BY path")]


def read_clips(db: sqlite3.Connection, where: str = "1", *values: int | str) -> list[Clip]:
    columns = f"clips.*, {path_sql('clips')}, folders.offline"
    query = f"SELECT {columns} FROM clips JOIN folders ON folders.id = clips.folder WHERE {where} ORDER BY clips.id"
    return list(map(Clip._make, db.execute(query, values)))


def retire(db: sqlite3.Connection, clips: list[int], state: int = GONE) -> None:
    """Drop clips whose files are gone, except that labelled ones are only hidden."""
    rows = [(clip,) for clip in clips]
    db.executemany(f"UPDATE clips SET missing = {state} WHERE id = ?", rows)
    db.executemany("DELETE FROM clips WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM labels WHERE clip = ?1)", rows)
