"""The canonical form of a clip. Nothing after it knows about rigs, units or file formats."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mocapstyle.motion.skeleton import FPS, JOINT, directions_to_pose
from mocapstyle.motion.vectors import turn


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


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses on the canonical skeleton at 30 frames a second."""

    pose: np.ndarray  # (frames, joints, 3) about the pelvis, with the heading taken out
    heading: np.ndarray  # (frames,) radians about +Y, continuous
    root: np.ndarray  # (frames, 3) the pelvis in the world, with the floor at y = 0

    def __len__(self) -> int:
        return len(self.pose)

    def __getitem__(self, frames: slice) -> "Motion":
        return replace(self, pose=self.pose[frames], heading=self.heading[frames], root=self.root[frames])

    def world(self) -> np.ndarray:
        """(frames, joints, 3)"""
        return turn(self.pose, self.heading[:, None]) + self.root[:, None]


def directions_to_heading(directions: np.ndarray) -> np.ndarray:
    """(...): where the body faces, for bone directions (..., joints, 3)."""
    left = directions[..., JOINT["left_hip"], :] + 0.5 * directions[..., JOINT["left_shoulder"], :]
    up = directions[..., JOINT["spine"], :]
    x, y, z = left[..., 0], left[..., 1], left[..., 2]
    # Square to the hips; but they say nothing when the body is on its side, and then the belly's direction takes over.
    weight = (y / 1.5) ** 2
    return np.arctan2(-z + weight * (y * up[..., 2] - z * up[..., 1]), x + weight * (x * up[..., 1] - y * up[..., 0]))


def directions_to_motion(directions: np.ndarray, root: np.ndarray) -> Motion:
    """Build a motion from world bone directions (frames, joints, 3) and the pelvis's path in metres."""
    heading = directions_to_heading(directions)
    # Rounded as the index stores it, so that a clip gives the same answers from its file and from the index.
    pose = directions_to_pose(turn(directions, -heading[:, None])).astype(np.float16).astype(np.float32)
    lowest = root[:, 1] + pose[..., 1].min(axis=1)
    floor = np.partition(lowest, len(lowest) // 20)[len(lowest) // 20]
    root = root - np.array([root[0, 0], floor, root[0, 2]])
    return Motion(pose, np.unwrap(heading.astype(np.float64)).astype(np.float32), root.astype(np.float32))
