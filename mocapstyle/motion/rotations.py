"""Joint rotations on the canonical skeleton, derived from the posed body. Quaternions are (..., 4) in xyzw order."""

import math
from typing import Any

import numpy as np

from mocapstyle.compiled import compiled, plain, subroutine
from mocapstyle.motion.points import Point, point
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, REST
from mocapstyle.motion.vectors import cross, norm, unit

# Most bones only swing. The pelvis and the chest also twist: one bone gives their axis and a second the twist.
_MAIN = np.array([JOINT["left_hip"], *range(1, len(NAMES))])
_SECOND = np.array([JOINT[{"pelvis": "spine", "neck": "left_shoulder"}.get(name, name)] for name in NAMES])
_BLOCK = 64
Quaternion = tuple[float, float, float, float]


@subroutine(fastmath=True)
def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@subroutine(fastmath=True)
def _against_rest(frame: Quaternion, direction: Point, rest: Point) -> Quaternion:
    """The cross and dot products of `rest` with `direction` as seen from `frame`."""
    inverse = (-frame[0], -frame[1], -frame[2], frame[3])
    x, y, z, _ = _multiply(_multiply(inverse, (direction[0], direction[1], direction[2], 0.0)), frame)
    u, v, w = rest
    return v * z - w * y, w * x - u * z, u * y - v * x, u * x + v * y + w * z


@subroutine(fastmath=True)
def _swing(above: Quaternion, direction: Point, rest: Point) -> Quaternion:
    x, y, z, cos = _against_rest(above, direction, rest)
    if cos < -0.999999:  # any half turn will do
        x, y, z = np.float64(rest[1]), np.float64(-rest[0]), 0.0
    scale = 1 / math.sqrt(x * x + y * y + z * z + (1 + cos) * (1 + cos))
    return x * scale, y * scale, z * scale, (1 + cos) * scale


@compiled(fastmath=True)
def _derive(
    directions: np.ndarray, rest: np.ndarray, parents: np.ndarray, main: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Joint by joint through a block of frames, as a frame's joints each wait for the one above."""
    local, world = np.empty((len(directions), len(main), 4), np.float32), np.empty((len(main), 4, _BLOCK))
    for first in range(0, len(directions), _BLOCK):
        block = directions[first : first + _BLOCK]
        for joint in range(len(main)):
            axis, parent = point(rest, 0, main[joint]), world[parents[joint]]
            for n in range(len(block)):
                above = (parent[0, n], parent[1, n], parent[2, n], parent[3, n]) if joint else (0.0, 0.0, 0.0, 1.0)
                turn = _swing(above, point(block, n, main[joint]), axis)
                if second[joint] != joint:
                    other = point(block, n, second[joint])
                    x, y, z, cos = _against_rest(_multiply(above, turn), other, point(rest, 0, second[joint]))
                    half = math.atan2(x * axis[0] + y * axis[1] + z * axis[2], cos) / 2
                    sin = math.sin(half)
                    turn = _multiply(turn, (sin * axis[0], sin * axis[1], sin * axis[2], math.cos(half)))
                total = _multiply(above, turn)
                for component in range(4):
                    local[first + n, joint, component], world[joint, component, n] = turn[component], total[component]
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
    x, y, z, w = (quaternions[..., component] for component in range(4))
    size = np.sqrt(x * x + y * y + z * z)
    scale = 2 * np.arctan2(size, w) / (size + 1e-12)
    return np.stack([x * scale, y * scale, z * scale], axis=-1)


def quaternions_to_euler(quaternions: np.ndarray) -> np.ndarray:
    """(..., 3): radians about X, Y and Z, for the intrinsic order X, Z, Y, whose gimbal lock limbs seldom reach."""
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    about_x = np.arctan2(2 * (y * z + w * x), 1 - 2 * (x * x + z * z))
    about_y = np.arctan2(2 * (x * z + w * y), 1 - 2 * (y * y + z * z))
    return np.stack([about_x, about_y, np.arcsin(np.clip(2 * (w * z - x * y), -1, 1))], axis=-1)


def directions_to_quaternions(directions: np.ndarray) -> np.ndarray:
    """(..., joints, 4): the rotation, relative to its parent, of the bone that ends at each joint."""
    flat = plain(directions).reshape(-1, len(NAMES), 3)
    return _derive(flat, REST[None], PARENTS, _MAIN, _SECOND).reshape(*directions.shape[:-1], 4)


def quaternions_to_world(local: np.ndarray) -> np.ndarray:
    world = [local[..., 0, :]]
    for joint in range(1, len(NAMES)):
        world.append(multiply(world[PARENTS[joint]], local[..., joint, :]))
    return np.stack(world, axis=-2)


def quaternions_to_directions(local: np.ndarray) -> np.ndarray:
    return rotate(quaternions_to_world(local), REST)


def make_continuous(quaternions: np.ndarray) -> np.ndarray:
    """Choose between q and -q so that (..., frames, joints, 4) never jumps from frame to frame."""
    series = np.array(quaternions, np.float32, order="C")
    _follow_signs(series.reshape(-1, *series.shape[-3:]))
    return series


@compiled(fastmath=True)
def _follow_signs(clips: np.ndarray) -> None:
    for clip in range(len(clips)):
        for frame in range(clips.shape[1]):
            for joint in range(clips.shape[2]):
                step = np.float32(0) if frame else clips[clip, 0, joint, 3]
                for component in range(4 if frame else 0):
                    step += clips[clip, frame, joint, component] * clips[clip, frame - 1, joint, component]
                for component in range(4 if step < 0 else 0):
                    clips[clip, frame, joint, component] *= -1
