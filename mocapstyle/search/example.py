"""A stretch of motion to search with, and one that is found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.models.embed import Embedder, Vectors
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing

Frames = tuple[int | None, int | None]


class Found(NamedTuple):
    score: float
    row: int  # in the snapshot's clips
    start: int  # canonical frames
    end: int
    mirrored: bool = False


@dataclass(frozen=True, eq=False)
class Example:
    motion: Motion
    embedder: Embedder
    stored: Vectors | None = None
    own: tuple[int, ...] = ()  # the ids of the indexed clips that it comes from
    cut: tuple[int, int] | None = None  # its canonical frames in those clips, if it is only a part
    mirrored: bool = False

    @cached_property
    def vectors(self) -> Vectors:
        return self.stored or self.embedder.embed([self.motion])[0]

    def mirror(self) -> "Example":
        return replace(self, motion=self.motion.mirrored(), stored=None, mirrored=True)


def check_frames(frames: Frames, timing: Timing, path: str) -> tuple[int, int]:
    """A range of source frames, with open ends filled in."""
    start, end = frames[0] or 0, timing.frames if frames[1] is None else frames[1]
    if start < 0 or (frames[1] is not None and end <= start):
        raise UsageError(f"frames {start}:{end} hold nothing; give START:END with 0 <= START < END, such as 120:210")
    if end > timing.frames or start >= timing.frames:
        raise MocapError(
            f"frames {start}:{end} lie beyond {path}, which has {timing.frames} frames; choose within 0:{timing.frames}"
        )
    return start, end
