"""The files that clips come from, and whether they still hold what was read."""

import os
from pathlib import Path
from typing import NamedTuple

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


def look_at(path: str) -> Source:
    """Raises `OSError` if the file is not there."""
    status = os.stat(path)  # noqa: PTH116  (a Path for each of many files would take longer than the call)
    return Source(path, status.st_size, f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}")


def identity(stamp: str) -> str:
    """The part of a stamp that a rename leaves as it is."""
    return stamp.rpartition(" ")[0]


def source_digest(path: str) -> str:
    """Of all that decides which clips a file gives."""
    return file_digest(Path(path))


def is_unchanged(clip: Clip) -> bool:
    """Whether the clip's file is within reach, and holds what was indexed."""
    try:
        file = look_at(clip.path)
        return file.size == clip.size and (file.stamp == clip.stamp or source_digest(clip.path) == clip.digest)
    except OSError:
        return False
