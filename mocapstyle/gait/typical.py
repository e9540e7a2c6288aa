"""A clip's typical gait cycle: the mean of all its cycles, levelled and made symmetric."""

import math
from collections.abc import Sequence

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.gait import affective as body
from mocapstyle.motion.points import between, inner, length, point
from mocapstyle.motion.resample import sample

PHASES = 12
_PHASES = np.arange(PHASES) / PHASES
_FROM_CANONICAL = np.array(body.FROM_CANONICAL)
_FLIP = np.array([-1, 1, 1], np.float32)
_SAME_FEATURE = np.array(
    [
        body.NAMES.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))
        for name in body.NAMES
    ]
)


@compiled(fastmath=True)
def level(cycle: np.ndarray) -> np.ndarray:
    """Stand the body's mean axis upright. The training gaits are tilted, so the true vertical must not matter."""
    x = y = z = 0.0
    for frame in range(len(cycle)):
        for foot in (body.L_FOOT, body.R_FOOT):
            axis = between(cycle, frame, foot, body.NECK)
            x, y, z = x + axis[0], y + axis[1], z + axis[2]
    size = length((x, y, z))
    x, y, z = x / size, y / size, z / size
    flat = math.hypot(y, z)
    axes = (flat, -x * y / flat, -x * z / flat), (x, y, z), (0.0, -z / flat, y / flat)
    out = np.empty(cycle.shape, np.float32)
    for frame in range(len(cycle)):
        for joint in range(cycle.shape[1]):
            own = point(cycle, frame, joint)
            out[frame, joint, 0], out[frame, joint, 1] = inner(own, axes[0]), inner(own, axes[1])
            out[frame, joint, 2] = inner(own, axes[2])
    return out


def gait_summaries(cycles: Sequence[tuple[np.ndarray, float]]) -> dict[str, np.ndarray]:
    """From `gait_cycles`: the first half of the typical cycle, and the 29 features followed by the seconds walked.

    All are zero if there is no cycle.
    """
    shape, features = np.zeros((PHASES, 16, 3), np.float32), np.zeros(len(body.NAMES), np.float32)
    for frames, seconds in cycles:
        cycle = level(frames.take(_FROM_CANONICAL, axis=1))
        features += body.affective_features(cycle, seconds)
        shape += sample(cycle, _PHASES * len(cycle))
    shape /= max(len(cycles), 1)
    features /= max(len(cycles), 1)
    half = (shape[: PHASES // 2] + _other_step(shape[PHASES // 2 :])) / 2
    return {
        "cycle": half.ravel(),
        "affective": np.append((features + features[_SAME_FEATURE]) / 2, sum(seconds for _, seconds in cycles) / 2),
    }


def _other_step(half: np.ndarray) -> np.ndarray:
    return half[..., body.OPPOSITE, :] * _FLIP


def whole_cycles(summaries: dict[str, np.ndarray]) -> np.ndarray:
    """(clips, phases, 16, 3)"""
    half = summaries["cycle"].reshape(-1, PHASES // 2, 16, 3)
    return np.concatenate([half, _other_step(half)], axis=1)


def has_gait(summaries: dict[str, np.ndarray]) -> np.ndarray:
    return summaries["affective"][..., -1] > 0
