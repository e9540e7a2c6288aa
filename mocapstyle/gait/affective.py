"""The 29 affective features of Randhavane et al. (2019), on their 16 joints."""

import numpy as np

from mocapstyle.motion.skeleton import joints
from mocapstyle.motion.vectors import UP, angle, cross, norm, unit

(
    ROOT,
    SPINE,
    NECK,
    HEAD,
    L_SHOULDER,
    L_ELBOW,
    L_HAND,
    R_SHOULDER,
    R_ELBOW,
    R_HAND,
    L_HIP,
    L_KNEE,
    L_FOOT,
    R_HIP,
    R_KNEE,
    R_FOOT,
) = range(16)
FROM_CANONICAL = joints("pelvis", "spine", "neck", "crown") + [
    joints(f"{side}_{name}")[0]
    for limb in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
    for side in ("left", "right")
    for name in limb
]
PARENTS = np.array([0, 0, 1, 2, 2, 4, 5, 2, 7, 8, 0, 10, 11, 0, 13, 14])
OPPOSITE = np.array([0, 1, 2, 3, 7, 8, 9, 4, 5, 6, 13, 14, 15, 10, 11, 12])
_MOVING = {"left hand": L_HAND, "right hand": R_HAND, "head": HEAD, "left foot": L_FOOT, "right foot": R_FOOT}
NAMES = (
    "volume",
    *("shoulders at neck", "neck at right shoulder", "neck at left shoulder", "back from vertical", "head from back"),
    *(f"root to {end}" for end in ("left hand", "right hand", "left foot", "right foot")),
    *("hands and neck area", "feet and root area", "stride length"),
    *(f"{rate} of {end}" for rate in ("speed", "acceleration", "jerk") for end in _MOVING),
    "cycle seconds",
)
# Each angle lies at the first joint, between the other two; 16 is a point straight below the neck.
_ANGLES = np.array(
    [
        (NECK, L_SHOULDER, R_SHOULDER),
        (R_SHOULDER, NECK, L_SHOULDER),
        (L_SHOULDER, NECK, R_SHOULDER),
        (NECK, 16, SPINE),
        (NECK, HEAD, SPINE),
    ]
)
_TRIANGLES = np.array([(NECK, L_HAND, R_HAND), (ROOT, L_FOOT, R_FOOT)])


def affective_features(cycle: np.ndarray, seconds: float) -> np.ndarray:
    """(29,) in the order of NAMES, for one cycle (frames, 16, 3) with Y up. Angles are in radians.

    The paper then scales each feature to [-1, 1] over its training set; that is the classifier's business.
    """
    points = np.concatenate([cycle, cycle[:, [NECK]] - UP], axis=1)
    arms = unit(points[:, _ANGLES[:, 1:]] - points[:, _ANGLES[:, :1]])
    sides = cycle[:, _TRIANGLES[:, 1:]] - cycle[:, _TRIANGLES[:, :1]]
    posture = [
        np.ptp(cycle, axis=1).prod(axis=1, keepdims=True),
        angle(arms[:, :, 0], arms[:, :, 1]),
        norm(cycle[:, [L_HAND, R_HAND, L_FOOT, R_FOOT]] - cycle[:, [ROOT]]),
        norm(cross(sides[:, :, 0], sides[:, :, 1])) / 2,
    ]
    change, rates = cycle[:, list(_MOVING.values())], []
    for _ in range(3):
        change = (change[1:] - change[:-1]) * (len(cycle) / seconds)
        rates.append(norm(change).mean(axis=0))
    stride = norm(cycle[:, L_FOOT] - cycle[:, R_FOOT]).max()
    return np.concatenate([np.hstack(posture).mean(axis=0), [stride], *rates, [seconds]], dtype=np.float32)
