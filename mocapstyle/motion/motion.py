"""The canonical form of a clip. Nothing after it knows about rigs, units or file formats."""

from dataclasses import dataclass, replace

import numpy as np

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
