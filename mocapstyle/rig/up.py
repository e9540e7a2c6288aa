"""Which way is up in a take."""

import numpy as np

from mocapstyle.motion.vectors import unit
from mocapstyle.rig.body import Body
from mocapstyle.rig.corrections import AXES
from mocapstyle.rig.tree import Tree

_VECTORS = np.concatenate([np.eye(3), -np.eye(3)])
_COMMON = np.array([0.0, 0.4, 0.2, -0.1, -0.1, -0.1])


def leg_length(tree: Tree, body: Body) -> float:
    chains = [[body.joints[f"{side}_{joint}"] for joint in ("hip", "knee", "ankle")] for side in ("left", "right")]
    return sum(tree.distance(hip, knee) + tree.distance(knee, ankle) for hip, knee, ankle in chains) / 2


def find_up(tree: Tree, body: Body) -> tuple[str, bool]:
    """The up axis, and whether it is clear. Standing is only one clue, as a whole take may be spent lying down."""
    joints, size = body.joints, leg_length(tree, body)
    neck, ankles = joints["neck"], [joints["left_ankle"], joints["right_ankle"]]
    heights = tree.posed[:, list(joints.values())] @ _VECTORS.T / size  # (frames, joints, axes), the pelvis first
    standing = unit(tree.posed[:, neck] - tree.posed[:, ankles].mean(axis=1)) @ _VECTORS.T
    upright = (standing.mean(axis=0) + standing.max(axis=0)) / 2
    lowest = heights.min(axis=1)
    near_zero = np.exp(-(((lowest - 0.05) / 0.12) ** 4)) * (heights[:, 0] > 0.04)
    on_floor = np.clip(2 * near_zero.mean(axis=0) - 0.8, 0, 1)
    # Exporters put either the floor or the pelvis at zero; a figure "standing" elsewhere may well be swimming.
    supported = np.maximum(on_floor, np.abs(heights[:, 0]).max(axis=0) < 0.25)
    # A rig whose zero pose stands was mostly exported with that axis up.
    zero = tree.zero_pose()
    stands_at_rest = (zero[neck] - zero[ankles].mean(axis=0)) @ _VECTORS.T > 1.2 * size
    lying = ((np.abs(lowest) < 0.15) & (heights[:, 0] > 0.04) & (heights[:, 0] < 0.3)).mean(axis=0)
    drift = np.minimum(lowest.std(axis=0), 0.5)
    scores = (
        _COMMON
        + upright * (0.6 + 0.6 * supported)
        + 0.7 * np.maximum(on_floor, lying * stands_at_rest)
        - drift
        + stands_at_rest * (0.5 + 0.7 * lying)
    )
    second, best = np.argsort(scores)[-2:]
    return AXES[best], scores[best] - scores[second] > 0.2


def upright_matrix(axis: str) -> np.ndarray:
    """The rotation that takes `axis` to +Y."""
    up = _VECTORS[AXES.index(axis)]
    x = _VECTORS[0] if axis[1] != "X" else _VECTORS[1]
    return np.stack([x, up, np.cross(x, up)])
