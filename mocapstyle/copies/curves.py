"""Lay the curves of some angles in one motion on those in another."""

import numpy as np

from mocapstyle.motion.resample import sample
from mocapstyle.motion.vectors import evenly

EDGE = 2  # frames at each end, where resampling has no neighbours
NUDGES = np.arange(-2, 2.25, 0.25)  # frames by which a shift may be off
MAX_FRAMES = 256  # that are compared


def smoothed(curves: np.ndarray) -> np.ndarray:
    """`curves` (frames, angles), less the noise of single frames."""
    padded = np.concatenate([curves[:1], curves, curves[-1:]])
    return (padded[:-2] + 2 * curves + padded[2:]) / 4


def with_nudges(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From equally long curves (frames, angles): ours at some moments (moments, angles), and theirs at those moments
    after each of NUDGES (nudges, moments, angles)."""
    moments = evenly(EDGE, len(ours) - 1 - EDGE, min(MAX_FRAMES, len(ours) - 2 * EDGE))
    return ours[moments], sample(theirs, moments + NUDGES[:, None])
