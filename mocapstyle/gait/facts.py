"""Things that are measured, not predicted."""

import numpy as np

from mocapstyle.gait.affective import NAMES
from mocapstyle.gait.cycles import loop_gap
from mocapstyle.images.frames import PART
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm

IN_PLACE_METRES = 0.4
TURN_DEGREES = 35


def fact_summary(motion: Motion, frames: np.ndarray, walked: float) -> np.ndarray:
    """Speed, whether in place, whether it loops, degrees turned to the left, and the share spent in gait cycles."""
    path = motion.root[:, [0, 2]]
    in_place = norm(np.ptp(path, axis=0)) < IN_PLACE_METRES
    stops = np.linspace(0, len(path) - 1, len(path) // 15 + 2).astype(int)  # half a second apart, to pass over sway
    speed = norm(np.diff(path[stops], axis=0)).sum() * FPS / max(len(path) - 1, 1)
    if in_place and walked:  # as fast as the floor would have to move
        speed = norm(frames[:, PART["travel"]].mean(axis=0))
    edge = min(len(motion) // 4, FPS // 2) + 1
    turned = np.degrees(motion.heading[-edge:].mean() - motion.heading[:edge].mean())
    return np.clip(
        [speed, in_place, loop_gap(motion.pose) is not None, turned, min(walked * FPS / len(motion), 1)], -6e4, 6e4
    ).astype(np.float32)


def facts_of(summaries: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """By name, for each clip. The cadence, in steps a minute, is NaN where there is no gait."""
    speed, in_place, loops, turned, _ = summaries["facts"].T
    seconds = summaries["affective"][:, NAMES.index("cycle seconds")]
    cadence = 120 / np.where(seconds > 0, seconds, np.nan)
    turns = np.sign(turned) * (np.abs(turned) > TURN_DEGREES)
    return {"speed": speed, "cadence": cadence, "in_place": in_place > 0, "loops": loops > 0, "turns": turns}
