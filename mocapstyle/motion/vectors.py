"""Arithmetic on small arrays, written out because NumPy's general versions are slow on them. Vectors lie along the
last axis."""

from functools import cache

import numpy as np

UP = np.array([0, 1, 0], np.float32)
TINY = 1e-12  # added to a length before dividing by it
_NEXT = np.array([1, 2, 0])
_LAST = np.array([2, 0, 1])


@cache
def _ones(count: int, dtype: np.dtype) -> np.ndarray:
    return np.ones(count, dtype)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(...): the dot products of `a` and `b` (..., n)."""
    products = a * b
    *shape, width = products.shape
    return (products.reshape(-1, width) @ _ones(width, products.dtype)).reshape(shape)  # one call to BLAS


def norm(a: np.ndarray) -> np.ndarray:
    """(...): the Euclidean lengths of `a` (..., n)."""
    return np.sqrt(dot(a, a))


def unit(a: np.ndarray) -> np.ndarray:
    """`a` (..., n) scaled to length 1. Zero stays zero."""
    return a / (norm(a)[..., None] + TINY)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(..., 3): the cross products of `a` and `b` (..., 3)."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(...): the radians between unit vectors (..., n)."""
    return np.arccos(np.clip(dot(a, b), -1, 1))


def turn(points: np.ndarray, radians: np.ndarray) -> np.ndarray:
    """Turn `points` (..., 3) about +Y, from +Z towards +X. `radians` broadcasts to (...)."""
    cos = np.cos(radians)
    sin = np.sin(radians)
    x = points[..., 0]
    z = points[..., 2]
    return np.stack([cos * x + sin * z, points[..., 1], cos * z - sin * x], axis=-1)


def median(values: np.ndarray) -> np.ndarray:
    """(...): the median of `values` (n, ...) along the first axis."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def evenly(first: int, last: int, count: int) -> np.ndarray:
    """(count,): evenly spaced whole numbers from `first` to `last`, both included."""
    return np.rint(np.arange(count) * ((last - first) / max(count - 1, 1)) + first).astype(np.int64)


def to_float16(values: np.ndarray) -> np.ndarray:
    """As poses and vectors are stored. A value beyond the range becomes the largest float16, not infinity."""
    largest = np.finfo(np.float16).max
    return np.clip(values, -largest, largest).astype(np.float16)
