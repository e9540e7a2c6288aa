"""`features.frames` as one matrix."""

import numpy as np

from mocapstyle.features import frames
from mocapstyle.motion.motion import Motion

PART = {"pose": slice(0, 36), "velocity": slice(36, 72), "travel": slice(72, 74)}


def motion_to_frames(motion: Motion) -> np.ndarray:
    measured = frames.motion_to_frames(motion)
    return np.hstack([measured.bones, measured.bone_velocity, measured.travel])
