"""The 16 joints of the Emotion-Gait data set, on which gaits are described."""

import numpy as np

from mocapstyle.motion.skeleton import joints

ROOT, SPINE, NECK, HEAD = range(4)
L_SHOULDER, L_ELBOW, L_HAND = range(4, 7)
R_SHOULDER, R_ELBOW, R_HAND = range(7, 10)
L_HIP, L_KNEE, L_FOOT = range(10, 13)
R_HIP, R_KNEE, R_FOOT = range(13, 16)


def _left_then_right(*limbs: tuple[str, ...], separator: str) -> list[str]:
    return [f"{side}{separator}{joint}" for limb in limbs for side in ("left", "right") for joint in limb]


NAMES = (
    *("root", "spine", "neck", "head"),
    *_left_then_right(("shoulder", "elbow", "hand"), ("hip", "knee", "foot"), separator=" "),
)
FROM_CANONICAL = joints(
    *("pelvis", "spine", "neck", "crown"),
    *_left_then_right(("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"), separator="_"),
)
PARENTS = np.array([0, 0, 1, 2, 2, 4, 5, 2, 7, 8, 0, 10, 11, 0, 13, 14])
OPPOSITE = np.array([0, 1, 2, 3, 7, 8, 9, 4, 5, 6, 13, 14, 15, 10, 11, 12])
_FLIP = np.array([-1, 1, 1], np.float32)


def mirror(positions: np.ndarray) -> np.ndarray:
    """`positions` (..., 16, 3) with left and right exchanged."""
    return positions.take(OPPOSITE, axis=-2) * _FLIP
