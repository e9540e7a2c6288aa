"""Know a recording on another rig by its elbows and knees, where its hips are no guide.

The hips of a swimmer hardly turn, and a retarget may have turned them anew. But however it poses the trunk, each elbow
and knee bends and straightens as before. A practised walker repeats that closely for a few steps, so it takes some
seconds to tell two takes apart.
"""

import math

import numpy as np

from mocapstyle.copies.curves import NUDGES, smoothed, with_nudges
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import PARENTS, joints
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import angle, unit

HINGES = np.array(joints("elbow", "knee"))
MIN_BEND_FRAMES = 4 * FPS
MIN_DEVIATION = math.radians(0.25)  # of every bend, as the knees alone do not tell two walks apart
MAX_STRAY_SHARE = 0.14  # of each bend's standard deviation, on average; the closest two takes stray by 0.175
_ENDS = np.array(joints("wrist", "ankle"))  # the child of each of HINGES


def motion_to_bends(motion: Motion) -> np.ndarray:
    """(frames, 4): the radians by which each of HINGES is bent."""
    start, hinge, end = (motion.pose.take(points, axis=1) for points in (PARENTS[HINGES], HINGES, _ENDS))
    return smoothed(angle(unit(hinge - start), unit(end - hinge)))


def nudge_by_bends(one: Motion, other: Motion) -> float | None:
    """The frames by which `other` is best shifted, or None if the elbows and knees of these equally long motions do
    not bend as one. A rig may add a fixed angle to each."""
    if len(one) < MIN_BEND_FRAMES:
        return None
    ours, theirs = with_nudges(motion_to_bends(one), motion_to_bends(other))
    deviations = np.maximum(ours.std(axis=0), theirs.std(axis=1))
    if deviations.min() < MIN_DEVIATION:
        return None
    strays = (ours - theirs).std(axis=1)
    shares = (strays / deviations).mean(axis=1)
    best = int(shares.argmin())
    return float(NUDGES[best]) if shares[best] < MAX_STRAY_SHARE else None
