"""Say how two copies of one recording differ, and which of them is at fault."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mocapstyle.copies.curves import EDGE
from mocapstyle.copies.overlap import shared_frames
from mocapstyle.editing.runs import mask_to_runs
from mocapstyle.motion.feet import FEET
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import norm, turn

IN_PLACE = "no root motion"
POP = "a pop"
JOLT_RATIO = 3  # how many times harder than in the other copy a point must change its velocity
JOLT_REACH = 2  # frames either side in which the other copy may show the same jolt
MIN_POP = 0.03  # metres a frame squared
MIN_TELEPORT = 0.05
JITTER_SHARE = 0.25  # of the frames; fewer jolts are pops
FROZEN = 0.05  # of the other copy's speed
MIN_MOVING = 0.004  # metres a frame, of the fastest joint
MIN_FREEZE_FRAMES = 3
SAME_PATH = 0.02  # metres by which the pelvis's paths may part
SAME_PATH_SHARE = 0.01  # and this much of the way that they go
IN_PLACE_SHARE = 0.25  # of the other copy's travel
TREADMILL_SKATING = 0.015  # metres a frame; no figure that really stays on the spot skates so much
SAME_JOINT = 0.04  # metres, beyond what resampling explains
RESAMPLING_ERROR = 1.0  # of a joint's change of velocity in a frame


class Difference(NamedTuple):
    what: str
    frames: range | None = None  # of the first motion; None for all of it
    culprit: int | None = None  # which of the two has the fault, if it is one
    times: int = 1  # how often it happens within those frames; `what` is a noun with "a" if that can be more than once
    joint: str = ""  # where it is worst, if that is known


def _span(is_marked: np.ndarray, first: int) -> range:
    """From the first marked frame to the last, where `is_marked[0]` is frame `first`."""
    marked = np.flatnonzero(is_marked)
    return range(first + int(marked[0]), first + int(marked[-1]) + 1)


def count_faults(what: str, is_marked: np.ndarray, first: int, culprit: int) -> Difference:
    """The separate faults in `is_marked` (frames,), which starts at frame `first`."""
    return Difference(what, _span(is_marked, first), culprit, len(mask_to_runs(is_marked, JOLT_REACH)))


def _jolts(points: np.ndarray) -> np.ndarray:
    """(frames, points, 3) to (frames - 2, points): the size of each change of velocity."""
    return norm(np.diff(points, 2, axis=0))


def _nearby_max(values: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    nearby = np.arange(-JOLT_REACH, JOLT_REACH + 1)[:, None] + np.arange(len(values))
    return values.take(nearby, axis=0, mode="clip").max(axis=0)


def own_jolts(suspect: np.ndarray, other: np.ndarray, least: float) -> np.ndarray:
    """(frames - 2,): where a point of `suspect` (frames, points, 3) jolts by over `least`, but not in `other`."""
    return (_jolts(suspect) > least + JOLT_RATIO * _nearby_max(_jolts(other))).any(axis=1)


def _frozen(suspect: Motion, other: Motion) -> np.ndarray:
    """(frames - 1,): where one stands still for some frames while the other moves."""
    ours, theirs = (norm(np.diff(each.pose, axis=0)).max(axis=1) for each in (suspect, other))
    is_still = (ours < FROZEN * theirs) & (theirs > MIN_MOVING)
    run = np.ones(MIN_FREEZE_FRAMES)
    starts = np.convolve(is_still, run, "valid") == MIN_FREEZE_FRAMES
    return np.convolve(starts, run) > 0


def _faults(suspect: Motion, other: Motion, first: int, culprit: int) -> Iterator[Difference]:
    if (frozen := _frozen(suspect, other)).any():
        yield count_faults("a freeze", frozen, first, culprit)
    is_free = ~_nearby_max(frozen)[1:]  # a freeze ends in a jolt
    if (teleports := own_jolts(suspect.root[:, None], other.root[:, None], MIN_TELEPORT) & is_free).any():
        yield count_faults("a teleport", teleports, first + 1, culprit)
    pops = own_jolts(suspect.pose, other.pose, MIN_POP) & is_free
    if pops.mean() > JITTER_SHARE:
        yield Difference("jitter", _span(pops, first + 1), culprit)
    elif pops.any():
        yield count_faults(POP, pops, first + 1, culprit)


def _path(motion: Motion, heading: float) -> np.ndarray:
    """(frames, 3): the pelvis's way from where it starts, turned by `heading` radians."""
    return turn(motion.root - motion.root[0], np.array(heading))


def _skating(motion: Motion) -> float:
    """Metres a frame that the slowest part of a foot moves over the floor."""
    return float(norm(np.diff(motion.world()[:, FEET][..., ::2], axis=0)).min(axis=1).mean())


def _travel_difference(one: Motion, other: Motion) -> Difference | None:
    paths = _path(one, float(np.median(other.heading - one.heading))), _path(other, 0)
    travels = [float(norm(np.ptp(path[:, ::2], axis=0))) for path in paths]
    if norm(paths[0] - paths[1]).max() < SAME_PATH + SAME_PATH_SHARE * max(travels):
        return None
    skating = _skating(one), _skating(other)
    stiller = int(travels[1] < travels[0])
    # In a roll or a dive the feet are in the air, and move faster with the root's motion than without it.
    if travels[stiller] < IN_PLACE_SHARE * max(travels) and skating[stiller] >= min(max(skating), TREADMILL_SKATING):
        return Difference(IN_PLACE, None, stiller)
    return Difference("sliding feet", None, int(skating[1] > skating[0]))


def find_differences(one: Motion, other: Motion, shift: float) -> list[Difference]:
    """With frame `t` of `one` laid on frame `t + shift` of `other`. What resampling alone would do is no difference."""
    shared = shared_frames(len(one), len(other), round(shift))[EDGE:-EDGE]
    if len(shared) <= MIN_FREEZE_FRAMES:
        return []
    frames = np.array(shared) + shift
    one = one[shared.start : shared.stop]
    other = other.sampled(frames)
    differences = [*_faults(one, other, shared.start, 0), *_faults(other, one, shared.start, 1)]
    if not differences and (travel := _travel_difference(one, other)):
        differences.append(travel)
    limit = SAME_JOINT + RESAMPLING_ERROR * _nearby_max(np.maximum(_jolts(one.pose), _jolts(other.pose)))
    is_apart = (norm(one.pose - other.pose)[1:-1] > limit).any(axis=1)
    if is_apart.any() and all(each.frames is None for each in differences):
        differences.append(Difference("other poses", _span(is_apart, shared.start + 1)))
    return differences
