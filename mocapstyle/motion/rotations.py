"""Joint rotations on the canonical skeleton, derived from the posed body. Quaternions are (..., 4) in xyzw order."""

import math
from typing import Any

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, REST
from mocapstyle.motion.vectors import cross, dot, norm, unit

# Most bones only swing. The pelvis and the chest also twist: one bone gives their axis and a second the twist.
_MAIN = np.array([JOINT["left_hip"], *range(1, len(NAMES))])
_SECOND = np.array([JOINT[{"pelvis": "spine", "neck": "left_shoulder"}.get(name, name)] for name in NAMES])
Quaternion = tuple[float, float, float, float]


@compiled(inline="always")
def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@compiled()
def _against_rest(frame: Quaternion, direction: np.ndarray, rest: np.ndarray) -> Quaternion:
    """The cross and dot products of `rest` with `direction` as seen from `frame`."""
    inverse = (-frame[0], -frame[1], -frame[2], frame[3])
    x, y, z, _ = _multiply(_multiply(inverse, (direction[0], direction[1], direction[2], 0.0)), frame)
    u, v, w = rest[0], rest[1], rest[2]
    return v * z - w * y, w * x - u * z, u * y - v * x, u * x + v * y + w * z


@compiled()
def _derive(
    directions: np.ndarray, rest: np.ndarray, parents: np.ndarray, main: np.ndarray, second: np.ndarray
) -> np.ndarray:
    local = np.empty((len(directions), len(rest), 4), np.float32)
    world = [(0.0, 0.0, 0.0, 1.0)] * len(rest)
    for frame in range(len(directions)):
        world[0] = (0.0, 0.0, 0.0, 1.0)
        for joint in range(len(rest)):
            above, axis = world[parents[joint]], rest[main[joint]]
            x, y, z, cos = _against_rest(above, directions[frame, main[joint]], axis)
            if cos < -0.999999:  # any half turn will do
                x, y, z = axis[1], -axis[0], 0.0
            size = math.sqrt(x * x + y * y + z * z + (1 + cos) ** 2)
            turn = (x / size, y / size, z / size, (1 + cos) / size)
            if second[joint] != joint:
                x, y, z, cos = _against_rest(
                    _multiply(above, turn), directions[frame, second[joint]], rest[second[joint]]
                )
                half = math.atan2(x * axis[0] + y * axis[1] + z * axis[2], cos) / 2
                sin = math.sin(half)
                turn = _multiply(turn, (sin * axis[0], sin * axis[1], sin * axis[2], math.cos(half)))
            world[joint] = _multiply(above, turn)
            for component in range(4):
                local[frame, joint, component] = turn[component]
    return local


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    formula: Any = _multiply.py_func  # the same arithmetic, on whole arrays
    return np.stack(formula(np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)), axis=-1)


def rotate(quaternions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    twice = 2 * cross(quaternions[..., :3], vectors)
    return vectors + quaternions[..., 3:] * twice + cross(quaternions[..., :3], twice)


def rotvecs_to_quaternions(rotvecs: np.ndarray) -> np.ndarray:
    half = norm(rotvecs)[..., None] / 2
    return np.concatenate([unit(rotvecs) * np.sin(half), np.cos(half)], axis=-1)


def quaternions_to_rotvecs(quaternions: np.ndarray) -> np.ndarray:
    return unit(quaternions[..., :3]) * 2 * np.arctan2(norm(quaternions[..., :3]), quaternions[..., 3])[..., None]


def quaternions_to_euler(quaternions: np.ndarray) -> np.ndarray:
    """(..., 3): radians about X, Y and Z, for the intrinsic order X, Z, Y, whose gimbal lock limbs seldom reach."""
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    about_x = np.arctan2(2 * (y * z + w * x), 1 - 2 * (x * x + z * z))
    about_y = np.arctan2(2 * (x * z + w * y), 1 - 2 * (y * y + z * z))
    return np.stack([about_x, about_y, np.arcsin(np.clip(2 * (w * z - x * y), -1, 1))], axis=-1)


def directions_to_quaternions(directions: np.ndarray) -> np.ndarray:
    """(..., joints, 4): the rotation, relative to its parent, of the bone that ends at each joint."""
    flat = np.ascontiguousarray(directions, np.float32).reshape(-1, len(NAMES), 3)
    return _derive(flat, REST, PARENTS, _MAIN, _SECOND).reshape(*directions.shape[:-1], 4)


def quaternions_to_world(local: np.ndarray) -> np.ndarray:
    world = [local[..., 0, :]]
    for joint in range(1, len(NAMES)):
        world.append(multiply(world[PARENTS[joint]], local[..., joint, :]))
    return np.stack(world, axis=-2)


def quaternions_to_directions(local: np.ndarray) -> np.ndarray:
    return rotate(quaternions_to_world(local), REST)


def make_continuous(quaternions: np.ndarray) -> np.ndarray:
    """Choose between q and -q so that (..., frames, joints, 4) never jumps from frame to frame."""
    steps = dot(quaternions[..., 1:, :, :], quaternions[..., :-1, :, :])
    flips = np.concatenate([quaternions[..., :1, :, 3], steps], axis=-2) < 0
    return quaternions * np.where(flips.cumsum(axis=-2) % 2, np.float32(-1), np.float32(1))[..., None]
