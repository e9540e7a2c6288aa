"""Find the pairs of clips that are one recording, without trying every pair.

Each clip is keyed at the moments when it moves fastest, which fall on the same instants in any trimmed, resampled or
retargeted copy. FAISS matches the keys, and each match is then checked along the whole overlap.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.copies.overlap import LIMBS, Overlap, overlap_at, pose_to_limbs, shared_frames
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import OPPOSITE, mirror
from mocapstyle.motion.vectors import evenly, norm
from mocapstyle.progress import Progress, silent
from mocapstyle.store.clips import Clip, Content
from mocapstyle.store.vectors import match_all

MIN_OVERLAP = 0.8  # of the shorter clip
KEY_REACH = 6  # frames before and after a key's moment; also the span over which speed is measured
PEAK_REACH = 4  # frames either side within which a key's moment is the fastest
MIN_PEAK_SPEED = 0.01  # radians, of all the limbs together, in KEY_REACH frames
POSE_WEIGHT = 0.3  # beside the pose's changes, which survive retargeting better
HEADING_WEIGHT = 12
QUERY_KEYS = 5  # of each clip
NEIGHBOURS = 6  # of each key
NEAR_KEY = 0.15  # squared distance, as a share of the key's own squared length
MAX_FAILURES = 6  # candidates that may fail for each clip
GLANCES = 16  # moments of a first look, which refuses most candidates
GLANCE_REACH = 2  # frames either side of each
GLANCE_POSE = 0.12  # radians
GLANCE_POSE_SHARE = 0.25  # of the moments
GLANCE_HEADING = 0.12  # radians
_AROUND = np.array([-KEY_REACH, 0, KEY_REACH])
_OPPOSITE_LIMBS = np.array([list(LIMBS).index(bone) for bone in OPPOSITE[LIMBS]])
_REFLECTION = np.array([-1, 1, 1], np.float32)


class Candidate(NamedTuple):
    """Another clip that may be the same recording, `shift` frames later."""

    other: int
    mirrored: bool
    shift: int


class Link(NamedTuple):
    """Between two places in a list of clips. If `mirrored`, it is the mirror image of `one` that overlaps `other`."""

    one: int
    other: int
    mirrored: bool
    overlap: Overlap


def _key_moments(limbs: np.ndarray) -> np.ndarray:
    """(keys,): the fractional frames at which the limbs (frames, bones, 3) move fastest, fastest first."""
    middle = np.array([(len(limbs) - 1) / 2])
    if len(limbs) <= 2 * KEY_REACH + PEAK_REACH:
        return middle
    half = KEY_REACH // 2
    speed = norm((limbs[KEY_REACH:] - limbs[:-KEY_REACH]).reshape(len(limbs) - KEY_REACH, -1))
    nearby = speed.take(np.arange(-PEAK_REACH, PEAK_REACH + 1)[:, None] + np.arange(len(speed)), mode="clip")
    peaks = np.flatnonzero((speed >= nearby.max(axis=0)) & (speed > MIN_PEAK_SPEED))
    peaks = peaks[(peaks >= half) & (peaks < len(speed) - half)]
    if not len(peaks):
        return middle
    peaks = peaks[np.argsort(-speed[peaks])]
    rise = speed[peaks + 1] - speed[peaks - 1]
    curvature = 2 * speed[peaks] - speed[peaks - 1] - speed[peaks + 1]
    return peaks + half + rise / (2 * np.maximum(curvature, 1e-9))  # the top of a parabola


def _motion_to_keys(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """A clip's key moments (keys,), and at each the pose, its changes and the heading's (keys, values)."""
    limbs = pose_to_limbs(motion.pose)
    moments = _key_moments(limbs)
    poses = sample(limbs, moments[:, None] + _AROUND)
    poses[:, ::2] -= poses[:, 1:2]
    poses[:, 1] *= POSE_WEIGHT
    headings = sample(motion.heading, moments[:, None] + np.arange(-KEY_REACH, KEY_REACH + 1, 2))
    turns = headings - headings.mean(axis=1, keepdims=True)
    return moments, np.hstack([poses.reshape(len(moments), -1), HEADING_WEIGHT * turns])


def _mirror_keys(keys: np.ndarray) -> np.ndarray:
    poses, turns = np.split(keys, [len(_AROUND) * len(LIMBS) * 3], axis=1)
    poses = poses.reshape(len(keys), len(_AROUND), -1, 3)[:, :, _OPPOSITE_LIMBS] * _REFLECTION
    return np.hstack([poses.reshape(len(keys), -1), -turns])


def find_candidates(
    asking: Sequence[int], among: Sequence[int], motion_of: Callable[[int], Motion], progress: Progress = silent
) -> dict[int, list[Candidate]]:
    """For each clip that is `asking`, those of `among` that may be its copies, the likeliest first."""
    if not asking or not among:
        return {}
    everyone = list(dict.fromkeys([*among, *asking]))
    keyed = {}
    for done, clip in enumerate(everyone, start=1):
        keyed[clip] = _motion_to_keys(motion_of(clip))
        progress("Reading poses", done, len(everyone))

    def gather(clips: Sequence[int], count: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        moments = [keyed[clip][0][:count] for clip in clips]
        keys = np.concatenate([keyed[clip][1][:count] for clip in clips])
        return np.repeat(clips, list(map(len, moments))), np.concatenate(moments), keys

    owners, moments, keys = gather(among, None)
    askers, asked_moments, asked = gather(asking, QUERY_KEYS)
    queries = np.concatenate([asked, _mirror_keys(asked)])
    distances, found = match_all(keys, queries, NEIGHBOURS + 1)
    shares = distances.astype(np.float64) / (norm(queries)[:, None] ** 2 + 1e-9)
    is_near = (found >= 0) & (shares < NEAR_KEY)
    query, rank = np.argwhere(is_near)[np.argsort(shares[is_near])].T
    ours = query % len(asked)
    theirs = found[query, rank]
    shifts = np.rint(moments[theirs] - asked_moments[ours])
    candidates: dict[int, dict[Candidate, None]] = defaultdict(dict)
    for clip, other, mirrored, shift in np.array(
        [askers[ours], owners[theirs], query >= len(asked), shifts], int
    ).T.tolist():
        if clip != other:
            candidates[clip][Candidate(other, bool(mirrored), shift)] = None
    return {clip: list(own) for clip, own in candidates.items()}


def _passes_a_glance(one: Packed, other: Packed, candidate: Candidate, shared: range) -> bool:
    """Whether either the poses or the headings are close at a few moments. Only those frames are unpacked."""
    moments = evenly(shared.start + GLANCE_REACH, shared.stop - 1 - GLANCE_REACH, GLANCES)
    around = moments[:, None] + candidate.shift + np.arange(-GLANCE_REACH, GLANCE_REACH + 1)
    turned = other.heading[around] - one.heading[moments, None] * (-1 if candidate.mirrored else 1)
    if turned.std(axis=0).min() < GLANCE_HEADING:
        return True
    pose = one.pose[moments].astype(np.float32)
    ours = pose_to_limbs(mirror(pose) if candidate.mirrored else pose)
    theirs = pose_to_limbs(other.pose[around.ravel()].astype(np.float32)).reshape(*around.shape, len(LIMBS), 3)
    nearest = norm(theirs - ours[:, None]).mean(axis=2).min(axis=1)
    return bool((nearest < GLANCE_POSE).mean() >= GLANCE_POSE_SHARE)


def _verify(one: Packed, other: Packed, candidate: Candidate) -> Overlap | None:
    shared = shared_frames(len(one.pose), len(other.pose), candidate.shift)
    if len(shared) < MIN_OVERLAP * min(len(one.pose), len(other.pose)):
        return None
    if len(shared) > 2 * GLANCES and not _passes_a_glance(one, other, candidate, shared):
        return None
    ours = one.unpack().mirrored() if candidate.mirrored else one.unpack()
    overlap = overlap_at(ours, other.unpack(), candidate.shift)
    return overlap if overlap.is_same_recording else None


def find_links(clips: Sequence[Clip], poses_of: Callable[[Clip], Packed], progress: Progress = silent) -> list[Link]:
    """Enough links to join all the copies of each recording."""
    first: dict[Content, int] = {}
    links = []
    for place, clip in enumerate(clips):
        if (twin := first.setdefault(clip.content, place)) != place:
            links.append(Link(twin, place, False, Overlap(0, clip.length, 0, True, True)))
    distinct = list(first.values())
    candidates = find_candidates(distinct, distinct, lambda place: poses_of(clips[place]).unpack(), progress)
    linked: set[frozenset[int]] = set()
    for done, (place, own) in enumerate(candidates.items(), start=1):
        poses = poses_of(clips[place])
        failures = 0
        for candidate in own:
            pair = frozenset((place, candidate.other))
            if failures == MAX_FAILURES or pair in linked:
                continue
            if overlap := _verify(poses, poses_of(clips[candidate.other]), candidate):
                linked.add(pair)
                links.append(Link(place, candidate.other, candidate.mirrored, overlap))
            else:
                failures += 1
        progress("Comparing", done, len(candidates))
    return links


def group_links(links: Sequence[Link]) -> list[list[Link]]:
    """For each recording, a link from its lowest place to every copy, that place itself included and first."""
    neighbours: dict[int, list[Link]] = defaultdict(list)
    for link in links:
        neighbours[link.one].append(link)
        neighbours[link.other].append(reverse(link))
    groups = []
    seen = set()
    for start in sorted(neighbours):
        if start in seen:
            continue
        seen.add(start)
        group = [Link(start, start, False, Overlap(0, 0, 0, True, True))]
        for so_far in group:  # which grows, breadth first
            for link in neighbours[so_far.other]:
                if link.other not in seen:
                    seen.add(link.other)
                    group.append(chain(so_far, link))
        groups.append(group)
    return groups


def reverse(link: Link) -> Link:
    return Link(link.other, link.one, link.mirrored, link.overlap._replace(shift=-link.overlap.shift))


def chain(first: Link, second: Link) -> Link:
    """From where the first link begins to where the second ends."""
    overlap = second.overlap._replace(
        shift=first.overlap.shift + second.overlap.shift,
        is_same_pose=first.overlap.is_same_pose and second.overlap.is_same_pose,
    )
    return Link(first.one, second.other, first.mirrored != second.mirrored, overlap)
