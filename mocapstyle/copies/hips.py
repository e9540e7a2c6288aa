"""Know a recording on another rig by its hips.

Retargeting bends limbs and spines to fit, by more than two takes of one walk differ. But as a rule it leaves every
wobble of the pelvis as it was, and no two takes share those.
"""

import math

import numpy as np

from mocapstyle.copies.curves import NUDGES, smoothed, with_nudges
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import JOINT

# The *spread* of an angle is how far from its median it is in most frames, and two motions *stray* by the spread of
# their difference. Both are in radians, and are summed over yaw and roll.
USUAL_QUANTILE = 0.75  # so that a glitch has no say
MIN_SPREAD = math.radians(0.7)  # less is no evidence
MAX_STRAY = math.radians(2)
MAX_STRAY_SHARE = 0.07  # of the spread; the closest two takes that do not turn stray by 0.1
MAX_ROLL_SHARE = 0.35  # of the roll's own spread, as a turn's yaw may be much alike in two takes
ROUNDING = math.radians(0.03)  # of stored poses
_HIP = JOINT["left_hip"]


def motion_to_hips(motion: Motion) -> np.ndarray:
    """(frames, 2): the yaw and the roll of the line across the hips in radians."""
    x, y, z = motion.pose[:, _HIP].T
    return smoothed(np.column_stack([motion.heading + np.arctan2(-z, x), np.arctan2(y, np.hypot(x, z))]))


def _spread(angles: np.ndarray) -> np.ndarray:
    """(..., frames, 2) to (..., 2)."""
    frames = angles.shape[-2]
    middle = np.sort(angles, axis=-2)[..., frames // 2, None, :]
    return np.sort(np.abs(angles - middle), axis=-2)[..., int(USUAL_QUANTILE * frames), :]


def nudge_by_hips(one: Motion, other: Motion) -> float | None:
    """The frames by which `other` is best shifted, or None if the hips of these equally long motions do not move as
    one."""
    ours, theirs = with_nudges(motion_to_hips(one), motion_to_hips(other))
    spread = _spread(ours)
    if spread.sum() < MIN_SPREAD:
        return None
    strays = _spread(ours - theirs)
    best = int(strays.sum(axis=1).argmin())
    is_close = strays[best].sum() < min(MAX_STRAY, MAX_STRAY_SHARE * spread.sum())
    return float(NUDGES[best]) if is_close and strays[best, 1] < MAX_ROLL_SHARE * spread[1] + ROUNDING else None
