"""The 29 affective features of Randhavane et al. (2019), on their 16 joints."""

import math

import numpy as np

from mocapstyle.compiled import compiled, plain, subroutine
from mocapstyle.motion.points import between, inner, length, point
from mocapstyle.motion.skeleton import joints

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
_ENDS = tuple(_MOVING.values())
_PLUMB = -1  # a point straight below
# Each angle lies at the first joint, between the other two.
_ANGLES = (
    (NECK, L_SHOULDER, R_SHOULDER),
    (R_SHOULDER, NECK, L_SHOULDER),
    (L_SHOULDER, NECK, R_SHOULDER),
    (NECK, SPINE, _PLUMB),
    (NECK, HEAD, SPINE),
)
_REACHES = (L_HAND, R_HAND, L_FOOT, R_FOOT)
_TRIANGLES = ((NECK, L_HAND, R_HAND), (ROOT, L_FOOT, R_FOOT))


def affective_features(cycle: np.ndarray, seconds: float) -> np.ndarray:
    """(29,) in the order of NAMES, for one cycle (frames, 16, 3) with Y up. Angles are in radians.

    The paper then scales each feature to [-1, 1] over its training set; that is the classifier's business.
    """
    return _features(plain(cycle), float(seconds))


@subroutine(fastmath=True)
def _corner(cycle: np.ndarray, frame: int, corner: tuple[int, int, int]) -> tuple[float, float]:
    """The dot product of its two sides, and the size of their cross product."""
    a = between(cycle, frame, corner[0], corner[1])
    b = between(cycle, frame, corner[0], corner[2])
    if corner[2] == _PLUMB:
        b = np.float32(0), np.float32(-1), np.float32(0)
    return inner(a, b), length((a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]))


@compiled(fastmath=True)
def _features(cycle: np.ndarray, seconds: float) -> np.ndarray:
    out, count = np.zeros(29, np.float32), len(cycle)
    change = np.empty((count, len(_ENDS), 3), np.float32)
    for frame in range(count):
        volume = 1.0
        for axis in range(3):
            low = high = cycle[frame, 0, axis]
            for joint in range(16):
                low, high = min(low, cycle[frame, joint, axis]), max(high, cycle[frame, joint, axis])
            volume *= high - low
            for n in range(5):
                change[frame, n, axis] = cycle[frame, _ENDS[n], axis]
        out[0] += volume / count
        for n in range(5):
            cos, sin = _corner(cycle, frame, _ANGLES[n])
            out[1 + n] += math.atan2(sin, cos) / count
        for n in range(4):
            out[6 + n] += length(between(cycle, frame, ROOT, _REACHES[n])) / count
        for n in range(2):
            out[10 + n] += _corner(cycle, frame, _TRIANGLES[n])[1] / 2 / count
        out[12] = max(out[12], length(between(cycle, frame, L_FOOT, R_FOOT)))
    for order in range(3):
        for frame in range(count - 1 - order):
            for n in range(5):
                for axis in range(3):
                    change[frame, n, axis] = (change[frame + 1, n, axis] - change[frame, n, axis]) * (count / seconds)
                out[13 + 5 * order + n] += length(point(change, frame, n)) / (count - 1 - order)
    out[28] = seconds
    return out
