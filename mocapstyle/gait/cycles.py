"""Foot strikes and gait cycles, from the pose alone, so that a walk on the spot has them too."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocapstyle.motion.skeleton import JOINT, joints, mirror
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm, sample

MIN_STEP = 0.06  # metres by which a foot must pass the other
SECONDS = (0.4, 2.8)  # of a cycle
_LEFT, _RIGHT = joints("ankle")


class Strike(NamedTuple):
    frame: float
    left: bool
    reach: float  # metres ahead of the other foot


def foot_strikes(pose: np.ndarray) -> list[Strike]:
    """A foot strikes when it is furthest ahead of the other. Left and right alternate."""
    lead = pose[:, _LEFT, 2] - pose[:, _RIGHT, 2]
    clear = np.flatnonzero(np.abs(lead) > MIN_STEP)
    strikes = []
    for run in np.split(clear, np.flatnonzero(np.diff(lead[clear] > 0)) + 1) if len(clear) else []:
        peak = int(run[np.abs(lead[run]).argmax()])
        if 0 < peak < len(lead) - 1:
            before, top, after = np.abs(lead[peak - 1 : peak + 2]).tolist()
            between = (after - before) / (2 * max(2 * top - before - after, 1e-6))  # the top of a parabola
            strikes.append(Strike(peak + min(max(between, -0.5), 0.5), bool(lead[peak] > 0), top))
    return strikes


def loop_gap(pose: np.ndarray) -> int | None:
    """None unless the clip runs on smoothly into its own start; 0 if its last frame repeats the first, else 1."""
    if len(pose) < 8:
        return None
    usual = float(norm(pose[[1, -1]] - pose[[0, -2]]).mean())
    errors = [float(norm(pose[-1] - pose[0]).mean()), float(norm((pose[-1] * 2 - pose[-2]) - pose[0]).mean())]
    swerve = float(norm((pose[1] - pose[0]) - (pose[-1] - pose[-2])).mean())
    return int(np.argmin(errors)) if min(errors) < 0.008 + 0.5 * usual and swerve < 0.004 + usual else None


def _is_stride(pose: np.ndarray, first: Strike, middle: Strike, last: Strike) -> bool:
    span = last.frame - first.frame
    reaches = first.reach, middle.reach, last.reach
    if not (SECONDS[0] <= span / FPS <= SECONDS[1] and 0.3 < (middle.frame - first.frame) / span < 0.7):
        return False
    frames = pose[int(first.frame) : int(last.frame) + 1]
    feet = frames[:, [_LEFT, _RIGHT], 1]
    upright = frames[:, JOINT["neck"], 1].min() > 0.2 and feet.min(axis=1).mean() < -0.55
    kicks = feet.max() > 0.05
    swings = np.ptp(frames[:, [_LEFT, _RIGHT], 2], axis=0)
    return bool(max(reaches) < 2.5 * min(reaches) and swings.max() < 3 * swings.min() and upright and not kicks)


def gait_cycles(pose: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Every cycle of either foot, from one strike to just before its next, with its seconds.

    The right foot's are mirrored, so that each begins on the left and a mirrored clip gives the same ones.
    """
    if len(pose) < 2 * SECONDS[1] * FPS and (gap := loop_gap(pose)) is not None:
        pose = np.concatenate([pose[: len(pose) - 1 + gap]] * 3)  # a loop may hold just one cycle, begun anywhere
    cycles = []
    for (first, middle), (_, last) in pairwise(pairwise(foot_strikes(pose))):
        if _is_stride(pose, first, middle, last):
            span = last.frame - first.frame
            frames = sample(pose, np.linspace(first.frame, last.frame, round(span), endpoint=False))
            cycles.append((frames if first.left else mirror(frames), span / FPS))
    return cycles
