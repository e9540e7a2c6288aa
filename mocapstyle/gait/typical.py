"""A clip's typical gait cycle: the mean of all its cycles, levelled and made symmetric."""

from collections.abc import Sequence

import numpy as np

from mocapstyle.gait import affective as body
from mocapstyle.motion.vectors import sample, unit

PHASES = 12
_FLIP = np.array([-1, 1, 1], np.float32)
_SAME_FEATURE = np.array(
    [
        body.NAMES.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))
        for name in body.NAMES
    ]
)


def level(cycle: np.ndarray) -> np.ndarray:
    """Stand the body's mean axis upright. The training gaits are tilted, so the true vertical must not matter."""
    mean = cycle.mean(axis=0)
    x, y, z = up = unit(mean[body.NECK] - (mean[body.L_FOOT] + mean[body.R_FOOT]) / 2)
    forward = unit(np.array([0, -z, y], np.float32))
    return cycle @ np.stack([np.array([y * y + z * z, -x * y, -x * z]) / np.hypot(y, z), up, forward], axis=1).astype(
        np.float32
    )


def gait_summaries(cycles: Sequence[tuple[np.ndarray, float]]) -> dict[str, np.ndarray]:
    """From `gait_cycles`: the first half of the typical cycle, and the 29 features followed by the seconds walked.

    All are zero if there is no cycle.
    """
    shape, features = np.zeros((PHASES, 16, 3), np.float32), np.zeros(len(body.NAMES), np.float32)
    for frames, seconds in cycles:
        cycle = level(frames[:, body.FROM_CANONICAL])
        features += body.affective_features(cycle, seconds) / len(cycles)
        shape += sample(cycle, np.arange(PHASES) * len(cycle) / PHASES) / len(cycles)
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
