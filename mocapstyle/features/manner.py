"""How a motion is performed: each joint's range, its posture at rest, and how far, fast and sharply it moves.

Each joint is described in two ways, by its ROTATION relative to its parent and by the DIRECTION of its bone.
"""

from functools import cached_property

import numpy as np

from mocapstyle.features.declare import FeatureGroup, feature
from mocapstyle.features.frames import Y
from mocapstyle.features.statistics import mean, percentiles
from mocapstyle.motion.rotations import quaternions_to_rotvecs
from mocapstyle.motion.skeleton import NAMES, joints
from mocapstyle.motion.vectors import norm

ROTATION, DIRECTION = range(2)
OFFSET, VELOCITY, ACCELERATION, JERK = range(4)  # orders of difference
# The hips and the right shoulder are left out, as the pelvis and the chest already fix them.
FREE_JOINTS = [joint for joint, name in enumerate(NAMES) if "hip" not in name and name != "right_shoulder"]
RANGE_SHARES = (0.05, 0.5, 0.95)
REST_TEMPERATURE = 1 / 8  # of the softmax over the frames' uprightness, which runs from -1 to 1
STILL = 1e-3  # the size below which a logarithm levels off

_FREE = len(FREE_JOINTS)
_TRUNK_AND_LEGS, _LEFT_ARM, _RIGHT_ARM = range(3)  # each part is at rest at moments of its own


def _uprightness_matrix() -> np.ndarray:
    """(parts, joints): takes the bones' upward components to 1 for a part that stands or hangs straight."""
    signs = np.zeros((3, len(NAMES)), np.float32)
    signs[_TRUNK_AND_LEGS, joints("spine", "neck")] = 1
    signs[_TRUNK_AND_LEGS, joints("knee", "ankle")] = -1
    signs[_LEFT_ARM, joints("left_elbow", "left_wrist")] = -1
    signs[_RIGHT_ARM, joints("right_elbow", "right_wrist")] = -1
    return signs / np.abs(signs).sum(axis=1, keepdims=True)


def _part_of_each_joint() -> np.ndarray:
    parts = np.full(len(NAMES), _TRUNK_AND_LEGS)
    parts[joints("left_elbow", "left_wrist", "left_hand")] = _LEFT_ARM
    parts[joints("right_elbow", "right_wrist", "right_hand")] = _RIGHT_ARM
    return parts[FREE_JOINTS]


_UPRIGHTNESS = _uprightness_matrix()
_PARTS = _part_of_each_joint()


class Joints:
    """The free joints over time, from bone `directions` (frames, joints, 3) and `quaternions` (frames, joints, 4)."""

    def __init__(self, directions: np.ndarray, quaternions: np.ndarray) -> None:
        self.rotvecs = quaternions_to_rotvecs(quaternions.take(FREE_JOINTS, axis=1))  # (frames, free joints, 3) rad
        self.directions = directions.take(FREE_JOINTS, axis=1)  # (frames, free joints, 3)
        self._upward = directions[..., Y]

    @cached_property
    def _rest_weights(self) -> np.ndarray:
        """(parts, frames): a softmax over time of how upright each part is."""
        logits = _UPRIGHTNESS @ self._upward.T / REST_TEMPERATURE
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def at_rest(self, series: np.ndarray) -> np.ndarray:
        """(free joints, 3): the mean of `series` (frames, free joints, 3) while each joint's part is at rest."""
        by_part = (self._rest_weights @ series.reshape(len(series), -1)).reshape(-1, _FREE, 3)
        return by_part[_PARTS, np.arange(_FREE)]

    @cached_property
    def _differences(self) -> list[np.ndarray]:
        """For each order from OFFSET to JERK, (frames - order, 2, free joints, 3), per frame and not per second."""
        both = np.stack([self.rotvecs, self.directions], axis=1)
        orders = [both - mean(both)]
        while len(orders) <= JERK:
            orders.append(orders[-1][1:] - orders[-1][:-1])
        return orders

    def log_length(self, order: int) -> np.ndarray:
        """(2, free joints): the logarithm of the mean length of the differences of that order."""
        lengths = norm(self._differences[order].reshape(-1, 3))
        return np.log(mean(lengths.reshape(-1, 2, _FREE)) + STILL)

    @cached_property
    def log_sizes(self) -> list[np.ndarray]:
        """For each order, (2, free joints, 3): the logarithm of the mean absolute difference along each axis."""
        return [np.log(mean(np.abs(differences)) + STILL) for differences in self._differences]


@feature(unit="rad", shape=(_FREE, 3, len(RANGE_SHARES)))
def rotation_range(body: Joints) -> np.ndarray:
    """The low end, the median and the high end of each joint's rotation about each axis."""
    return percentiles(body.rotvecs, RANGE_SHARES)


RANGE = FeatureGroup("range", [rotation_range], width=162)


@feature(unit="rad", shape=(_FREE, 3))
def rest_rotations(body: Joints) -> np.ndarray:
    """Each joint's rotation while its part of the body is nearest to standing still and straight."""
    return body.at_rest(body.rotvecs)


@feature(unit="1", shape=(_FREE, 3))
def rest_directions(body: Joints) -> np.ndarray:
    """Each bone's direction at those same moments."""
    return body.at_rest(body.directions)


REST = FeatureGroup("rest", [rest_rotations, rest_directions], width=108)


@feature(unit="log rad", shape=(2, _FREE))
def amplitude(body: Joints) -> np.ndarray:
    """How far each joint strays from its mean."""
    return body.log_length(OFFSET)


@feature(unit="log rad/frame", shape=(2, _FREE))
def speed(body: Joints) -> np.ndarray:
    """How fast each joint moves."""
    return body.log_length(VELOCITY)


@feature(unit="log rad/frame²", shape=(2, _FREE))
def acceleration(body: Joints) -> np.ndarray:
    """How hard each joint speeds up and slows down."""
    return body.log_length(ACCELERATION)


@feature(unit="log rad/frame³", shape=(2, _FREE))
def jerk(body: Joints) -> np.ndarray:
    """How abruptly each joint's acceleration changes."""
    return body.log_length(JERK)


ENERGY = FeatureGroup("energy", [amplitude, speed, acceleration, jerk], width=144)


@feature(unit="log 1/frame", shape=(2, _FREE, 3))
def frequency(body: Joints) -> np.ndarray:
    """Speed over amplitude, axis by axis: how quickly each joint goes to and fro, however far."""
    return body.log_sizes[VELOCITY] - body.log_sizes[OFFSET]


@feature(unit="log 1/frame", shape=(2, _FREE, 3))
def suddenness(body: Joints) -> np.ndarray:
    """Acceleration over speed, axis by axis: high for a move that starts and stops at once."""
    return body.log_sizes[ACCELERATION] - body.log_sizes[VELOCITY]


@feature(unit="log 1/frame", shape=(2, _FREE, 3))
def roughness(body: Joints) -> np.ndarray:
    """Jerk over acceleration, axis by axis: high for impacts and tremor."""
    return body.log_sizes[JERK] - body.log_sizes[ACCELERATION]


SHARPNESS = FeatureGroup("sharpness", [frequency, suddenness, roughness], width=324)
