"""Find the BVH files under a folder."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class Found(NamedTuple):
    path: str
    size: int
    mtime: int


@dataclass
class Listing:
    files: list[Found] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # path to reason; nothing is known about what is below

    def add(self, other: "Listing") -> None:
        self.files += other.files
        self.unreadable |= other.unreadable


Walk = Callable[[str], Listing]


def is_bvh(name: str) -> bool:
    return name[-4:].lower() == ".bvh" and not name.startswith("._")  # macOS leaves ._ files on other systems' disks


def walk(top: str) -> Listing:
    """All that is below `top`. Links are followed, last, and no folder is entered twice."""
    links: list[str] = []
    listing, pending, seen = Listing(), [top], set()
    while pending or links:
        folder = pending.pop() if pending else links.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.unreadable[folder] = f"cannot list the folder: {error.strerror}"
            continue
        for entry in entries:
            try:
                if entry.is_dir():
                    (links if entry.is_symlink() else pending).append(entry.path)
                elif is_bvh(entry.name):
                    status = entry.stat()
                    if entry.is_file():
                        listing.files.append(Found(entry.path, status.st_size, status.st_mtime_ns))
                elif entry.is_symlink():
                    entry.stat()
            except OSError as error:
                listing.unreadable[entry.path] = f"cannot be read: {error.strerror}" if is_bvh(entry.name) else ""
        links.sort(reverse=True)
    return listing


def is_unplugged(folder: str) -> bool:
    """Whether a folder is out of reach, or as empty as a mount point with nothing mounted."""
    try:
        with os.scandir(folder) as scan:
            return all(entry.name.startswith(".") for entry in scan)
    except OSError:
        return True
