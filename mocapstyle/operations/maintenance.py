"""`check`, `relocate` and `forget`."""

import sqlite3
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from mocapstyle.errors import MocapError
from mocapstyle.motion.motion import directions_to_motion
from mocapstyle.motion.skeleton import REST
from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import changing, derived_checksums, open_writer, update
from mocapstyle.results import CheckReport, IndexReport, Skipped
from mocapstyle.store.catalog import (
    FORGOTTEN,
    LOST,
    advance,
    read_clips,
    read_folders,
    read_settings,
    retire,
    set_setting,
)
from mocapstyle.store.encoders import is_whole
from mocapstyle.store.files import file_digest
from mocapstyle.store.plan import key, prefixes, read_known, resolve
from mocapstyle.store.record import Placer, add_root, drop_refusals
from mocapstyle.store.shards import Shards, is_sound


def _faults(context: Context) -> tuple[list[Path], list[int]]:
    """The files that are damaged or missing, and the shards whose poses are."""
    with context.catalog.reading() as db:
        if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise MocapError(
                f"{context.catalog.path} is damaged ({' '.join(verdict.split())}); restore it from a backup"
            )
        settings, shards = read_settings(db), [row[0] for row in db.execute("SELECT id FROM shards")]
    layout, files, lost = context.layout, [], []
    for done, shard in enumerate(shards, start=1):
        files += [
            path
            for path in (layout.poses(shard), layout.vectors(shard, str(settings["vectors"])))
            if not is_sound(path)
        ]
        lost += [shard] if layout.poses(shard) in files else []
        context.progress("Checking", done, len(shards))
    for name, digest in derived_checksums(settings).items():
        path = context.folder / "derived" / name
        files += [] if path.exists() and file_digest(path) == digest else [path]
    encoders = {str(settings.get(name, "")) for name in ("encoder", "wanted")} - {""}
    return files + [layout.model(each) for each in encoders if not is_whole(layout, each)], lost


def check(context: Context, repair: bool) -> CheckReport:
    def described(files: list[Path]) -> list[Skipped]:
        return [Skipped(str(path), "damaged" if path.exists() else "missing") for path in files]

    if not repair:
        return CheckReport(described(_faults(context)[0]))
    with changing(context, "check --repair"):
        files, lost = _faults(context)
        problems = described(files)
        with context.catalog.writing() as db:
            if any(path.parent.name == "models" for path in files):
                context.warn(
                    "the index's trained model is damaged, so the shipped one takes over; `index --model` sets another"
                )
                set_setting(db, "wanted", "")
            if any(path.parent.name == "shards" for path in files):
                set_setting(db, "derived", "{}")  # they may have been made from the damage
            if files:
                set_setting(db, "finished", "")
                advance(db)
        context.drop_view()
        for path in files:
            path.unlink(missing_ok=True)
        if lost:
            _replace_poses(context, lost)
        writer = open_writer(context)
        with context.catalog.reading() as db:
            shards = [row[0] for row in db.execute("SELECT id FROM shards")]
            sources = sorted({clip.path for clip in read_clips(db, "reader = ? AND missing != ?", LOST, FORGOTTEN)})
        writer.embed_again([shard for shard in shards if not context.layout.vectors(shard, writer.model.id).exists()])
        if present := [path for path in sources if Path(path).is_file()]:
            update(context, present)
    return CheckReport(problems, True, [path for path in sources if path not in present])


def _replace_poses(context: Context, shards: list[int]) -> None:
    """Hide the clips of lost shards behind a stand-in pose, so that their ids and labels wait for their files."""
    with context.catalog.reading() as db:
        settings = read_settings(db)
    stand_in = int(settings["shard_generation"]) + 1
    Shards(context.layout).write_motions(stand_in, [directions_to_motion(REST[None], np.zeros((1, 3)))])
    context.layout.vectors(stand_in, str(settings["vectors"])).unlink(missing_ok=True)
    with context.catalog.writing() as db:
        db.execute("INSERT INTO shards VALUES (?, 1)", (advance(db, "shard_generation"),))
        for shard in shards:
            change = "shard = ?, slot = 0, first = 0, length = 1, reader = ?, missing = max(missing, 1)"
            db.execute(f"UPDATE clips SET {change} WHERE shard = ?", (stand_in, LOST, shard))
            db.execute("DELETE FROM shards WHERE id = ?", (shard,))


def _is_within(path: str, folder: str) -> bool:
    return prefixes([path])[0].startswith(prefixes([folder]))


def relocate(context: Context, old: Path | str, new: Path | str) -> IndexReport:
    # The old place may be spelt for another system, as when an index moves from Windows to a Mac.
    source, target = resolve(old), resolve(new)
    with changing(context, "relocate"):
        with context.catalog.writing() as db:
            folders = read_folders(db)
            source = next((folder.path for folder in folders if folder.path == str(old)), source)
            clips = read_clips(db)
            moves = {
                clip: str(Path(target + clip.path[len(source.rstrip("/\\")) :]))
                for clip in clips
                if _is_within(clip.path, source)
            }
            if not moves:
                raise MocapError(f"no indexed clip is in {source}; `mocapstyle info` lists the folders")
            if not any(Path(path).is_file() for path in moves.values()):
                raise MocapError(f"none of the clips of {source} is in {target}; check the path")
            if {key(clip.path) for clip in clips if clip not in moves and not clip.missing}.intersection(
                map(key, moves.values())
            ):
                raise MocapError(f"{target} is already indexed; `mocapstyle forget` it first")
            left = [folder for folder in folders if _is_within(folder.path, source)]
            roots = (
                [str(Path(target + folder.path[len(source) :])) for folder in left if folder.whole]
                if left
                else [target]
            )
            db.executemany("UPDATE folders SET whole = 0 WHERE id = ?", [(folder.id,) for folder in left])
            db.executemany("DELETE FROM skipped WHERE folder = ?", [(folder.id,) for folder in left])
            for root in roots:
                add_root(db, root)
            placer = Placer(db)
            db.executemany(
                "UPDATE clips SET folder = ?, relative = ? WHERE id = ?",
                [(*placer.place(path), clip.id) for clip, path in moves.items()],
            )
            _drop_unused_folders(db)
            advance(db)
        return update(context, [])


def _drop_unused_folders(db: sqlite3.Connection) -> None:
    db.execute(
        "DELETE FROM folders WHERE NOT whole AND id NOT IN (SELECT folder FROM clips UNION SELECT folder FROM skipped)"
    )


def forget(context: Context, path: Path | str, dry_run: bool) -> int:
    source = resolve(path)
    with nullcontext() if dry_run else changing(context, "forget"), context.catalog.writing() as db:
        known = read_known(db)
        if above := [
            each.path
            for each in known.folders
            if each.whole and _is_within(source, each.path) and key(each.path) != key(source)
        ]:
            raise MocapError(
                f"{source} is inside {above[0]}, and would be indexed again; forget that, then index what you want"
            )
        inner = [(folder.id,) for folder in known.folders if _is_within(folder.path, source)]
        clips = [clip for clip in known.clips if _is_within(clip.path, source)]
        skipped = [each.path for each in known.refusals if _is_within(each.path, source)]
        if not clips and not inner and not skipped:
            raise MocapError(f"{source} is not in the index; `mocapstyle info` lists the folders")
        if not dry_run:
            retire(db, [clip.id for clip in clips], FORGOTTEN)
            drop_refusals(db, skipped)
            db.executemany("UPDATE folders SET whole = 0, offline = 0 WHERE id = ?", inner)
            _drop_unused_folders(db)
            advance(db)
    return sum(not clip.missing for clip in clips)
