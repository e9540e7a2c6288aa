"""Compare the catalog with the disk: what is new, changed, moved or gone. Nothing is written here."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mocapstyle.errors import MocapError
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.catalog import FORGOTTEN, Clip, Folder, path_sql, read_clips, read_folders
from mocapstyle.store.files import file_digest
from mocapstyle.store.walk import Found, Listing, Walk, is_unplugged

key = os.path.normcase


class Refusal(NamedTuple):
    """A file that was skipped before, and need not be read again until it changes."""

    path: str
    size: int
    mtime: int
    rig: str
    reader: str
    reason: str


class Job(NamedTuple):
    file: Found
    clips: list[Clip]  # what the file held before, a clip for each character


@dataclass
class Known:
    folders: list[Folder] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


@dataclass
class Plan:
    folders: list[str] = field(default_factory=list)  # to be indexed whole
    reachable: dict[int, bool] = field(default_factory=dict)  # by folder id
    offline: list[str] = field(default_factory=list)
    read: list[Job] = field(default_factory=list)
    moved: list[Job] = field(default_factory=list)  # known content at another path, or back again
    touched: list[Job] = field(default_factory=list)  # the same content with another time
    gone: list[Clip] = field(default_factory=list)
    stale_refusals: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    unchanged: int = 0


def read_known(db: sqlite3.Connection) -> Known:
    query = f"SELECT {path_sql('skipped')}, size, mtime, rig, reader, reason FROM skipped JOIN folders ON id = folder"
    return Known(read_folders(db), read_clips(db), [Refusal(*row) for row in db.execute(query)])


def prefixes(folders: Sequence[str]) -> tuple[str, ...]:
    """For `key(path).startswith`: whether a path lies below one of the folders."""
    return tuple(key(folder).rstrip(os.sep) + os.sep for folder in folders)


def resolve(path: Path | str) -> str:
    """A path as the catalog spells it: absolute, with links resolved in its folder but not in a file's own name."""
    path = Path(path).expanduser()
    return str(path.resolve() if path.is_dir() or path.name in ("", "..") else path.parent.resolve() / path.name)


def make_plan(known: Known, paths: Sequence[str], corrections: Corrections, walk: Walk) -> Plan:
    """`paths` are resolved files and folders; none means everything known."""
    plan, listing = Plan(), Listing()
    files = _look(known, paths, plan, listing, walk)
    plan.skipped = {path: reason for path, reason in listing.unreadable.items() if reason}
    found = {key(file.path): file for file in listing.files}
    below, hidden = prefixes(plan.folders), prefixes([*plan.offline, *listing.unreadable])
    unreadable = set(map(key, listing.unreadable))

    def has_vanished(path: str) -> bool:
        seen = path.startswith(below) or path in files
        return seen and path not in found and not path.startswith(hidden) and path not in unreadable

    for refusal in known.refusals:
        path = key(refusal.path)
        if (
            path in found
            and found[path][1:] == refusal[1:3]
            and refusal.reader == reader_stamp(refusal.rig, corrections)
        ):
            plan.skipped[refusal.path] = refusal.reason
            del found[path]
            unreadable.add(path)
        elif path in found or has_vanished(path):
            plan.stale_refusals.append(refusal.path)

    held: dict[tuple[str, str, int], list[Clip]] = {}  # the clips of each file
    for clip in known.clips:
        held.setdefault((key(clip.path), clip.digest, clip.missing), []).append(clip)
    loose = []  # files whose content may now be elsewhere
    for (path, _, missing), clips in held.items():
        file = found.get(path)
        if not missing and file and (file.size, file.mtime) == (clips[0].size, clips[0].mtime):
            _keep(plan, Job(found.pop(path), clips), corrections, None)
        else:
            loose.append(clips)
    left = _follow(plan, list(found.values()), loose, corrections)
    plan.gone += [clip for clips in left for clip in clips if not clip.missing and has_vanished(key(clip.path))]
    plan.read.sort(key=lambda job: job.file.path)
    return plan


def _look(known: Known, paths: Sequence[str], plan: Plan, listing: Listing, walk: Walk) -> set[str]:
    """List the disk. Returns the single files that were looked for."""
    singles = {folder.id: folder for folder in known.folders if not folder.whole}
    if paths:
        roots = {key(folder.path) for folder in known.folders if folder.whole}
        tops = [path for path in paths if key(path) in roots or Path(path).is_dir()]
        files = [path for path in paths if path not in tops]
        if absent := [path for path in files if not Path(path).is_file()]:
            raise MocapError(f"{absent[0]}: no such file or folder; check the path")
    else:
        tops = [folder.path for folder in known.folders if folder.whole]
        files = [clip.path for clip in known.clips if clip.folder in singles and clip.missing != FORGOTTEN]
        files += [refusal.path for refusal in known.refusals if not key(refusal.path).startswith(prefixes(tops))]
    filled = {clip.folder for clip in known.clips if not clip.missing}
    for folder in known.folders:
        if not paths or prefixes([folder.path])[0].startswith(prefixes(tops)):
            plan.reachable[folder.id] = not (folder.id in filled and is_unplugged(folder.path))
            plan.offline += [] if plan.reachable[folder.id] else [folder.path]
    for top in sorted(set(tops)):
        if not key(top).startswith(prefixes(plan.folders)) and top not in plan.offline:
            plan.folders.append(top)
            listing.add(walk(top))
    for path in files:
        try:
            status = Path(path).stat()
            listing.files.append(Found(path, status.st_size, status.st_mtime_ns))
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.unreadable[path] = f"cannot be read: {error.strerror}"
    for file in [file for file in listing.files if not file.path.isascii() and not _is_text(file.path)]:
        listing.files.remove(file)
        listing.unreadable[file.path.encode(errors="replace").decode()] = "its name is not valid Unicode; rename it"
    return set(map(key, files))


def _is_text(path: str) -> bool:
    return path.encode(errors="ignore").decode() == path


def _keep(plan: Plan, job: Job, corrections: Corrections, noted: list[Job] | None) -> None:
    """The content is known, so the file is read again only if the reader or the rig's correction has changed."""
    first = job.clips[0]
    if noted is not None:
        noted.append(job)
    if first.reader != reader_stamp(first.rig, corrections):
        plan.read.append(job)
    elif noted is not plan.moved:
        plan.unchanged += len(job.clips)


def _follow(plan: Plan, files: list[Found], loose: list[list[Clip]], corrections: Corrections) -> list[list[Clip]]:
    """Match new and changed files to known clips, by content first and path second. Returns the unmatched clips."""
    sizes = {clips[0].size for clips in loose}
    digests = {}
    for file in files:
        if file.size in sizes:
            with suppress(OSError):
                digests[file.path] = file_digest(file.path)
    changed = {key(file.path) for file in files}
    free = dict(enumerate(sorted(loose, key=lambda clips: clips[0].missing)))
    by_digest: dict[str, list[int]] = {}
    by_path: dict[str, list[int]] = {}
    for number, clips in free.items():
        by_digest.setdefault(clips[0].digest, []).append(number)
        by_path.setdefault(key(clips[0].path), []).append(number)

    def has_left(clip: Clip) -> bool:
        return bool(clip.missing) or key(clip.path) in changed or not Path(clip.path).exists()

    for in_place in (True, False):
        unmatched = []
        for file in files:
            same = (n for n in by_digest.get(digests.get(file.path, ""), []) if n in free)
            match = next(
                (n for n in same if (free[n][0].path == file.path if in_place else has_left(free[n][0]))), None
            )
            if match is None:
                unmatched.append(file)
                continue
            job = Job(file, free.pop(match))
            _keep(plan, job, corrections, plan.touched if in_place and not job.clips[0].missing else plan.moved)
        files = unmatched
    for file in files:
        match = next((n for n in by_path.get(key(file.path), []) if n in free), None)
        plan.read.append(Job(file, [] if match is None else free.pop(match)))
    # What is left at a path that other content has moved to is gone as well.
    plan.gone = [clip for clips in free.values() for clip in clips if not clip.missing and key(clip.path) in changed]
    return list(free.values())
