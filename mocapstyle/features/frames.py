"""What the body is doing at each frame: the measurements that most features start from.

Travel is read from the feet, as on a treadmill, and never from the root, so an in-place loop gives the same values.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstyle.features.statistics import mean
from mocapstyle.motion.feet import FEET, feet_to_travel
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import LENGTHS, PARENTS, joints
from mocapstyle.motion.timing import FPS

X, Y, Z = range(3)
SIDEWAYS, FORWARDS = range(2)  # the components of travel
RATE_REACH = 2  # a rate is a central difference over this many frames on either side

# The bones that are compared, each named after the joint at its tip, and how much each counts.
_BONE_WEIGHTS = {
    "spine": 1.0,
    "neck": 1.0,
    "crown": 0.3,
    "left_shoulder": 0.4,
    "elbow": 1.0,
    "wrist": 1.0,
    "knee": 1.4,
    "ankle": 1.4,
}
BONES = joints(*_BONE_WEIGHTS)
BONE_VALUES = 3 * len(BONES)
ENDS = joints("wrist", "ankle", "head")


def bones_named(*names: str) -> list[int]:
    """Places in BONES; `knee` stands for the left and then the right thigh."""
    return [BONES.index(joint) for joint in joints(*names)]


def _bone_matrix() -> np.ndarray:
    """(3 joints, 3 bones): takes the flattened joint positions to the flattened, weighted bone directions."""
    matrix = np.zeros((len(PARENTS), len(BONES)))
    for name, weight in _BONE_WEIGHTS.items():
        for tip in joints(name):
            matrix[tip, BONES.index(tip)] = weight / LENGTHS[tip]
            matrix[PARENTS[tip], BONES.index(tip)] = -weight / LENGTHS[tip]
    return np.kron(matrix, np.eye(3)).astype(np.float32)


_BONE_MATRIX = _bone_matrix()


def pose_to_bones(pose: np.ndarray) -> np.ndarray:
    """Positions (frames, joints, 3) to (frames, BONE_VALUES): the unit direction of each of BONES, times its weight."""
    return pose.reshape(len(pose), -1) @ _BONE_MATRIX


@dataclass(frozen=True, eq=False)
class Frames:
    pose: np.ndarray  # (frames, joints, 3) metres from the pelvis
    bones: np.ndarray  # (frames, BONE_VALUES) weighted directions
    bone_velocity: np.ndarray  # (frames, BONE_VALUES) their change in a second
    travel: np.ndarray  # (frames, 2) m/s, SIDEWAYS and FORWARDS
    height: np.ndarray  # (frames,) metres from the lowest joint up to the pelvis
    root_height: np.ndarray  # (frames,) metres from the floor up to the pelvis
    turn_rate: np.ndarray  # (frames,) rad/s to the left
    rise_rate: np.ndarray  # (frames,) m/s of the pelvis, upwards

    def __len__(self) -> int:
        return len(self.pose)

    @cached_property
    def bone_swing(self) -> np.ndarray:
        """(frames, BONE_VALUES): how far the bones are from their mean over these frames."""
        return self.bones - mean(self.bones)

    @cached_property
    def mean_travel(self) -> np.ndarray:
        """(2,) m/s"""
        return mean(self.travel)


def motion_to_frames(motion: Motion, at: np.ndarray | None = None) -> Frames:
    """Measure all the frames, or those numbered `at` (n,). Rates use their neighbours in the whole motion."""
    at = np.arange(len(motion)) if at is None else at
    before = np.maximum(at - RATE_REACH, 0)
    after = np.minimum(at + RATE_REACH, len(motion) - 1)
    per_second = np.divide(FPS, np.maximum(after - before, 1), dtype=np.float32)

    pose = motion.pose.take(at, axis=0)
    velocity = motion.pose.take(after, axis=0) - motion.pose.take(before, axis=0)
    velocity *= per_second[:, None, None]
    turn_rate = (motion.heading[after] - motion.heading[before]) * per_second
    root_height = motion.root[:, Y]
    height = -pose[..., Y].T.copy().min(axis=0)  # NumPy reduces a long contiguous axis far faster than a short one
    return Frames(
        pose=pose,
        bones=pose_to_bones(pose),
        bone_velocity=pose_to_bones(velocity),
        travel=feet_to_travel(pose.take(FEET, axis=1), velocity.take(FEET, axis=1), height, turn_rate),
        height=height,
        root_height=root_height[at],
        turn_rate=turn_rate,
        rise_rate=(root_height[after] - root_height[before]) * per_second,
    )
