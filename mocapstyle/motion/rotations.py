"""Joint rotations on the canonical skeleton, derived from the posed body. Quaternions are (..., 4) in xyzw order."""

import numpy as np

from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, REST
from mocapstyle.motion.vectors import cross, dot, norm, unit

_CONJUGATE = np.array([-1, -1, -1, 1], np.float32)
# Most bones only swing. These two also twist: (the bone that fixes the axis, the bone that fixes the twist).
_TWISTING = {
    JOINT["pelvis"]: (JOINT["left_hip"], JOINT["spine"]),
    JOINT["neck"]: (JOINT["neck"], JOINT["left_shoulder"]),
}


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    u, s, v, t = a[..., :3], a[..., 3:], b[..., :3], b[..., 3:]
    return np.concatenate([s * v + t * u + cross(u, v), s * t - dot(u, v)[..., None]], axis=-1)


def rotate(quaternions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    twice = 2 * cross(quaternions[..., :3], vectors)
    return vectors + quaternions[..., 3:] * twice + cross(quaternions[..., :3], twice)


def swing(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotation from one unit vector to another."""
    axis, w = cross(start, end), 1 + dot(start, end)[..., None]
    axis = np.where(w < 1e-6, cross(start, np.array([0.6, 0, 0.8], np.float32)), axis)
    return unit(np.concatenate([axis, w], axis=-1))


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
    local, world = [], {}
    for joint in range(len(NAMES)):
        above = world[PARENTS[joint]] if joint else np.array([0, 0, 0, 1], np.float32)
        main, second = _TWISTING.get(joint, (joint, None))
        turned = swing(REST[main], rotate(above * _CONJUGATE, directions[..., main, :]))
        if second is not None:
            seen = rotate(multiply(above, turned) * _CONJUGATE, directions[..., second, :])
            twist = np.arctan2(dot(cross(REST[second], seen), REST[main]), dot(REST[second], seen))
            turned = multiply(turned, rotvecs_to_quaternions(twist[..., None] * REST[main]))
        local.append(turned)
        world[joint] = multiply(above, turned)
    return np.stack(local, axis=-2)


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
