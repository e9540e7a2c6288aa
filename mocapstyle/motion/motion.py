"""The canonical form of a clip. Nothing after it knows about rigs, units or file formats."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import JOINT, directions_to_pose, mirror
from mocapstyle.motion.vectors import to_float16, turn

SHOULDER_WEIGHT = 0.5  # in the line across the body, beside 1 for the hips
FLOOR_QUANTILE = 0.05  # of the lowest joint's height, so that a few frames below the floor do not move it


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses on the canonical skeleton at 30 frames a second."""

    pose: np.ndarray  # (frames, joints, 3) metres about the pelvis, with the heading taken out
    heading: np.ndarray  # (frames,) radians about +Y, continuous
    root: np.ndarray  # (frames, 3) the pelvis in the world in metres, with the floor at y = 0

    def __len__(self) -> int:
        return len(self.pose)

    def __getitem__(self, frames: slice) -> "Motion":
        return replace(self, pose=self.pose[frames], heading=self.heading[frames], root=self.root[frames])

    def sampled(self, at: np.ndarray) -> "Motion":
        """The motion at the fractional frames `at` (n,), holding its ends."""
        return Motion(sample(self.pose, at), sample(self.heading, at), sample(self.root, at))

    def mirrored(self) -> "Motion":
        return Motion(mirror(self.pose), -self.heading, self.root * np.array([-1, 1, 1], np.float32))

    def world(self) -> np.ndarray:
        """(frames, joints, 3): positions in the world, in metres."""
        return turn(self.pose, self.heading[:, None]) + self.root[:, None]


class Packed(NamedTuple):
    """A motion as it is stored, with its poses in float16."""

    pose: np.ndarray
    heading: np.ndarray
    root: np.ndarray

    def unpack(self) -> Motion:
        return Motion(self.pose.astype(np.float32), self.heading.copy(), self.root.copy())


def directions_to_heading(directions: np.ndarray) -> np.ndarray:
    """(...): where the body faces, in radians about +Y from +Z, for unit bone directions (..., joints, 3)."""
    left = directions[..., JOINT["left_hip"], :] + SHOULDER_WEIGHT * directions[..., JOINT["left_shoulder"], :]
    up = directions[..., JOINT["spine"], :]
    # Square to the hips; but they say nothing when the body is on its side, and then the belly's direction takes over.
    on_side = (left[..., 1] / (1 + SHOULDER_WEIGHT)) ** 2
    belly_x = left[..., 1] * up[..., 2] - left[..., 2] * up[..., 1]
    belly_z = left[..., 0] * up[..., 1] - left[..., 1] * up[..., 0]
    return np.arctan2(-left[..., 2] + on_side * belly_x, left[..., 0] + on_side * belly_z)


def directions_to_motion(directions: np.ndarray, root: np.ndarray) -> Motion:
    """A motion from unit bone directions in the world (frames, joints, 3) and the pelvis's path (frames, 3) in
    metres."""
    heading = directions_to_heading(directions).astype(np.float64)
    pose = turn(directions_to_pose(directions), -heading[:, None].astype(np.float32))
    heading[1:] -= 2 * np.pi * np.rint((heading[1:] - heading[:-1]) / (2 * np.pi)).cumsum()
    lowest = root[:, 1] + pose[..., 1].min(axis=1)
    rank = int(FLOOR_QUANTILE * len(lowest))
    floor = np.partition(lowest, rank)[rank]
    root = root - np.array([root[0, 0], floor, root[0, 2]])
    # Rounded as the index stores it, so that a clip gives the same answers from its file and from the index.
    return Motion(to_float16(pose).astype(np.float32), heading.astype(np.float32), root.astype(np.float32))
