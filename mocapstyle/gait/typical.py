"""A clip's gait cycles side by side, and its typical cycle: their mean, levelled and made symmetric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocapstyle.gait import skeleton as body
from mocapstyle.gait.cycles import Cycle
from mocapstyle.motion.resample import sample
from mocapstyle.motion.vectors import cross, unit

PHASES = 12  # poses in a typical cycle
_SIDEWAYS = np.array([1, 0, 0], np.float32)


@dataclass(frozen=True, eq=False)
class Cycles:
    """Cycles of different lengths in one array, in which the shorter ones hold their last frame."""

    positions: np.ndarray  # (cycles, frames, 16, 3) metres
    lengths: np.ndarray  # (cycles,) frames
    seconds: np.ndarray  # (cycles,)

    def mean(self, series: np.ndarray) -> np.ndarray:
        """(cycles, n): the mean of `series` (cycles, frames, n) over each cycle's own frames.

        A series that is shorter than `positions`, as a difference is, has as many fewer frames in every cycle.
        """
        counts = self.lengths[:, None] - (self.positions.shape[1] - series.shape[1])
        weights = (np.arange(series.shape[1]) < counts) / np.maximum(counts, 1)
        return (weights[:, None].astype(np.float32) @ series)[:, 0]

    def levelled(self) -> "Cycles":
        """With each body's mean axis upright. The training gaits are tilted, so the true vertical must not matter."""
        feet = (self.positions[:, :, body.L_FOOT] + self.positions[:, :, body.R_FOOT]) / 2
        up = unit(self.mean(self.positions[:, :, body.NECK] - feet))
        forwards = unit(cross(_SIDEWAYS, up))
        axes = np.stack([cross(up, forwards), up, forwards], axis=-1)
        points = self.positions.reshape(len(axes), -1, 3)
        return replace(self, positions=(points @ axes).reshape(self.positions.shape))


def stack_cycles(cycles: Sequence[Cycle]) -> Cycles:
    """One or more cycles whose poses are (frames, 16, 3)."""
    lengths = np.array([len(pose) for pose, _ in cycles])
    positions = np.empty((len(cycles), lengths.max(), len(body.NAMES), 3), np.float32)
    for row, (pose, _) in zip(positions, cycles, strict=True):
        row[: len(pose)] = pose
        row[len(pose) :] = pose[-1]
    return Cycles(positions, lengths, np.array([seconds for _, seconds in cycles], np.float32))


def typical_step(cycles: Cycles) -> np.ndarray:
    """(PHASES / 2, 16, 3) metres: the mean of every cycle's first step and the mirror image of its second."""
    count, frames = cycles.positions.shape[:2]
    lengths = cycles.lengths[:, None]
    phases = np.minimum(np.arange(PHASES) / PHASES * lengths, lengths - 1)
    end_to_end = cycles.positions.reshape(count * frames, -1, 3)
    typical = sample(end_to_end, phases + frames * np.arange(count)[:, None]).sum(axis=0) / count
    return (typical[: PHASES // 2] + body.mirror(typical[PHASES // 2 :])) / 2


def step_to_cycle(step: np.ndarray) -> np.ndarray:
    """A step (..., PHASES / 2, 16, 3) followed by its mirror image: (..., PHASES, 16, 3)."""
    return np.concatenate([step, body.mirror(step)], axis=-3)
