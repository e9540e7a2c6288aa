"""Lay one motion on another, and tell whether they are one recording.

They are if their limbs, or else their hips, agree all along the overlap more closely than two takes ever do. The bends
of their elbows and knees are weaker evidence, for which callers ask separately.
"""

from typing import NamedTuple

import numpy as np

from mocapstyle.copies.bends import nudge_by_bends
from mocapstyle.copies.hips import nudge_by_hips
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import LENGTHS, PARENTS, joints
from mocapstyle.motion.vectors import norm

LIMBS = np.array(joints("elbow", "wrist", "knee", "ankle"))  # the bones that end at these joints
SAME_POSE = 0.016  # radians between limbs; the closest two takes of one walk differ by twice this
RESAMPLING_ERROR = 0.15  # is allowed besides, times the limbs' usual change of velocity in a frame
SAME_POSE_SHARE = 0.15  # of how far the limbs swing; two takes of standing still are close too
STILL = 0.002  # radians of swing, below which there is no motion to tell by
MIN_FRAMES = 8  # likewise
RETARGETED_POSE = 0.2  # radians by which retargeting may bend most of the limbs
ASKEW_POSE = 0.6  # radians by which the limbs may differ on average, if a retarget has also turned the hips anew
MIN_RETARGETED_FRAMES = 20  # in fewer, the hips of two takes may agree by chance
MAX_NUDGE = 1.5  # frames by which a shift is refined
SHIFTS_TRIED = 12
NEAR_MISS = 0.15  # radians; if the likeliest shift is further off than this, no other is tried
SAME_LENGTH = 2  # frames by which resampling may change a motion's length
TIE = 1.2  # another shift with less than this many times the error fits as well


class Overlap(NamedTuple):
    """With frame `t` of one motion laid on frame `t + shift` of another."""

    shift: float
    frames: int  # that they share
    error: float  # median radians between their limbs
    is_same_pose: bool
    is_same_recording: bool


def pose_to_limbs(pose: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) in metres to the unit directions (frames, 8, 3) of the arms' and legs' bones."""
    return (pose.take(LIMBS, axis=1) - pose.take(PARENTS[LIMBS], axis=1)) / LENGTHS[LIMBS, None]


def shared_frames(one: int, other: int, shift: int) -> range:
    """The frames of a motion of length `one` that fall within a motion of length `other`."""
    return range(max(0, -shift), min(one, other - shift))


def _nudge(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The fraction of a frame by which `theirs` is best shifted, by Gauss-Newton. A copy that was cut or sampled
    elsewhere falls between our frames."""
    frames = np.arange(len(theirs))
    nudge = 0.0
    for _ in range(2):
        shifted = sample(theirs, frames + nudge)
        slope = np.gradient(shifted, axis=0)
        pull = ((ours - shifted) * slope).sum(axis=(1, 2))
        stiffness = (slope**2).sum(axis=(1, 2))
        error = norm(ours - shifted).mean(axis=1)
        usual = error <= 3 * np.median(error)  # a pop or a freeze in one of them has no say
        nudge += float(np.clip(pull[usual].sum() / (stiffness[usual].sum() + 1e-9), -MAX_NUDGE, MAX_NUDGE))
    return nudge


def _shared_parts(one: Motion, other: Motion, shift: int) -> tuple[Motion, Motion]:
    shared = shared_frames(len(one), len(other), shift)
    return one[shared.start : shared.stop], other[shared.start + shift : shared.stop + shift]


def _usual_error(errors: np.ndarray) -> float:
    """The `error` of an Overlap, from the radians (frames, 8) between each pair of limbs."""
    return float(np.median(errors.mean(axis=1)))


def move_as_one(one: Motion, other: Motion, shift: int) -> bool:
    """Whether the hips, or else the elbows and knees, move as one at about that shift, whatever the rest does."""
    one, other = _shared_parts(one, other, shift)
    if len(one) < MIN_RETARGETED_FRAMES:
        return False
    return nudge_by_hips(one, other) is not None or nudge_by_bends(one, other) is not None


def overlap_by_bends(one: Motion, other: Motion, shift: int) -> Overlap | None:
    """As `overlap_at`, but by the elbows and knees. None if those do not bend as one, or the poses are unalike."""
    one, other = _shared_parts(one, other, shift)
    if (nudge := nudge_by_bends(one, other)) is None:
        return None
    errors = norm(pose_to_limbs(one.pose) - pose_to_limbs(other.pose))
    error = _usual_error(errors)
    return Overlap(shift + nudge, len(one), error, False, True) if error < ASKEW_POSE else None


def overlap_at(one: Motion, other: Motion, shift: int) -> Overlap:
    """Refine a shift that is right to within a frame or so, and judge the overlap, which must not be empty."""
    is_whole = len(one) == len(other)
    one, other = _shared_parts(one, other, shift)
    shared = len(one)
    ours = pose_to_limbs(one.pose)
    theirs = pose_to_limbs(other.pose)
    swing = float(norm(ours - ours.mean(axis=0)).mean())
    if shared < MIN_FRAMES or swing < STILL:
        error = float(norm(ours - theirs).mean())
        is_same = is_whole and error < STILL
        return Overlap(shift, shared, error, is_same, is_same)
    nudge = _nudge(ours, theirs)
    frames = np.arange(shared) + nudge
    errors = norm(ours - sample(theirs, frames))
    error = _usual_error(errors)
    jolt = float(np.median(norm(np.diff(ours, 2, axis=0)).mean(axis=1)))
    is_same_pose = error < min(SAME_POSE + RESAMPLING_ERROR * jolt, SAME_POSE_SHARE * swing)
    may_be_retargeted = not is_same_pose and shared >= MIN_RETARGETED_FRAMES and np.median(errors) < RETARGETED_POSE
    if may_be_retargeted and (by_hips := nudge_by_hips(one, other)) is not None:
        return Overlap(shift + by_hips, shared, error, False, True)
    return Overlap(shift + nudge, shared, error, is_same_pose, is_same_pose)


def _likely_shifts(one: Motion, other: Motion, min_frames: int) -> list[int]:
    """The shifts at which the limbs' mean squared distance has its lowest minima, all found at once by the FFT."""
    ours = pose_to_limbs(one.pose).reshape(len(one), -1).astype(np.float64)
    theirs = pose_to_limbs(other.pose).reshape(len(other), -1).astype(np.float64)
    size = len(one) + len(other)
    spectrum = np.conj(np.fft.rfft(ours, size, axis=0)) * np.fft.rfft(theirs, size, axis=0)
    products = np.fft.irfft(spectrum.sum(axis=1), size)
    shifts = np.arange(min_frames - len(one), len(other) - min_frames + 1)
    counts = np.minimum(len(one), len(other) - shifts) - np.maximum(0, -shifts)
    distances = -products[shifts] / counts  # less a constant, as every limb's direction has length 1
    padded = np.pad(distances, 1, constant_values=np.inf)
    minima = np.flatnonzero((distances <= padded[:-2]) & (distances <= padded[2:]))
    return shifts[minima[np.argsort(distances[minima], kind="stable")[:SHIFTS_TRIED]]].tolist()


def find_overlaps(one: Motion, other: Motion, min_share: float) -> list[Overlap]:
    """The places at which two motions are one recording, over at least `min_share` of the shorter.

    There are several only if they fit equally well, as the cycles of a keyframed loop do. No shift at all wins a tie
    between motions of one length.
    """
    min_frames = max(round(min_share * min(len(one), len(other))), 1)
    shifts = _likely_shifts(one, other, min_frames)
    likeliest = overlap_at(one, other, shifts[0])
    if likeliest.error > NEAR_MISS and not likeliest.is_same_recording:
        return []
    tried = [
        likeliest if shift == shifts[0] else overlap_at(one, other, shift) for shift in dict.fromkeys([0, *shifts])
    ]
    found = [overlap for overlap in tried if overlap.is_same_recording]
    limit = TIE * min((overlap.error for overlap in found), default=0) + STILL / 10
    best: list[Overlap] = []
    for overlap in found:
        if overlap.error <= limit and all(abs(overlap.shift - each.shift) > MAX_NUDGE for each in best):
            best.append(overlap)
    is_untrimmed = best and abs(len(one) - len(other)) <= 1 and abs(best[0].shift) < 1
    return best[:1] if is_untrimmed else best
