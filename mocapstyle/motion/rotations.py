"""Rotations, and those of the canonical skeleton's joints, which are derived from the posed body.

Quaternions are (..., 4) in xyzw order and of unit length. Rotation vectors are (..., 3), an axis times radians.
"""

import math

import numpy as np

from mocapstyle.compiled import compiled, plain, subroutine
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, REST
from mocapstyle.motion.vectors import TINY, cross, dot, norm, unit

# Most bones only swing. The pelvis and the chest also twist: one bone gives their axis and a second the twist.
_SWING_BONES = np.array([JOINT["left_hip"], *range(1, len(NAMES))])
_TWIST_BONES = np.array([JOINT[{"pelvis": "spine", "neck": "left_shoulder"}.get(name, name)] for name in NAMES])
_BLOCK_FRAMES = 64
_MIN_ARC = 1e-6  # radians; over so short an arc, the spherical blend is the linear one
_OPPOSITE_COSINE = -0.999999  # below it, two directions are opposite and the axis between them is arbitrary

# Compiled code works on tuples, which stay in registers.
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@subroutine(fastmath=True)
def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@subroutine()
def _vector(vectors: np.ndarray, frame: int, joint: int) -> Vector:
    return vectors[frame, joint, 0], vectors[frame, joint, 1], vectors[frame, joint, 2]


@subroutine(fastmath=True)
def _against_rest(frame: Quaternion, direction: Vector, rest: Vector) -> Quaternion:
    """The cross and dot products of `rest` with `direction` as seen from `frame`."""
    inverse = (-frame[0], -frame[1], -frame[2], frame[3])
    x, y, z, _ = _multiply(_multiply(inverse, (direction[0], direction[1], direction[2], 0.0)), frame)
    u, v, w = rest
    return v * z - w * y, w * x - u * z, u * y - v * x, u * x + v * y + w * z


@subroutine(fastmath=True)
def _swing(above: Quaternion, direction: Vector, rest: Vector) -> Quaternion:
    """The shortest arc from `rest` to `direction`, in the frame `above`."""
    x, y, z, cos = _against_rest(above, direction, rest)
    if cos < _OPPOSITE_COSINE:
        x = np.float64(rest[1])
        y = np.float64(-rest[0])
        z = 0.0
    scale = 1 / math.sqrt(x * x + y * y + z * z + (1 + cos) * (1 + cos))
    return x * scale, y * scale, z * scale, (1 + cos) * scale


@subroutine(fastmath=True)
def _twist(swung: Quaternion, axis: Vector, direction: Vector, rest: Vector) -> Quaternion:
    """The turn about `axis` that brings `rest` nearest to `direction`, in the frame `swung`."""
    x, y, z, cos = _against_rest(swung, direction, rest)
    half = math.atan2(x * axis[0] + y * axis[1] + z * axis[2], cos) / 2
    sin = math.sin(half)
    return sin * axis[0], sin * axis[1], sin * axis[2], math.cos(half)


@compiled(fastmath=True)
def _inverse_kinematics(
    directions: np.ndarray, rest: np.ndarray, parents: np.ndarray, swing_bones: np.ndarray, twist_bones: np.ndarray
) -> np.ndarray:
    """Joint by joint through a block of frames, as within one frame each joint waits for the one above it."""
    local = np.empty((len(directions), len(parents), 4), np.float32)
    world = np.empty((len(parents), 4, _BLOCK_FRAMES))
    for first in range(0, len(directions), _BLOCK_FRAMES):
        block = directions[first : first + _BLOCK_FRAMES]
        for joint in range(len(parents)):
            axis = _vector(rest, 0, swing_bones[joint])
            second = twist_bones[joint]
            parent = world[parents[joint]]
            for n in range(len(block)):
                above = (parent[0, n], parent[1, n], parent[2, n], parent[3, n]) if joint else (0.0, 0.0, 0.0, 1.0)
                rotation = _swing(above, _vector(block, n, swing_bones[joint]), axis)
                if second != joint:
                    swung = _multiply(above, rotation)
                    twist = _twist(swung, axis, _vector(block, n, second), _vector(rest, 0, second))
                    rotation = _multiply(rotation, twist)
                total = _multiply(above, rotation)
                for component in range(4):
                    local[first + n, joint, component] = rotation[component]
                    world[joint, component, n] = total[component]
    return local


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(..., 4): the Hamilton product of quaternions, which rotates by `b` and then by `a`."""
    return np.stack(_multiply.py_func(np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)), axis=-1)


def rotate(quaternions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(..., 3): `vectors` (..., 3) rotated by `quaternions` (..., 4)."""
    twice = 2 * cross(quaternions[..., :3], vectors)
    return vectors + quaternions[..., 3:] * twice + cross(quaternions[..., :3], twice)


def rotvecs_to_quaternions(rotvecs: np.ndarray) -> np.ndarray:
    """(..., 3) to (..., 4)."""
    half = norm(rotvecs)[..., None] / 2
    return np.concatenate([unit(rotvecs) * np.sin(half), np.cos(half)], axis=-1)


def quaternions_to_rotvecs(quaternions: np.ndarray) -> np.ndarray:
    """(..., 4) to (..., 3), of up to a whole turn: q and -q give the two ways round."""
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    sine = np.sqrt(x * x + y * y + z * z)
    scale = 2 * np.arctan2(sine, w) / (sine + TINY)
    return np.stack([x * scale, y * scale, z * scale], axis=-1)


def quaternions_to_matrices(quaternions: np.ndarray) -> np.ndarray:
    """(..., 4) to (..., 3, 3), which rotate column vectors."""
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def slerp(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    """(..., 4): `share` (...) of the shorter way from one quaternion to another, at an even pace (Shoemake, 1985)."""
    cosine = dot(start, end)
    arc = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), _MIN_ARC)
    start_weight = np.sin((1 - share) * arc)
    end_weight = np.copysign(np.sin(share * arc), cosine)
    return (start * start_weight[..., None] + end * end_weight[..., None]) / np.sin(arc)[..., None]


def quaternions_to_euler(quaternions: np.ndarray) -> np.ndarray:
    """(..., 3): radians about X, Y and Z, for the intrinsic order X, Z, Y, whose gimbal lock limbs seldom reach."""
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    about_x = np.arctan2(2 * (y * z + w * x), 1 - 2 * (x * x + z * z))
    about_y = np.arctan2(2 * (x * z + w * y), 1 - 2 * (y * y + z * z))
    about_z = np.arcsin(np.clip(2 * (w * z - x * y), -1, 1))
    return np.stack([about_x, about_y, about_z], axis=-1)


def directions_to_quaternions(directions: np.ndarray) -> np.ndarray:
    """Unit bone directions (..., joints, 3) to the rotation of each bone relative to its parent (..., joints, 4)."""
    flat = plain(directions).reshape(-1, len(NAMES), 3)
    local = _inverse_kinematics(flat, REST[None], PARENTS, _SWING_BONES, _TWIST_BONES)
    return local.reshape(*directions.shape[:-1], 4)


def quaternions_to_world(local: np.ndarray) -> np.ndarray:
    """(..., joints, 4): rotations relative to each bone's parent, to rotations relative to the world."""
    world = [local[..., 0, :]]
    for joint in range(1, len(NAMES)):
        world.append(multiply(world[PARENTS[joint]], local[..., joint, :]))
    return np.stack(world, axis=-2)


def quaternions_to_directions(local: np.ndarray) -> np.ndarray:
    """Rotations relative to each bone's parent (..., joints, 4) to unit bone directions (..., joints, 3)."""
    return rotate(quaternions_to_world(local), REST)


def make_continuous(quaternions: np.ndarray) -> np.ndarray:
    """Choose between q and -q so that (..., frames, joints, 4) starts with w >= 0 and never jumps between frames."""
    quaternions = np.asarray(quaternions, np.float32)
    steps = dot(quaternions[..., 1:, :, :], quaternions[..., :-1, :, :])
    flips = np.concatenate([quaternions[..., :1, :, 3], steps], axis=-2) < 0
    flipped = np.logical_xor.accumulate(flips, axis=-2)
    return quaternions * np.where(flipped, np.float32(-1), np.float32(1))[..., None]
