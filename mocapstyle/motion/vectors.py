"""Vector arithmetic on the last axis, written out because NumPy's general versions are slow on rows of three."""

from functools import cache

import numpy as np

UP = np.array([0, 1, 0], np.float32)


@cache
def _ones(count: int, dtype: np.dtype) -> np.ndarray:
    return np.ones(count, dtype)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = a * b
    return products @ _ones(products.shape[-1], products.dtype)


def norm(a: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(a, a))


def unit(a: np.ndarray) -> np.ndarray:
    """`a` scaled to length 1. Zero stays zero."""
    return a / (norm(a)[..., None] + 1e-12)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    x, y, z, u, v, w = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return np.stack([y * w - z * v, z * u - x * w, x * v - y * u], axis=-1)


def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Radians between unit vectors."""
    return np.arccos(np.clip(dot(a, b), -1, 1))


def turn(points: np.ndarray, radians: np.ndarray) -> np.ndarray:
    """Turn `points` (..., 3) about +Y, from +Z towards +X."""
    cos, sin = np.cos(radians), np.sin(radians)
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)


def sample(series: np.ndarray, at: np.ndarray) -> np.ndarray:
    """`series` (frames, ...) at fractional frames `at`, linearly, holding its ends."""
    at = np.clip(at, 0, len(series) - 1)
    low = at.astype(np.int64)
    share = (at - low).astype(series.dtype).reshape(at.shape + (1,) * (series.ndim - 1))
    return series[low] * (1 - share) + series[np.minimum(low + 1, len(series) - 1)] * share
