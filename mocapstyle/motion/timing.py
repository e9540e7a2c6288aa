"""Frame numbers, in the source file and in the canonical motion."""

import math
from dataclasses import dataclass

FPS = 30


@dataclass(frozen=True)
class Timing:
    """How canonical frames relate to the frames of the source file."""

    fps: float
    frames: int  # in the source
    first: int  # the canonical frame, counted from the start of the source, at which the motion begins
    length: int  # in canonical frames

    def to_source(self, start: int, end: int) -> tuple[int, int]:
        low, high = (round((self.first + frame) * self.fps / FPS) for frame in (start, end))
        low = min(low, self.frames - 1)
        return low, self.frames if end >= self.length else min(max(high, low + 1), self.frames)

    def from_source(self, start: int, end: int) -> tuple[int, int]:
        """The canonical frames of a source range; at least one."""
        low = min(max(round(start * FPS / self.fps) - self.first, 0), self.length - 1)
        return low, min(max(math.ceil(end * FPS / self.fps) - self.first, low + 1), self.length)
