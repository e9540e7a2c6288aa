"""Arithmetic on small arrays, written out because NumPy's general versions are slow on them. Vectors lie along the
last axis."""

from functools import cache

import numpy as np

UP = np.array([0, 1, 0], np.float32)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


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
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Radians between unit vectors."""
    return np.arccos(np.clip(dot(a, b), -1, 1))


def turn(points: np.ndarray, radians: np.ndarray) -> np.ndarray:
    """Turn `points` (..., 3) about +Y, from +Z towards +X."""
    cos, sin = np.cos(radians), np.sin(radians)
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)


def median(values: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def evenly(first: int, last: int, count: int) -> np.ndarray:
    """`count` whole numbers from `first` to `last`."""
    return np.rint(np.arange(count) * ((last - first) / max(count - 1, 1)) + first).astype(np.int64)


def to_float16(values: np.ndarray) -> np.ndarray:
    """As poses and vectors are stored. A value beyond the range becomes the largest float16, not infinity."""
    largest = np.finfo(np.float16).max
    return np.clip(values, -largest, largest).astype(np.float16)
