"""The canonical form of a clip. Nothing after it knows about rigs, units or file formats."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstyle.compiled import compiled, plain
from mocapstyle.motion.halves import narrow, widen
from mocapstyle.motion.points import point
from mocapstyle.motion.skeleton import JOINT, directions_to_pose, mirror
from mocapstyle.motion.vectors import turn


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

    def mirrored(self) -> "Motion":
        return Motion(mirror(self.pose), -self.heading, self.root * np.array([-1, 1, 1], np.float32))

    def world(self) -> np.ndarray:
        """(frames, joints, 3)"""
        return turn(self.pose, self.heading[:, None]) + self.root[:, None]


class Packed(NamedTuple):
    """A motion as it is stored, with its poses in float16."""

    pose: np.ndarray
    heading: np.ndarray
    root: np.ndarray

    def unpack(self) -> Motion:
        return Motion(widen(self.pose), self.heading.copy(), self.root.copy())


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
    pose, heading, lowest = _face_forward(
        plain(directions_to_pose(directions)), plain(directions_to_heading(directions), np.float64)
    )
    floor = np.partition(root[:, 1] + lowest, len(lowest) // 20)[len(lowest) // 20]
    root = root - np.array([root[0, 0], floor, root[0, 2]])
    # Rounded as the index stores it, so that a clip gives the same answers from its file and from the index.
    return Motion(widen(narrow(pose)), heading, root.astype(np.float32))


@compiled(fastmath=True)
def _face_forward(pose: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The poses turned back by the angles, in place; the angles made continuous; the height of the lowest joint."""
    heading, lowest, angle = np.empty(len(pose), np.float32), np.zeros(len(pose), np.float32), 0.0
    for frame in range(len(pose)):
        angle = angles[frame] + (2 * math.pi * np.rint((angle - angles[frame]) / (2 * math.pi)) if frame else 0)
        heading[frame], cos, sin = angle, math.cos(angles[frame]), math.sin(angles[frame])
        for joint in range(pose.shape[1]):
            x, y, z = point(pose, frame, joint)
            pose[frame, joint, 0], pose[frame, joint, 2] = cos * x - sin * z, cos * z + sin * x
            lowest[frame] = min(lowest[frame], y)
    return pose, heading, lowest
