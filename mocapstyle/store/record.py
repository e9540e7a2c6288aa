"""Write what a plan found into the catalog."""

import sqlite3
from pathlib import Path

from mocapstyle.store.catalog import advance, path_sql, read_clips, read_folders, retire
from mocapstyle.store.plan import Plan, key, prefixes


class Placer:
    """Splits absolute paths into a folder of the catalog and a relative path, within one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.roots = [(prefixes([folder.path])[0], folder.id) for folder in read_folders(db) if folder.whole]

    def place(self, path: str) -> tuple[int, str]:
        for prefix, folder in self.roots:
            if key(path).startswith(prefix):
                return folder, Path(path[len(prefix) :]).as_posix()
        parent = str(Path(path).parent)
        self.db.execute("INSERT OR IGNORE INTO folders (path, whole) VALUES (?, 0)", (parent,))
        return self.db.execute("SELECT id FROM folders WHERE path = ?", (parent,)).fetchone()[0], Path(path).name


def add_root(db: sqlite3.Connection, root: str) -> None:
    """Make `root` a folder that is indexed whole. It takes over the known folders inside it."""
    folders, own = read_folders(db), prefixes([root])
    if own[0].startswith(prefixes([folder.path for folder in folders if folder.whole])):
        return
    db.execute("INSERT INTO folders (path, whole) VALUES (?, 1) ON CONFLICT (path) DO UPDATE SET whole = 1", (root,))
    placer = Placer(db)
    placer.roots.sort(key=lambda pair: len(pair[0]))
    for inner in folders:
        if key(inner.path).startswith(own):
            moves = [(*placer.place(clip.path), clip.id) for clip in read_clips(db, "folder = ?", inner.id)]
            db.executemany("UPDATE clips SET folder = ?, relative = ? WHERE id = ?", moves)
            db.execute("DELETE FROM skipped WHERE folder = ?", (inner.id,))
            db.execute("DELETE FROM folders WHERE id = ?", (inner.id,))


def record_plan(db: sqlite3.Connection, plan: Plan) -> None:
    """Record everything that needs no reading: folders, moves and removals."""
    before = db.total_changes
    flags = [(not reachable, folder) for folder, reachable in plan.reachable.items()]
    db.executemany("UPDATE folders SET offline = ?1 WHERE id = ?2 AND offline != ?1", flags)
    for root in plan.folders:
        add_root(db, root)
    placer = Placer(db)
    db.executemany(
        "UPDATE clips SET folder = ?, relative = ?, size = ?, mtime = ?, missing = 0 WHERE id = ?",
        [
            (*placer.place(file.path), file.size, file.mtime, clip.id)
            for file, clips in plan.moved + plan.touched
            for clip in clips
        ],
    )
    retire(db, [clip.id for clip in plan.gone])
    if db.total_changes > before:
        advance(db)
    drop_refusals(db, plan.stale_refusals)


def drop_refusals(db: sqlite3.Connection, paths: list[str]) -> None:
    if stale := set(paths):
        rows = db.execute(
            f"SELECT skipped.rowid, {path_sql('skipped')} FROM skipped JOIN folders ON id = folder"
        ).fetchall()
        db.executemany("DELETE FROM skipped WHERE rowid = ?", [(row,) for row, path in rows if path in stale])
