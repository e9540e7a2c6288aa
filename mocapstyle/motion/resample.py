"""A series at fractional frames."""

import numpy as np

from mocapstyle.compiled import compiled, plain


def sample(series: np.ndarray, at: np.ndarray) -> np.ndarray:
    """`series` (frames, ...) at fractional frames `at`, linearly, holding its ends."""
    rows = _sample(plain(series, series.dtype).reshape(len(series), -1), plain(at, np.float64).ravel())
    return rows.reshape(at.shape + series.shape[1:])


@compiled()
def _sample(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    out = np.empty((len(at), rows.shape[1]), rows.dtype)
    for index in range(len(at)):
        place = min(at[index], len(rows) - 1) if at[index] > 0 else 0.0
        low = int(place)
        high, share = min(low + 1, len(rows) - 1), np.float32(place - low)
        for value in range(rows.shape[1]):
            out[index, value] = rows[low, value] + (rows[high, value] - rows[low, value]) * share
    return out
