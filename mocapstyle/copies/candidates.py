"""Find the clips that may be copies of a clip, and where they would overlap it.

Each clip is keyed at the moments when its limbs, its hips or its bends change fastest, which fall on the same instants
in any trimmed, resampled or retargeted copy. FAISS matches the keys.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.copies.bends import HINGES, motion_to_bends
from mocapstyle.copies.hips import motion_to_hips
from mocapstyle.copies.overlap import LIMBS, pose_to_limbs
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import OPPOSITE
from mocapstyle.motion.vectors import norm
from mocapstyle.progress import Progress, silent
from mocapstyle.store.vectors import match_all

KEY_REACH = 6  # frames before and after a key's moment; also the span over which speed is measured
PEAK_REACH = 4  # frames either side within which a key's moment is the fastest
MIN_PEAK_SPEED = 0.01  # radians, of all the bones together, in KEY_REACH frames
POSE_WEIGHT = 0.3  # beside the pose's changes, which survive retargeting better
HEADING_WEIGHT = 12
QUERY_KEYS = 5  # of each clip
NEIGHBOURS = 6  # of each key
NEAR_LIMBS = 0.15  # see `KeyKind.near`
NEAR_CURVES = 0.03
_CURVE_FRAMES = np.arange(-12, 13, 2)  # about a key's moment
_AROUND = np.array([-KEY_REACH, 0, KEY_REACH])
_OPPOSITE_LIMBS = np.array([list(LIMBS).index(bone) for bone in OPPOSITE[LIMBS]])
_OPPOSITE_HINGES = np.array([list(HINGES).index(joint) for joint in OPPOSITE[HINGES]])
_REFLECTION = np.array([-1, 1, 1], np.float32)


class Candidate(NamedTuple):
    """Another clip that may be the same recording, `shift` frames later."""

    other: int
    mirrored: bool
    shift: int


class Keys(NamedTuple):
    moments: np.ndarray  # (keys,) fractional frames, the fastest first
    values: np.ndarray  # (keys, width)


class KeyKind(NamedTuple):
    of_motion: Callable[[Motion], Keys]
    mirror: Callable[[np.ndarray], np.ndarray]  # values (keys, width) to those of the mirror image
    near: float  # squared distance, as a share of the key's own squared length


def _fastest_moments(series: np.ndarray) -> np.ndarray:
    """(keys,): the fractional frames at which the angles or directions (frames, ...) change fastest, fastest first."""
    if len(series) <= 2 * KEY_REACH + PEAK_REACH:
        return np.zeros(0)
    half = KEY_REACH // 2
    speed = norm((series[KEY_REACH:] - series[:-KEY_REACH]).reshape(len(series) - KEY_REACH, -1))
    nearby = speed.take(np.arange(-PEAK_REACH, PEAK_REACH + 1)[:, None] + np.arange(len(speed)), mode="clip")
    peaks = np.flatnonzero((speed >= nearby.max(axis=0)) & (speed > MIN_PEAK_SPEED))
    peaks = peaks[(peaks >= half) & (peaks < len(speed) - half)]
    peaks = peaks[np.argsort(-speed[peaks])]
    rise = speed[peaks + 1] - speed[peaks - 1]
    curvature = 2 * speed[peaks] - speed[peaks - 1] - speed[peaks + 1]
    return peaks + half + rise / (2 * np.maximum(curvature, 1e-9))  # the top of a parabola


def _limb_keys(motion: Motion) -> Keys:
    """The pose, its changes and the heading's. There is at least one key."""
    limbs = pose_to_limbs(motion.pose)
    moments = _fastest_moments(limbs)
    moments = moments if len(moments) else np.array([(len(limbs) - 1) / 2])
    poses = sample(limbs, moments[:, None] + _AROUND)
    poses[:, ::2] -= poses[:, 1:2]
    poses[:, 1] *= POSE_WEIGHT
    headings = sample(motion.heading, moments[:, None] + np.arange(-KEY_REACH, KEY_REACH + 1, 2))
    turns = headings - headings.mean(axis=1, keepdims=True)
    return Keys(moments, np.hstack([poses.reshape(len(moments), -1), HEADING_WEIGHT * turns]))


def _mirror_limb_keys(keys: np.ndarray) -> np.ndarray:
    poses, turns = np.split(keys, [len(_AROUND) * len(LIMBS) * 3], axis=1)
    poses = poses.reshape(len(keys), len(_AROUND), -1, 3)[:, :, _OPPOSITE_LIMBS] * _REFLECTION
    return np.hstack([poses.reshape(len(keys), -1), -turns])


def _curve_keys(curves: np.ndarray) -> Keys:
    """How some angles (frames, angles) vary about each key's moment."""
    moments = _fastest_moments(curves)
    angles = sample(curves, moments[:, None] + _CURVE_FRAMES)
    width = len(_CURVE_FRAMES) * curves.shape[1]
    return Keys(moments, (angles - angles.mean(axis=1, keepdims=True)).reshape(len(moments), width))


def _mirror_bend_keys(keys: np.ndarray) -> np.ndarray:
    return keys.reshape(len(keys), -1, len(HINGES))[..., _OPPOSITE_HINGES].reshape(keys.shape)


BY_LIMBS = KeyKind(_limb_keys, _mirror_limb_keys, NEAR_LIMBS)
# By the wobble of its hips, a retargeted walk stands out among the other walks of its rig.
BY_HIPS = KeyKind(lambda motion: _curve_keys(motion_to_hips(motion)), np.negative, NEAR_CURVES)
BY_BENDS = KeyKind(lambda motion: _curve_keys(motion_to_bends(motion)), _mirror_bend_keys, NEAR_CURVES)


def _gather(keyed: Mapping[int, Keys], clips: Sequence[int], count: int | None) -> tuple[np.ndarray, Keys]:
    """The first `count` keys of each clip, and the clip (keys,) of each."""
    moments = [keyed[clip].moments[:count] for clip in clips]
    values = np.concatenate([keyed[clip].values[:count] for clip in clips])
    return np.repeat(clips, list(map(len, moments))), Keys(np.concatenate(moments), values)


def _match(
    kind: KeyKind, keyed: Mapping[int, Keys], asking: Sequence[int], among: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each match (matches, 4) as the asking clip and the fields of a `Candidate`, and its distance (matches,)."""
    owners, known = _gather(keyed, among, None)
    askers, asked = _gather(keyed, asking, QUERY_KEYS)
    if not len(owners) or not len(askers):
        return np.zeros((0, 4), int), np.zeros(0)
    queries = np.concatenate([asked.values, kind.mirror(asked.values)])
    distances, found = match_all(known.values, queries, NEIGHBOURS + 1)
    shares = distances.astype(np.float64) / (norm(queries)[:, None] ** 2 + 1e-9)
    query, rank = np.nonzero((found >= 0) & (shares < kind.near))
    ours = query % len(askers)
    theirs = found[query, rank]
    shifts = np.rint(known.moments[theirs] - asked.moments[ours])
    return np.array([askers[ours], owners[theirs], query >= len(askers), shifts], int).T, shares[
        query, rank
    ] / kind.near


def find_candidates(
    asking: Sequence[int],
    among: Sequence[int],
    motion_of: Callable[[int], Motion],
    progress: Progress = silent,
    kinds: Sequence[KeyKind] = (BY_LIMBS, BY_HIPS),
) -> dict[int, list[Candidate]]:
    """For each clip that is `asking`, those of `among` that may be its copies, the likeliest first."""
    if not asking or not among:
        return {}
    everyone = list(dict.fromkeys([*among, *asking]))
    keyed: dict[KeyKind, dict[int, Keys]] = {kind: {} for kind in kinds}
    for done, clip in enumerate(everyone, start=1):
        motion = motion_of(clip)
        for kind in kinds:
            keyed[kind][clip] = kind.of_motion(motion)
        progress("Reading poses", done, len(everyone))
    by_kind = [_match(kind, keyed[kind], asking, among) for kind in kinds]
    matches, distances = map(np.concatenate, zip(*by_kind, strict=True))
    candidates: dict[int, dict[Candidate, None]] = defaultdict(dict)
    for clip, other, mirrored, shift in matches[np.argsort(distances, kind="stable")].tolist():
        if clip != other:
            candidates[clip][Candidate(other, bool(mirrored), shift)] = None
    return {clip: list(own) for clip, own in candidates.items()}
