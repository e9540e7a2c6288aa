"""What each frame is doing, in the terms that time alignment compares.

Travel is read from the feet, as on a treadmill, and never from the root: an in-place loop gives the same values.
"""

import math

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import LENGTHS, PARENTS, joints
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm

REACH = 2  # frames either side that a frame's features depend on
BONES = np.array(joints("spine", "neck", "crown", "left_shoulder", "elbow", "wrist", "knee", "ankle"))
_WEIGHTS = np.array([1, 1, 0.3, 0.4, 1, 1, 1, 1, 1.4, 1.4, 1.4, 1.4], np.float32)
_FEET = np.array(joints("ankle", "toe"))
ENDS = np.array(joints("wrist", "ankle", "head"))

_SIZES = {"pose": 3 * len(BONES), "velocity": 3 * len(BONES), "ends": 3 * len(ENDS), "travel": 2}
_SIZES |= {"height": 1, "turn": 1, "rise": 1}
_STOPS = np.cumsum(list(_SIZES.values()))
WIDTH = int(_STOPS[-1])
PART = {name: slice(stop - size, stop) for (name, size), stop in zip(_SIZES.items(), _STOPS.tolist(), strict=True)}


def motion_to_frames(motion: Motion) -> np.ndarray:
    """(frames, values), laid out as in PART: weighted bone directions and their velocities; where the hands, feet and
    head are; travel sideways and forwards; the pelvis's height over the lowest joint; turn rate; vertical speed."""
    pose, heading, height = (
        np.require(part, np.float32, ["C", "W"]) for part in (motion.pose, motion.heading, motion.root[:, 1])
    )
    return _frames(pose, heading, height, BONES, PARENTS[BONES], _WEIGHTS / LENGTHS[BONES], ENDS, _FEET)


@compiled(fastmath=True)
def _frames(
    pose: np.ndarray,
    heading: np.ndarray,
    height: np.ndarray,
    bones: np.ndarray,
    parents: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    feet: np.ndarray,
) -> np.ndarray:
    count, width = len(pose), 3 * len(bones)
    body = 2 * width + 3 * len(ends)
    out = np.zeros((count, body + 5), np.float32)
    for frame in range(count):
        for axis in range(3):
            for b in range(len(bones)):
                out[frame, 3 * b + axis] = (pose[frame, bones[b], axis] - pose[frame, parents[b], axis]) * weights[b]
            for e in range(len(ends)):
                out[frame, 2 * width + 3 * e + axis] = pose[frame, ends[e], axis]
    for frame in range(count):
        before, after = max(frame - REACH, 0), min(frame + REACH, count - 1)
        rate = np.float32(FPS / max(after - before, 1))
        for value in range(width):
            out[frame, width + value] = (out[after, value] - out[before, value]) * rate
        turn = (heading[after] - heading[before]) * rate
        lowest = pose[frame, 0, 1]
        for joint in range(pose.shape[1]):
            lowest = min(lowest, pose[frame, joint, 1])
        side = ahead = 0.0
        support = 1e-3
        for foot in feet:
            planted = math.exp((lowest - pose[frame, foot, 1]) / 0.03)
            side -= planted * ((pose[after, foot, 0] - pose[before, foot, 0]) * rate + turn * pose[frame, foot, 2])
            ahead -= planted * ((pose[after, foot, 2] - pose[before, foot, 2]) * rate - turn * pose[frame, foot, 0])
            support += planted
        out[frame, body], out[frame, body + 1] = side / support, ahead / support
        out[frame, body + 2], out[frame, body + 3] = -lowest, turn
        out[frame, body + 4] = (height[after] - height[before]) * rate
    return out


def soften(vectors: np.ndarray, scale: float) -> np.ndarray:
    """Keep the direction of (..., n) and flatten its size above `scale`: how hard a move is done is style."""
    return vectors / (norm(vectors)[..., None] + np.float32(scale))
