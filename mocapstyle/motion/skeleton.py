"""The one skeleton that every clip is put on: metres, Y up, facing +Z, its left towards +X."""

import numpy as np

from mocapstyle.motion.vectors import TINY, norm, unit

_TRUNK = [
    ("pelvis", "", (0, 0, 0)),
    ("spine", "pelvis", (0, 0.26, 0)),
    ("neck", "spine", (0, 0.26, 0)),
    ("head", "neck", (0, 0.11, 0)),
    ("crown", "head", (0, 0.16, 0)),
]
# The arms rest low and forward, opposite the one direction that a real arm never takes.
_ARM = [
    ("shoulder", "neck", (0.18, 0, 0)),
    ("elbow", "shoulder", (0.16, -0.21, 0.1)),
    ("wrist", "elbow", (0.144, -0.189, 0.09)),
    ("hand", "wrist", (0.048, -0.063, 0.03)),
]
_LEG = [
    ("hip", "pelvis", (0.09, 0, 0)),
    ("knee", "hip", (0, -0.43, 0)),
    ("ankle", "knee", (0, -0.42, 0)),
    ("toe", "ankle", (0, -0.05, 0.13)),
]
_JOINTS = _TRUNK + [
    (f"{side}_{name}", parent if parent in ("neck", "pelvis") else f"{side}_{parent}", (sign * x, y, z))
    for limb in (_ARM, _LEG)
    for side, sign in (("left", 1), ("right", -1))
    for name, parent, (x, y, z) in limb
]

NAMES = tuple(name for name, _, _ in _JOINTS)
JOINT = {name: index for index, name in enumerate(NAMES)}
PARENTS = np.array([JOINT.get(parent, 0) for _, parent, _ in _JOINTS])  # the pelvis is its own parent
OFFSETS = np.array([offset for _, _, offset in _JOINTS], np.float32)  # (joints, 3) metres from the parent
LENGTHS = norm(OFFSETS)
REST = unit(OFFSETS)  # (joints, 3) the bones' directions at rest
LEG_LENGTH = float(LENGTHS[JOINT["left_knee"]] + LENGTHS[JOINT["left_ankle"]])
OPPOSITE = np.array([JOINT[n.replace("left", "right") if "left" in n else n.replace("right", "left")] for n in NAMES])
_FLIP = np.tile(np.array([-1, 1, 1], np.float32), (len(NAMES), 1))


def joints(*names: str) -> list[int]:
    """Indices by name; `knee` stands for the left and then the right one."""
    return [JOINT[full] for name in names for full in ([name] if name in JOINT else [f"left_{name}", f"right_{name}"])]


def _chains() -> np.ndarray:
    chains = np.eye(len(NAMES), dtype=np.float32)
    for joint in range(1, len(NAMES)):
        chains[joint] += chains[PARENTS[joint]]
    return chains


CHAINS = _chains()  # [a, b] is 1 where b is a or one of its ancestors


def directions_to_pose(directions: np.ndarray) -> np.ndarray:
    """(..., joints, 3): the unit direction of the bone that ends at each joint, to metres from the pelvis."""
    return (CHAINS * LENGTHS) @ directions


def pose_to_directions(pose: np.ndarray) -> np.ndarray:
    """(..., joints, 3): positions, to the unit direction of the bone that ends at each joint. The pelvis has zero."""
    bones = pose - pose.take(PARENTS, axis=-2)
    return bones / (norm(bones) + TINY).repeat(3).reshape(bones.shape)


def mirror(pose: np.ndarray) -> np.ndarray:
    """Positions or directions (..., joints, 3) with left and right exchanged."""
    return pose.take(OPPOSITE, axis=-2) * _FLIP
