"""Foot strikes and gait cycles, from the pose alone, so that a walk on the spot has them too."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocapstyle.compiled import compiled, plain
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import joints, mirror
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm

MIN_STEP = 0.06  # metres by which a foot must pass the other
SECONDS = (0.4, 2.8)  # of a cycle
_LEFT, _RIGHT, _NECK = joints("ankle", "neck")


class Strike(NamedTuple):
    frame: float
    left: bool
    reach: float  # metres ahead of the other foot


def foot_strikes(pose: np.ndarray) -> list[Strike]:
    """A foot strikes when it is furthest ahead of the other. Left and right alternate."""
    found = _strikes(pose[:, _LEFT, 2] - pose[:, _RIGHT, 2])
    return [Strike(frame, lead > 0, abs(lead)) for frame, lead in found.tolist()]


@compiled()
def _strikes(lead: np.ndarray) -> np.ndarray:
    """(n, 2): the frame and the lead at the peak of each run of frames in which one foot is clearly ahead."""
    found, count, peak = np.empty((len(lead), 2)), 0, -1
    for frame in range(len(lead) + 1):
        if frame < len(lead) and abs(lead[frame]) <= MIN_STEP:
            continue
        if peak >= 0 and frame < len(lead) and (lead[frame] > 0) == (lead[peak] > 0):
            peak = frame if abs(lead[frame]) > abs(lead[peak]) else peak
            continue
        if 0 < peak < len(lead) - 1:
            before, top, after = abs(lead[peak - 1]), abs(lead[peak]), abs(lead[peak + 1])
            shift = (after - before) / (2 * max(2 * top - before - after, 1e-6))  # the top of a parabola
            found[count, 0], found[count, 1] = peak + min(max(shift, -0.5), 0.5), lead[peak]
            count += 1
        peak = frame
    return found[:count]


def loop_gap(pose: np.ndarray) -> int | None:
    """None unless the clip runs on smoothly into its own start; 0 if its last frame repeats the first, else 1."""
    if len(pose) < 8:
        return None
    first, second, before, last = pose[0], pose[1], pose[-2], pose[-1]
    start, end = second - first, last - before
    apart = norm(np.array([start, end, last - first, last + end - first, start - end])).mean(axis=1).tolist()
    usual, errors, swerve = (apart[0] + apart[1]) / 2, apart[2:4], apart[4]
    return errors.index(min(errors)) if min(errors) < 0.008 + 0.5 * usual and swerve < 0.004 + usual else None


def _is_stride(pose: np.ndarray, first: Strike, middle: Strike, last: Strike) -> bool:
    span = last.frame - first.frame
    reaches = first.reach, middle.reach, last.reach
    if not (SECONDS[0] <= span / FPS <= SECONDS[1] and 0.3 < (middle.frame - first.frame) / span < 0.7):
        return False
    return max(reaches) < 2.5 * min(reaches) and _strides(plain(pose[int(first.frame) : int(last.frame) + 1]))


@compiled(fastmath=True)
def _strides(pose: np.ndarray) -> bool:
    """Whether the body stays upright over its feet, which swing about as far as each other and do not kick."""
    left, right, depth = (pose[0, _LEFT, 2], pose[0, _LEFT, 2]), (pose[0, _RIGHT, 2], pose[0, _RIGHT, 2]), 0.0
    for frame in range(len(pose)):
        if pose[frame, _NECK, 1] <= 0.2 or max(pose[frame, _LEFT, 1], pose[frame, _RIGHT, 1]) > 0.05:
            return False
        depth += min(pose[frame, _LEFT, 1], pose[frame, _RIGHT, 1]) / len(pose)
        left = min(left[0], pose[frame, _LEFT, 2]), max(left[1], pose[frame, _LEFT, 2])
        right = min(right[0], pose[frame, _RIGHT, 2]), max(right[1], pose[frame, _RIGHT, 2])
    one, other = left[1] - left[0], right[1] - right[0]
    return depth < -0.55 and max(one, other) < 3 * min(one, other)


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
            frames = sample(pose, first.frame + np.arange(round(span)) * (span / round(span)))
            cycles.append((frames if first.left else mirror(frames), span / FPS))
    return cycles
