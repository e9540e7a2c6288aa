"""What each frame is doing, in the terms that time alignment compares.

Travel is read from the feet, as on a treadmill, and never from the root: an in-place loop gives the same values.
"""

import math

import numpy as np
from numba import uint64

from mocapstyle.compiled import compiled, plain
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.points import between, minus, point
from mocapstyle.motion.skeleton import LENGTHS, PARENTS, joints
from mocapstyle.motion.timing import FPS

REACH = 2  # frames either side that a frame's features depend on
BONES = np.array(joints("spine", "neck", "crown", "left_shoulder", "elbow", "wrist", "knee", "ankle"))
_SCALES = np.array([1, 1, 0.3, 0.4, 1, 1, 1, 1, 1.4, 1.4, 1.4, 1.4], np.float32) / LENGTHS[BONES]
# Indices are unsigned, which spares a test for negative ones.
_STARTS, _TIPS, _FEET = (np.array(each, np.uint64) for each in (PARENTS[BONES], BONES, joints("ankle", "toe")))
_JOINTS = len(PARENTS)
ENDS = np.array(joints("wrist", "ankle", "head"))

_SIZES = {"pose": 3 * len(BONES), "velocity": 3 * len(BONES), "ends": 3 * len(ENDS), "travel": 2}
_SIZES |= {"height": 1, "turn": 1, "rise": 1}
_STOPS = np.cumsum(list(_SIZES.values()))
WIDTH = int(_STOPS[-1])
PART = {name: slice(stop - size, stop) for (name, size), stop in zip(_SIZES.items(), _STOPS.tolist(), strict=True)}
# Where those parts begin, for compiled code. The pose comes first, and has as many values as the velocity.
VELOCITY, TRAVEL, HEIGHT, TURN, RISE = (PART[name].start for name in ("velocity", "travel", "height", "turn", "rise"))


def motion_to_frames(motion: Motion, at: np.ndarray | None = None) -> np.ndarray:
    """(frames, values) for all the frames or those `at`, laid out as in PART: weighted bone directions and their
    velocities; where the hands, feet and head are; travel sideways and forwards; the pelvis's height over the lowest
    joint; turn rate; vertical speed."""
    at = np.arange(len(motion)) if at is None else at
    return arrays_to_frames(plain(motion.pose), plain(motion.heading), plain(motion.root), at)


@compiled(fastmath=True)
def arrays_to_frames(pose: np.ndarray, heading: np.ndarray, root: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The same, in compiled code."""
    out = np.empty((len(at), WIDTH), np.float32)
    for n in range(len(at)):
        frame = uint64(at[n])
        before, after = uint64(max(at[n] - REACH, 0)), uint64(min(at[n] + REACH, len(pose) - 1))
        rate = np.float32(FPS) / np.float32(max(after - before, uint64(1)))
        for b in range(len(BONES)):
            start, end = _STARTS[b], _TIPS[b]
            bone = between(pose, frame, start, end)
            change = minus(between(pose, after, start, end), between(pose, before, start, end))
            for axis in range(3):
                out[n, 3 * b + axis] = bone[axis] * _SCALES[b]
                out[n, 3 * (len(BONES) + b) + axis] = change[axis] * _SCALES[b] * rate
        for e in range(len(ENDS)):
            for axis in range(3):
                out[n, 3 * (2 * len(BONES) + e) + axis] = pose[frame, ENDS[e], axis]
        turn = (heading[after] - heading[before]) * rate
        lowest = pose[frame, 0, 1]
        for joint in range(_JOINTS):
            lowest = min(lowest, pose[frame, joint, 1])
        side, ahead, support = np.float32(0), np.float32(0), np.float32(1e-3)
        for f in range(len(_FEET)):
            x, y, z = point(pose, frame, _FEET[f])
            step = minus(point(pose, after, _FEET[f]), point(pose, before, _FEET[f]))
            planted = math.exp((lowest - y) * np.float32(1 / 0.03))
            side -= planted * (step[0] * rate + turn * z)
            ahead -= planted * (step[2] * rate - turn * x)
            support += planted
        out[n, TRAVEL], out[n, TRAVEL + 1] = side / support, ahead / support
        out[n, HEIGHT], out[n, TURN] = -lowest, turn
        out[n, RISE] = (root[after, 1] - root[before, 1]) * rate
    return out
