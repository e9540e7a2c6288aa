"""Fill in the values that a BVH file gives as `nan`, from the frames on either side."""

import numpy as np

from mocapstyle.formats.bvh.take import FIRST_ROTATION, FIRST_SCALE, BvhSkeleton


def bridge_gaps(skeleton: BvhSkeleton, values: np.ndarray, numbers: np.ndarray) -> None:
    """Changes `values` (rows, width), whose frame numbers are `numbers` (rows,). A channel that is never known is 0."""
    has_gap = np.isnan(values).any(axis=0)
    for node in range(len(skeleton.names)):
        own = np.arange(skeleton.columns[node], skeleton.columns[node + 1])
        angles = own[(skeleton.codes[own] >= FIRST_ROTATION) & (skeleton.codes[own] < FIRST_SCALE)]
        order = "".join("XYZ"[code - FIRST_ROTATION] for code in skeleton.codes[angles])
        if has_gap[angles].any() and sorted(order) == list("XYZ"):
            values[:, angles] = _bridge_rotation(values[:, angles], order, numbers)
        for column in own[has_gap[own]]:
            values[:, column] = _bridge_channel(values[:, column], numbers, is_angle=column in angles)


def _bridge_channel(values: np.ndarray, numbers: np.ndarray, is_angle: bool) -> np.ndarray:
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros_like(values)
    series = np.unwrap(values[known], period=360) if is_angle else values[known]
    return np.where(known, values, np.interp(numbers, numbers[known], series))


def _bridge_rotation(angles: np.ndarray, order: str, numbers: np.ndarray) -> np.ndarray:
    """(rows, 3) degrees. An exporter that fails on two angles has no sound third, so the whole rotation is replaced."""
    from scipy.spatial.transform import Rotation, Slerp

    known = ~np.isnan(angles).any(axis=1)
    if np.count_nonzero(known) < 2:
        return angles
    between = Slerp(numbers[known], Rotation.from_euler(order, angles[known], degrees=True))
    missing = between(np.clip(numbers[~known], numbers[known][0], numbers[known][-1]))
    bridged = angles.copy()
    bridged[~known] = missing.as_euler(order, degrees=True, suppress_warnings=True)
    return bridged
