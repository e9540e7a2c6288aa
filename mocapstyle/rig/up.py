"""Which way is up on a rig. Each clue scores all six axes, and heights are in lengths of a leg."""

import numpy as np

from mocapstyle.motion.vectors import median, norm, unit
from mocapstyle.rig.body import LEG, SIDES, Body
from mocapstyle.rig.corrections import AXES
from mocapstyle.rig.tree import Tree

VECTORS = np.concatenate([np.eye(3), -np.eye(3)])  # of the AXES
PRIOR = np.array([0.0, 0.4, 0.2, -0.1, -0.1, -0.1])  # most files have Y up, and most others Z

# The lowest joint of a figure on a floor at zero.
FOOT_HEIGHT = 0.05
FOOT_HEIGHT_SPREAD = 0.12
GROUNDED_SHARES = (0.4, 0.9)  # of the poses: from no evidence of a floor to full evidence
MIN_PELVIS_HEIGHT = 0.04
MAX_LYING_PELVIS_HEIGHT = 0.3
MAX_LYING_GAP = 0.15  # between the lowest joint and zero
MAX_CENTRED_PELVIS_HEIGHT = 0.25
MIN_STANDING_HEIGHT = 1.2  # from the ankles to the neck
MAX_DRIFT = 0.5

UPRIGHT_WEIGHT = 0.6
SUPPORTED_WEIGHT = 0.6  # more, for a figure that is upright on something
FLOOR_WEIGHT = 0.7
REST_WEIGHT = 0.5
LYING_WEIGHT = 0.7  # more for the rest pose, when the take is spent lying on its floor
CLEAR_MARGIN = 0.2


def leg_length(posed: np.ndarray, body: Body) -> float:
    """From hip to ankle along the bones, in the unit of the positions `posed` (poses, nodes, 3)."""
    legs = posed[:, [[body.joints[f"{side}_{joint}"] for joint in LEG] for side in SIDES]]
    return float(median(norm(legs[:, :, 1:] - legs[:, :, :-1]).sum(axis=(1, 2)))) / len(SIDES)


def body_axis(posed: np.ndarray, body: Body) -> np.ndarray:
    """(..., 3): from between the ankles to the neck, for positions (..., nodes, 3)."""
    ankles = posed[..., body.joints["left_ankle"], :] + posed[..., body.joints["right_ankle"], :]
    return posed[..., body.joints["neck"], :] - ankles / 2


def find_up(tree: Tree, body: Body) -> tuple[str, bool]:
    """The up axis, and whether it is clear. Standing is only one clue, as a whole take may be spent lying down."""
    size = leg_length(tree.posed, body)
    heights = tree.posed[:, list(body.joints.values())] @ VECTORS.T / size  # (samples, joints, axes)
    pelvis = heights[:, 0]
    lowest = heights.min(axis=1)

    standing = unit(body_axis(tree.posed, body)) @ VECTORS.T
    upright = (standing.mean(axis=0) + standing.max(axis=0)) / 2
    misses = ((lowest - FOOT_HEIGHT) / FOOT_HEIGHT_SPREAD) ** 2
    grounded = np.exp(-(misses**2)) * (pelvis > MIN_PELVIS_HEIGHT)
    on_floor = np.interp(grounded.mean(axis=0), GROUNDED_SHARES, (0, 1))
    # Exporters put either the floor or the pelvis at zero; a figure "standing" elsewhere may well be swimming.
    supported = np.maximum(on_floor, np.abs(pelvis).max(axis=0) < MAX_CENTRED_PELVIS_HEIGHT)
    # A rig whose rest pose stands was mostly exported with that axis up.
    stands_at_rest = body_axis(tree.skeleton.rest[..., 3], body) @ VECTORS.T > MIN_STANDING_HEIGHT * size
    is_low = (pelvis > MIN_PELVIS_HEIGHT) & (pelvis < MAX_LYING_PELVIS_HEIGHT)
    lying = (is_low & (np.abs(lowest) < MAX_LYING_GAP)).mean(axis=0)

    scores = PRIOR - np.minimum(lowest.std(axis=0), MAX_DRIFT)
    scores += upright * (UPRIGHT_WEIGHT + SUPPORTED_WEIGHT * supported)
    scores += FLOOR_WEIGHT * np.maximum(on_floor, lying * stands_at_rest)
    scores += stands_at_rest * (REST_WEIGHT + LYING_WEIGHT * lying)
    second, best = np.argsort(scores)[-2:]
    return AXES[best], scores[best] - scores[second] > CLEAR_MARGIN


def upright_matrix(axis: str) -> np.ndarray:
    """(3, 3): the rotation that takes `axis` to +Y."""
    up = VECTORS[AXES.index(axis)]
    x = VECTORS[0] if axis[1] != "X" else VECTORS[1]
    return np.stack([x, up, np.cross(x, up)])
