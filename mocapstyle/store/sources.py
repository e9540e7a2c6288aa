"""The files that clips come from, and whether they still hold what was read."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

import xxhash

from mocapstyle.formats import companions, may_have_companions
from mocapstyle.store.clips import Clip
from mocapstyle.store.files import file_digest


class Source(NamedTuple):
    """A file as it was seen. While its size and stamp stay the same, so does its content.

    Size and modification time are not enough: two files that share both may exchange names, and a copy can keep both.
    So the stamp also has the file's number on its disk, and the time at which the disk last changed anything about it.
    """

    path: str
    size: int
    stamp: str


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


def _present_companions(path: str) -> list[Path]:
    return [companion for companion in companions(Path(path)) if companion.is_file()]


def look_at(path: str) -> Source:
    """The stamp covers the file's companions too. Raises `OSError` if the file is not there."""
    status = os.stat(path)  # noqa: PTH116  (a Path for each of many files would take longer than the call)
    stamp = _stamp(status)
    if may_have_companions(path) and stat.S_ISREG(status.st_mode):
        for companion in _present_companions(path):
            stamp += "+" + xxhash.xxh3_64_hexdigest(_stamp(companion.stat()).encode())
    return Source(path, status.st_size, stamp)


def identity(stamp: str) -> str:
    """The part of a stamp that a rename leaves as it is."""
    return stamp.rpartition(" ")[0]


def source_digest(path: str) -> str:
    """Of all that decides which clips a file gives."""
    own = file_digest(path)
    others = list(map(file_digest, _present_companions(path)))
    return xxhash.xxh3_128_hexdigest(" ".join([own, *others]).encode()) if others else own


def is_unchanged(clip: Clip) -> bool:
    """Whether the clip's file is within reach, and holds what was indexed."""
    try:
        file = look_at(clip.path)
        return file.size == clip.size and (file.stamp == clip.stamp or source_digest(clip.path) == clip.digest)
    except OSError:
        return False
