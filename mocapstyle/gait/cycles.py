"""Foot strikes and gait cycles, from the pose alone, so that a walk on the spot has them too."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mocapstyle.motion.feet import central_difference
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import joints, mirror
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm, turn

MIN_STEP = 0.06  # metres by which a foot must pass the other
MIN_CYCLE_SECONDS = 0.4
MAX_CYCLE_SECONDS = 2.8
MIN_STEP_SHARE = 0.3  # of a cycle's time, for each of its two steps
MAX_STEP_RATIO = 2.5  # between the longest and the shortest step of a cycle
MAX_SWING_RATIO = 3.0  # between how far the two feet swing
MAX_SPEED_CHANGE = 1.25  # between the start and the end of a cycle; any more is a start or a stop
MIN_TREND_SHARE = 0.6  # of the range of its speeds, for that change to count: travel read from a video wobbles
CREEP = 0.5  # m/s that are added to both speeds, so that a walk on the spot changes by nothing
SPEED_FRAMES = 3  # on either side of a strike
MAX_CLIMB = 0.25  # metres that the pelvis may rise or fall in a cycle; any more is a ladder or stairs
MIN_STEPPING_SHARE = 0.5  # of the change in a foot's lead; the rest may come from the hips turning over the feet
# A limp is too uneven for those rules, and one foot may never pass the other. It is known by going on and getting on.
MIDLINE_FRAMES = 2 * FPS + 1  # over which the usual lead of one foot is measured
MIN_LIMP_CYCLES = 3  # in a row, counting those of both feet
MAX_LIMP_DRIFT = 1.3  # between the times of two such cycles
LIMP_GAIN = 1.2  # a clip is read as a limp if that finds so many times as many cycles, and one more
MIN_LIMP_TRAVEL = 0.2  # metres forwards in each
MAX_LIMP_VEER = 0.7  # metres sideways for each metre forwards
# Heights in metres above the pelvis.
MIN_NECK_HEIGHT = 0.2  # any lower is a crawl or a tumble
MAX_FOOT_HEIGHT = 0.05  # any higher is a kick
MAX_STANCE_HEIGHT = -0.55  # of the lower foot, on average; any higher is sitting or squatting
# A loop's seam may be off by so many metres a joint, plus a share of the usual move from one frame to the next.
MIN_LOOP_FRAMES = 8
SEAM_GAP = 0.008
SEAM_GAP_SHARE = 0.5
SEAM_SWERVE = 0.004
SEAM_FRAMES = np.array([0, 0.3, 0.7, 1, 1.4])  # from the last pose to the first; resampling leaves fractions
ROUGHNESS_MARGIN = 1.25
LOOP_REPEATS = 3  # enough to hold whole cycles of both feet, wherever the loop begins

_LEFT, _RIGHT, _NECK = joints("ankle", "neck")
_SIDEWAYS, _UP, _FORWARDS = range(3)


class Strike(NamedTuple):
    frame: float
    left: bool
    reach: float  # metres ahead of the other foot


class Stride(NamedTuple):
    """The three strikes of one gait cycle."""

    first: Strike
    middle: Strike
    last: Strike

    @property
    def frames(self) -> float:
        return self.last.frame - self.first.frame

    @property
    def during(self) -> slice:
        return slice(int(self.first.frame), int(self.last.frame) + 1)

    @property
    def first_share(self) -> float:
        """Of the time, for the first of its two steps."""
        return (self.middle.frame - self.first.frame) / self.frames


class Cycle(NamedTuple):
    pose: np.ndarray  # (frames, joints, 3), from a strike of the left foot to just before its next
    seconds: float


def foot_strikes(pose: np.ndarray) -> list[Strike]:
    """In `pose` (frames, joints, 3), a foot strikes when it is furthest ahead of the other. The feet alternate."""
    return _lead_to_strikes(lead_of_left_foot(pose))


def lead_of_left_foot(pose: np.ndarray) -> np.ndarray:
    """(frames,): the metres by which the left foot is ahead of the right."""
    return pose[:, _LEFT, _FORWARDS] - pose[:, _RIGHT, _FORWARDS]


def _lead_to_strikes(lead: np.ndarray) -> list[Strike]:
    reach = np.abs(lead).tolist()
    is_left = (lead > 0).tolist()
    clearly_ahead = np.flatnonzero(np.abs(lead) > MIN_STEP).tolist()
    strikes = []
    for left, step in groupby(clearly_ahead, is_left.__getitem__):
        peak = max(step, key=reach.__getitem__)
        if 0 < peak < len(lead) - 1:
            strikes.append(Strike(peak + _peak_offset(*reach[peak - 1 : peak + 2]), left, reach[peak]))
    return strikes


def _peak_offset(before: float, top: float, after: float) -> float:
    """From -0.5 to 0.5 frames: where a parabola through three neighbouring values is highest."""
    curvature = max(2 * top - before - after, 1e-6)
    return min(max((after - before) / (2 * curvature), -0.5), 0.5)


def loop_gap(pose: np.ndarray) -> int | None:
    """None unless `pose` (frames, joints, 3) runs on smoothly into its own start.

    Otherwise it is the frames from the last pose to the first: 0 if the last repeats the first, else 1.
    """
    if len(pose) < MIN_LOOP_FRAMES:
        return None
    first_move = pose[1] - pose[0]
    last_move = pose[-1] - pose[-2]
    seam = pose[-1] - pose[0]
    moves = np.array([first_move, last_move, first_move - last_move])
    first_size, last_size, swerve = norm(moves).mean(axis=1).tolist()
    usual_move = (first_size + last_size) / 2
    gaps = norm(seam + SEAM_FRAMES[:, None, None] * last_move).mean(axis=1)
    if gaps.min() >= SEAM_GAP + SEAM_GAP_SHARE * usual_move:
        return None
    # A footfall or a key on the seam makes it swerve, but no more than the others do inside the clip. There,
    # resampling may have spread one over two frames.
    inside = np.diff(pose, axis=0)
    roughest = norm(inside[2:] - inside[:-2]).mean(axis=1).max()
    is_smooth = swerve < SEAM_SWERVE + max(usual_move, ROUGHNESS_MARGIN * roughest)
    return round(SEAM_FRAMES[gaps.argmin()]) if is_smooth else None


def _is_on_foot(stride: Stride, pose: np.ndarray) -> bool:
    """Whether it has the pace of a gait, and the body stays upright over feet that do not kick."""
    left, right, neck = pose[stride.during][:, [_LEFT, _RIGHT, _NECK], _UP].T
    return bool(
        MIN_CYCLE_SECONDS <= stride.frames / FPS <= MAX_CYCLE_SECONDS
        and neck.min() > MIN_NECK_HEIGHT
        and np.maximum(left, right).max() <= MAX_FOOT_HEIGHT
        and np.minimum(left, right).mean() < MAX_STANCE_HEIGHT
    )


def _is_even(stride: Stride, pose: np.ndarray) -> bool:
    """Whether its two steps are alike in time and length, and the feet swing about as far as each other."""
    reaches = [strike.reach for strike in stride]
    swings = np.ptp(pose[stride.during][:, [_LEFT, _RIGHT], _FORWARDS], axis=0)
    return bool(
        MIN_STEP_SHARE < stride.first_share < 1 - MIN_STEP_SHARE
        and max(reaches) < MAX_STEP_RATIO * min(reaches)
        and swings.max() < MAX_SWING_RATIO * swings.min()
    )


def _strides(lead: np.ndarray, pose: np.ndarray) -> list[Stride]:
    strikes = _lead_to_strikes(lead)
    return [stride for stride in map(Stride, strikes, strikes[1:], strikes[2:]) if _is_on_foot(stride, pose)]


def _gets_on(stride: Stride, motion: Motion) -> bool:
    """Whether the body travels forwards, as it does not when a boxer or a dancer rocks from foot to foot."""
    root = motion.root[stride.during]
    sideways, _, forwards = turn(root[-1] - root[0], -motion.heading[stride.during].mean())
    return bool(forwards > MIN_LIMP_TRAVEL and abs(sideways) < MAX_LIMP_VEER * forwards)


def _limping_strides(motion: Motion) -> list[Stride]:
    """Runs of like strides that travel, however uneven. A foot strikes when it is furthest ahead of its usual place."""
    lead = lead_of_left_foot(motion.pose)
    window = np.hanning(MIDLINE_FRAMES)
    midline = np.convolve(np.pad(lead, MIDLINE_FRAMES // 2, "reflect"), window / window.sum(), "valid")
    runs: list[list[Stride]] = []
    for stride in _strides(lead - midline, motion.pose):
        if not _gets_on(stride, motion):
            continue
        before = runs[-1][-1] if runs else None
        if (
            before
            and before.middle == stride.first
            and 1 / MAX_LIMP_DRIFT < stride.frames / before.frames < MAX_LIMP_DRIFT
        ):
            runs[-1].append(stride)
        else:
            runs.append([stride])
    return [stride for run in runs if len(run) >= MIN_LIMP_CYCLES for stride in run]


@dataclass(frozen=True, eq=False)
class Gait:
    pose: np.ndarray  # (frames, joints, 3): the clip's, repeated if it is a loop
    strides: list[Stride]  # of either foot

    def cycles(self) -> list[Cycle]:
        """The right foot's are mirrored, so that each begins on the left and a mirrored clip gives the same ones."""
        cycles = []
        for stride in self.strides:
            count = round(stride.frames)
            frames = sample(self.pose, stride.first.frame + np.arange(count) * (stride.frames / count))
            cycles.append(Cycle(frames if stride.first.left else mirror(frames), stride.frames / FPS))
        return cycles


def _unrolled(pose: np.ndarray) -> np.ndarray:
    """The numbers of the frames to look through: all, and several times over if they are a short loop, which may hold
    just one cycle, begun anywhere."""
    gap = loop_gap(pose) if len(pose) < 2 * MAX_CYCLE_SECONDS * FPS else None
    return np.arange(len(pose)) if gap is None else np.tile(np.arange(len(pose) - 1 + gap), LOOP_REPEATS)


def _even_strides(pose: np.ndarray) -> list[Stride]:
    return [stride for stride in _strides(lead_of_left_foot(pose), pose) if _is_even(stride, pose)]


def gait_cycles(pose: np.ndarray) -> list[Cycle]:
    """Every even cycle of either foot in `pose` (frames, joints, 3), at about 30 frames a second."""
    pose = pose[_unrolled(pose)]
    return Gait(pose, _even_strides(pose)).cycles()


def _keeps_speed(stride: Stride, speeds: np.ndarray) -> bool:
    """Whether it ends about as fast as it began, by the pelvis's `speeds` (frames,) in m/s."""
    slower, faster = np.sort(speeds[stride.during][[0, -1]]) + CREEP
    is_mostly_wobble = faster - slower < MIN_TREND_SHARE * np.ptp(speeds[stride.during])
    return bool(faster < MAX_SPEED_CHANGE * slower or is_mostly_wobble)


def _is_level(stride: Stride, motion: Motion) -> bool:
    heights = motion.root[stride.during, _UP]
    return bool(abs(heights[-1] - heights[0]) < MAX_CLIMB)


def _takes_steps(stride: Stride, pose: np.ndarray, heading: np.ndarray) -> bool:
    """Whether the feet in `pose` (frames, joints, 3) swing against each other, and the gap between them changes over
    the floor too, given the `heading` (frames,) in radians.

    One foot's lead also comes and goes in a lunge, which leaves both feet behind, and in a twist of the hips.
    """
    left, right = pose[stride.during][:, [_LEFT, _RIGHT]].swapaxes(0, 1)
    are_opposed = np.cov(left[:, _FORWARDS], right[:, _FORWARDS])[0, 1] < 0
    gap = left - right
    gap_over_floor = turn(gap, heading[stride.during])[:, [_SIDEWAYS, _FORWARDS]]
    change_over_floor = norm(np.ptp(gap_over_floor, axis=0))
    return bool(are_opposed and change_over_floor > MIN_STEPPING_SHARE * np.ptp(gap[:, _FORWARDS]))


def find_gait(motion: Motion) -> Gait:
    """The strides of a walk, a run or a limp that is under way on level ground."""
    frames = _unrolled(motion.pose)
    pose = motion.pose[frames]
    heading = motion.heading[frames]
    even = [each for each in _even_strides(pose) if _takes_steps(each, pose, heading)]
    if even and len(frames) > len(motion):  # a loop
        return Gait(pose, even)
    speeds = norm(central_difference(motion.root, SPEED_FRAMES))
    limping = [each for each in _limping_strides(motion) if _takes_steps(each, motion.pose, motion.heading)]
    strides = limping if len(limping) > LIMP_GAIN * len(even) + 1 else even
    return Gait(motion.pose, [each for each in strides if _keeps_speed(each, speeds) and _is_level(each, motion)])
