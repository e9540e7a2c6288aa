"""Travel as the feet tell it, for motion whose root is missing or doubtful."""

import numpy as np

from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import joints
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import UP, cross

FEET = joints("ankle", "toe")
DIFFERENCE_FRAMES = 2  # on either side of a central difference
CONTACT_HEIGHT = 0.03  # metres above the lowest joint, over which a foot's weight falls by a factor of e
MIN_SUPPORT = 1e-3  # keeps the result near zero when the body rests on something other than its feet


def central_difference(series: np.ndarray) -> np.ndarray:
    """(frames, ...): the change of `series` (frames, ...) in a second."""
    frames = np.arange(len(series))
    before = np.maximum(frames - DIFFERENCE_FRAMES, 0)
    after = np.minimum(frames + DIFFERENCE_FRAMES, len(series) - 1)
    seconds = np.maximum(after - before, 1) / FPS
    return (series[after] - series[before]) / seconds.reshape(-1, *[1] * (series.ndim - 1))


def treadmill_velocity(motion: Motion) -> np.ndarray:
    """(frames, 3) metres a second, level and relative to the heading: the travel that keeps the planted foot still."""
    feet = motion.pose[:, FEET]
    turn_rate = central_difference(motion.heading)
    velocity = central_difference(feet) + turn_rate[:, None, None] * cross(UP, feet)
    lowest = motion.pose[..., 1].min(axis=1, keepdims=True)
    contact = np.exp((lowest - feet[..., 1]) / CONTACT_HEIGHT)[..., None]
    return -(contact * velocity).sum(axis=1) / (contact.sum(axis=1) + MIN_SUPPORT) * (1 - UP)
