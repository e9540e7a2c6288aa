"""Poses as images: a row for each joint, a column for each frame and a colour channel for each component."""

import numpy as np

from mocapstyle.choices import Form
from mocapstyle.motion.rotations import directions_to_quaternions, make_continuous, quaternions_to_euler
from mocapstyle.motion.skeleton import JOINT, pose_to_directions
from mocapstyle.motion.vectors import evenly

REACH = 1.25  # metres: no joint gets further from the pelvis


def pose_to_image(pose: np.ndarray, form: Form, quaternions: np.ndarray | None = None) -> np.ndarray:
    """Poses (..., frames, joints, 3) in metres to (..., joints, frames, channels) in [0, 1].

    Pass their `quaternions` (..., frames, joints, 4) if they are already known.
    """
    if form is Form.POSITIONAL:
        values = pose / REACH
        # The pelvis is always at the origin, so its row shows its height above the lowest joint instead.
        values[..., JOINT["pelvis"], 1] = -values[..., 1].min(axis=-1)
    else:
        if quaternions is None:
            quaternions = directions_to_quaternions(pose_to_directions(pose))
        values = make_continuous(quaternions) if form is Form.QUATERNION else quaternions_to_euler(quaternions) / np.pi
    return np.swapaxes(values * np.float32(0.5) + np.float32(0.5), -2, -3)


def window_counts(frames: np.ndarray | int, window: int, hop: int) -> np.ndarray:
    """How many windows cover clips of so many `frames` (...), when they begin at most `hop` frames apart."""
    return -(-np.maximum(frames - window, 0) // hop) + 1


def window_columns(frames: int, window: int, hop: int) -> np.ndarray:
    """(windows, window): frames of evenly spread windows, at most `hop` apart. A short clip holds its last frame."""
    starts = evenly(0, max(frames - window, 0), int(window_counts(frames, window, hop)))
    return np.minimum(starts[:, None] + np.arange(window), frames - 1)


def image_to_windows(image: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`image` (joints, frames, channels) at `columns` (windows, window), as (windows, channels, joints, window)."""
    return np.ascontiguousarray(image.take(columns, axis=1).transpose(1, 3, 0, 2))
