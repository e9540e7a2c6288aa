"""The 29 affective features of a gait cycle, from Randhavane et al. (2019). Each function gives (cycles, ...).

The paper then scales each feature to [-1, 1] over its training set; here that is left to the classifier.
"""

import numpy as np

from mocapstyle.features.declare import FeatureGroup, feature
from mocapstyle.gait import skeleton as body
from mocapstyle.gait.typical import Cycles
from mocapstyle.motion.vectors import cross, dot, norm

_DOWN = np.array([0, -1, 0], np.float32)
_LIMB_ENDS = {"left hand": body.L_HAND, "right hand": body.R_HAND, "left foot": body.L_FOOT, "right foot": body.R_FOOT}
_MOVING = {
    "left hand": body.L_HAND,
    "right hand": body.R_HAND,
    "head": body.HEAD,
    "left foot": body.L_FOOT,
    "right foot": body.R_FOOT,
}
# Each corner lies at its first joint, between the other two.
_SHOULDER_CORNERS = {
    "shoulders at neck": (body.NECK, body.L_SHOULDER, body.R_SHOULDER),
    "neck at right shoulder": (body.R_SHOULDER, body.NECK, body.L_SHOULDER),
    "neck at left shoulder": (body.L_SHOULDER, body.NECK, body.R_SHOULDER),
}
_TRIANGLES = {
    "hands and neck area": (body.NECK, body.L_HAND, body.R_HAND),
    "feet and root area": (body.ROOT, body.L_FOOT, body.R_FOOT),
}


def _sides(cycles: Cycles, corners: dict[str, tuple[int, int, int]]) -> list[np.ndarray]:
    """The two sides of each corner, each (cycles, frames, corners, 3) in metres."""
    apex, *tips = (cycles.positions.take(each, axis=2) for each in zip(*corners.values(), strict=True))
    return [tip - apex for tip in tips]


def _angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Radians between vectors (..., 3) of any length."""
    return np.arctan2(norm(cross(a, b)), dot(a, b))


def _mean_derivative(cycles: Cycles, order: int) -> np.ndarray:
    """(cycles, 5) in m/s to the `order`: the mean size of that derivative for the hands, the head and the feet."""
    differences = np.diff(cycles.positions.take(list(_MOVING.values()), axis=2), order, axis=1)
    frame_rate = cycles.lengths / cycles.seconds
    return cycles.mean(norm(differences)) * frame_rate[:, None] ** order


@feature(unit="m³", labels=["volume"])
def volume(cycles: Cycles) -> np.ndarray:
    """The mean volume of the box around the body."""
    joints_first = cycles.positions.transpose(2, 3, 0, 1).copy()
    width, height, depth = joints_first.max(axis=0) - joints_first.min(axis=0)
    return cycles.mean((width * height * depth)[..., None])


@feature(unit="rad", labels=list(_SHOULDER_CORNERS))
def shoulder_angles(cycles: Cycles) -> np.ndarray:
    """The mean angles of the triangle of the neck and shoulders, which flattens when they are hunched."""
    return cycles.mean(_angle(*_sides(cycles, _SHOULDER_CORNERS)))


@feature(unit="rad", labels=["back from vertical", "head from back"])
def back_angles(cycles: Cycles) -> np.ndarray:
    """The mean angles between the upper back and a plumb line, and between the upper back and the head."""
    from_neck = cycles.positions.take([body.SPINE, body.HEAD], axis=2) - cycles.positions[:, :, [body.NECK]]
    back, head = from_neck.transpose(2, 0, 1, 3)
    others = np.stack([np.broadcast_to(_DOWN, head.shape), head], axis=2)
    return cycles.mean(_angle(back[:, :, None], others))


@feature(unit="m", labels=[f"root to {end}" for end in _LIMB_ENDS])
def reaches(cycles: Cycles) -> np.ndarray:
    """The mean distance from the root to each hand and foot."""
    ends = cycles.positions.take(list(_LIMB_ENDS.values()), axis=2)
    return cycles.mean(norm(ends - cycles.positions[:, :, [body.ROOT]]))


@feature(unit="m²", labels=list(_TRIANGLES))
def areas(cycles: Cycles) -> np.ndarray:
    """The mean area of the triangle of the neck and hands, and of that of the root and feet."""
    return cycles.mean(norm(cross(*_sides(cycles, _TRIANGLES)))) / 2


@feature(unit="m")
def stride_length(cycles: Cycles) -> np.ndarray:
    """The greatest distance between the feet."""
    return norm(cycles.positions[:, :, body.L_FOOT] - cycles.positions[:, :, body.R_FOOT]).max(axis=1)


@feature(unit="m/s", labels=[f"speed of {end}" for end in _MOVING])
def speeds(cycles: Cycles) -> np.ndarray:
    """The mean speed of the hands, the head and the feet."""
    return _mean_derivative(cycles, 1)


@feature(unit="m/s²", labels=[f"acceleration of {end}" for end in _MOVING])
def accelerations(cycles: Cycles) -> np.ndarray:
    """The mean acceleration of the hands, the head and the feet."""
    return _mean_derivative(cycles, 2)


@feature(unit="m/s³", labels=[f"jerk of {end}" for end in _MOVING])
def jerks(cycles: Cycles) -> np.ndarray:
    """The mean jerk of the hands, the head and the feet."""
    return _mean_derivative(cycles, 3)


@feature(unit="s")
def cycle_seconds(cycles: Cycles) -> np.ndarray:
    """The time from one strike of a foot to its next."""
    return cycles.seconds


AFFECTIVE = FeatureGroup(
    "affective features",
    [volume, shoulder_angles, back_angles, reaches, areas, stride_length, speeds, accelerations, jerks, cycle_seconds],
    width=29,
)


def _other_side(label: str) -> str:
    return label.replace("left", "right") if "left" in label else label.replace("right", "left")


# For each value, the place of the one that it becomes in a mirror.
MIRRORED = [AFFECTIVE.labels.index(_other_side(label)) for label in AFFECTIVE.labels]
