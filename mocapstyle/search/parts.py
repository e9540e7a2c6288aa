"""Restrict a search to part of the body, or to a single pose."""

import numpy as np

from mocapstyle.choices import BodyPart
from mocapstyle.images.frames import BONES, ENDS, PART, WIDTH
from mocapstyle.motion.skeleton import joints

_ARMS, _LEGS = joints("elbow", "wrist"), joints("knee", "ankle")
_JOINTS = {
    BodyPart.UPPER: [*_ARMS, *joints("neck", "head", "crown", "shoulder")],
    BodyPart.LOWER: [*_LEGS, *joints("spine")],
    BodyPart.ARMS: _ARMS,
    BodyPart.LEGS: _LEGS,
}


def frame_mask(body: BodyPart | None, still: bool) -> np.ndarray | None:
    """Which values of a frame count, or None for all. A `still` query says nothing about speed."""
    if body is None and not still:
        return None
    mask = np.ones(WIDTH, bool)
    if body is not None:
        mask[:] = body is BodyPart.LOWER  # travel, height and turning belong to the lower body
        for name, members in (("pose", BONES), ("velocity", BONES), ("ends", ENDS)):
            mask[PART[name]] = np.isin(members, _JOINTS[body]).repeat(3)
    for name in ("velocity", "travel", "turn", "rise") if still else ():
        mask[PART[name]] = False
    return mask


def window_values(mask: np.ndarray) -> np.ndarray:
    """A mask of the values of a window that hold just what `mask` picks (see `statistics.window_summaries`)."""
    return np.concatenate([mask[PART[name]] for name in ("pose", "velocity", "travel", "height", "turn")])
