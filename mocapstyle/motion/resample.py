"""A series at fractional frames."""

import numpy as np


def sample(series: np.ndarray, at: np.ndarray) -> np.ndarray:
    """(*at.shape, ...): `series` (frames, ...) at the fractional frames `at`, linearly, holding its ends."""
    last = len(series) - 1
    at = np.fmin(np.fmax(at, 0), last)
    before = at.astype(np.intp)
    after = np.minimum(before + 1, last)
    share = (at - before).astype(np.float32).reshape(at.shape + (1,) * (series.ndim - 1))
    start = series.take(before, axis=0)
    return start + (series.take(after, axis=0) - start) * share
