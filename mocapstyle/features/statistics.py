"""The statistics that features share. A series is (frames, ...), and has at least one frame unless noted.

A clip is short, so NumPy's general `mean` and `std` would spend most of their time on checks and on loop overhead.
"""

import math
from functools import lru_cache

import numpy as np

from mocapstyle.motion.vectors import norm


@lru_cache(maxsize=16)
def _equal_shares(count: int) -> np.ndarray:
    return np.full(count, 1 / max(count, 1), np.float32)


def mean(series: np.ndarray) -> np.ndarray:
    """(...): the mean over the frames, or zero if there are none."""
    shares = _equal_shares(len(series))
    if series.ndim <= 2:
        return shares @ series
    shape = series.shape[1:]
    return (shares @ series.reshape(len(series), math.prod(shape))).reshape(shape)


def rms(series: np.ndarray) -> np.ndarray:
    """(...): the root mean square over the frames."""
    return np.sqrt(mean(series * series))


def std(series: np.ndarray) -> np.ndarray:
    """(...): the standard deviation over the frames."""
    return rms(series - mean(series))


def percentiles(series: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """(frames, ...) to (..., shares): each value's percentiles over the frames, by nearest rank. Shares are 0 to 1."""
    ordered = series.reshape(len(series), -1).T.copy()
    ordered.sort()
    ranks = [round(share * (len(series) - 1)) for share in shares]
    return ordered.take(ranks, axis=1).reshape((*series.shape[1:], len(shares)))


def soft_unit(vectors: np.ndarray, scale: float) -> np.ndarray:
    """`vectors` (..., n) in the same directions, with a length that is 1/2 at `scale` and levels off at 1.

    How hard a move is done is a matter of style, so the features that describe an action play its size down.
    """
    return vectors / (norm(vectors)[..., None] + scale)
