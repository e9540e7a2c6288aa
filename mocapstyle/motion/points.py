"""Vector arithmetic for compiled loops, on tuples, which stay in registers."""

import math

import numpy as np

from mocapstyle.compiled import subroutine

Point = tuple[float, float, float]


@subroutine()
def point(series: np.ndarray, frame: int, joint: int) -> Point:
    """From `series` (frames, joints, 3)."""
    return series[frame, joint, 0], series[frame, joint, 1], series[frame, joint, 2]


@subroutine()
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@subroutine()
def between(series: np.ndarray, frame: int, start: int, end: int) -> Point:
    """From one joint to another."""
    return minus(point(series, frame, end), point(series, frame, start))


@subroutine()
def inner(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@subroutine()
def length(a: Point) -> float:
    return math.sqrt(inner(a, a))
