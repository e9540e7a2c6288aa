"""Find copies of one recording.

Each clip is keyed at the moments when it moves fastest, which fall on the same instants in any trimmed, resampled or
retargeted copy. FAISS matches keys; a match is believed only if the poses, or else the heading, agree all along the
overlap more closely than two takes ever do.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.motion.halves import widen
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.motion.points import length, minus, point
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import LENGTHS, OPPOSITE, PARENTS, joints, mirror
from mocapstyle.motion.vectors import evenly, norm
from mocapstyle.progress import Progress, silent
from mocapstyle.store.catalog import Clip
from mocapstyle.store.vectors import match_all

RELATIONS = ("identical", "trimmed", "resampled", "mirrored", "retargeted")  # from the least change to the most
MIN_OVERLAP = 0.8  # of the shorter clip
SAME_POSE = 0.016  # radians between limbs; the closest two takes of one walk differ by twice this
SAME_HEADING = 0.35  # degrees; likewise
GLANCES, GLANCE_POSE, GLANCE_HEADING = 16, 0.12, 0.12  # a first look, at few moments and with wide limits in radians
QUERY_KEYS, NEIGHBOURS, TRIES = 5, 6, 6
HEADING_WEIGHT = 12
_BONES = np.array(joints("elbow", "wrist", "knee", "ankle"))
_STARTS, _SCALES = PARENTS[_BONES], (1 / LENGTHS[_BONES, None]).repeat(3, axis=1)
_MIRROR = np.array([list(_BONES).index(bone) for bone in OPPOSITE[_BONES]])
_AROUND = np.array([-6, 0, 6])  # the frames of a key


class Link(NamedTuple):
    a: int
    b: int
    mirrored: bool
    same_pose: bool


def _limbs(pose: np.ndarray) -> np.ndarray:
    return (pose.take(_BONES, axis=1) - pose.take(_STARTS, axis=1)) * _SCALES


def _key_moments(limbs: np.ndarray) -> np.ndarray:
    """The fractional frames at which the limbs move fastest, fastest first."""
    if len(limbs) > 16:
        speed = norm((limbs[6:] - limbs[:-6]).reshape(len(limbs) - 6, -1))
        peaks = np.flatnonzero(
            speed >= speed.take(np.arange(-4, 5)[:, None] + np.arange(len(speed)), mode="clip").max(axis=0)
        )
        peaks = peaks[(peaks >= 3) & (peaks < len(speed) - 3) & (speed[peaks] > 0.01)]
        if len(peaks := peaks[np.argsort(-speed[peaks])]):
            before, top, after = speed[peaks - 1], speed[peaks], speed[peaks + 1]
            return peaks + 3 + (after - before) / (2 * np.maximum(2 * top - before - after, 1e-9))
    return np.array([(len(limbs) - 1) / 2])


def _keys(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """A clip's key moments, and at each the pose, its changes and the heading's: (n, values)."""
    limbs = _limbs(motion.pose)
    moments = _key_moments(limbs)
    poses, headings = (
        sample(limbs, moments[:, None] + _AROUND),
        sample(motion.heading, moments[:, None] + np.arange(-6, 7, 2)),
    )
    poses[:, ::2] -= poses[:, 1:2]  # changes survive retargeting better than poses do
    poses[:, 1] *= 0.3
    return moments, np.hstack(
        [poses.reshape(len(moments), -1), HEADING_WEIGHT * (headings - headings.mean(axis=1, keepdims=True))]
    )


def _mirrored(keys: np.ndarray) -> np.ndarray:
    poses, headings = np.split(keys, [len(_AROUND) * len(_BONES) * 3], axis=1)
    poses = poses.reshape(len(keys), len(_AROUND), -1, 3)[:, :, _MIRROR] * np.array([-1, 1, 1], np.float32)
    return np.hstack([poses.reshape(len(keys), -1), -headings])


@compiled(fastmath=True)
def _at_a_glance(ours: np.ndarray, theirs: np.ndarray, turned: np.ndarray) -> bool:
    """Whether two clips may be one, by a few moments: our limbs (n, bones, 3), theirs at five frames around each
    (5 n, bones, 3), and the difference in heading (n, 5). Either the poses or the headings must be close."""
    close, least = 0, np.inf
    for moment in range(len(ours)):
        nearest = np.inf
        for frame in range(5 * moment, 5 * moment + 5):
            apart = 0.0
            for bone in range(ours.shape[1]):
                apart += length(minus(point(ours, moment, bone), point(theirs, frame, bone))) / ours.shape[1]
            nearest = min(nearest, apart)
        close += nearest < GLANCE_POSE
    for frame in range(5):
        mean = square = 0.0
        for moment in range(len(ours)):
            mean, square = mean + turned[moment, frame] / len(ours), square + turned[moment, frame] ** 2.0 / len(ours)
        least = min(least, square - mean * mean)
    return 4 * close >= len(ours) or least < GLANCE_HEADING * GLANCE_HEADING


def compare(one: Packed, other: Packed, mirrored: bool, shift: int) -> tuple[bool, bool]:
    """With `one[t]` laid on `other[t + shift]`: whether they are one recording, and whether even their poses agree."""
    lengths = len(one.pose), len(other.pose)
    low, high = max(0, -shift), min(lengths[0], lengths[1] - shift)
    if high - low < MIN_OVERLAP * min(lengths):
        return False, False
    if high - low > 2 * GLANCES:
        moments = evenly(low + 2, high - 3, GLANCES)
        around, pose = moments[:, None] + np.arange(shift - 2, shift + 3), widen(one.pose[moments])
        turned = other.heading[around] - one.heading[moments, None] * (-1 if mirrored else 1)
        if not _at_a_glance(
            _limbs(mirror(pose) if mirrored else pose), _limbs(widen(other.pose[around.ravel()])), turned
        ):
            return False, False
    whole, a, b = lengths[0] == lengths[1], one.unpack()[low:high], other.unpack()[low + shift : high + shift]
    a = a.mirrored() if mirrored else a
    ours, theirs, heading = _limbs(a.pose), _limbs(b.pose), b.heading
    spread = float(norm(ours - ours.mean(axis=0)).mean())
    if len(a) < 8 or spread < 0.002:  # too little motion to tell by
        return bool(whole and norm(ours - theirs).mean() < 0.002), True
    for _ in range(2):  # a copy cut or sampled elsewhere falls between our frames
        slope = np.gradient(theirs, axis=0)
        at = np.arange(len(b)) + np.clip(((ours - theirs) * slope).sum() / ((slope**2).sum() + 1e-9), -1.5, 1.5)
        theirs, heading = sample(theirs, at), sample(heading, at)
    apart = float(np.median(norm(ours - theirs).mean(axis=1)))
    if apart < min(SAME_POSE, 0.15 * spread):
        return True, True
    # Retargeting bends the limbs, but leaves every wobble of the heading as it was. No two takes share those.
    turning, strays = np.degrees(a.heading.std()), np.degrees((a.heading - heading)[2:-2].std())
    return bool(
        apart < 0.3 and turning > 0.7 and strays < min(max(SAME_HEADING, 0.03 * turning), 0.2 * turning, 1.0)
    ), False


def find_links(clips: Sequence[Clip], motion_of: Callable[[Clip], Packed], progress: Progress = silent) -> list[Link]:
    """Enough links, between places in `clips`, to join all the copies of each recording."""
    first: dict[tuple[str, int], int] = {}
    twins = [
        Link(first.setdefault((clip.digest, clip.character), row), row, False, True) for row, clip in enumerate(clips)
    ]
    links, rows, keyed = [link for link in twins if link.a != link.b], list(first.values()), []
    if len(rows) < 2:
        return links
    for done, row in enumerate(rows, start=1):
        keyed.append(_keys(motion_of(clips[row]).unpack()))
        progress("Reading poses", done, len(rows))
    owners = np.repeat(rows, [len(frames) for frames, _ in keyed])
    frames, keys = (np.concatenate(part) for part in zip(*keyed, strict=True))
    asked = np.flatnonzero(np.concatenate([np.arange(len(each)) < QUERY_KEYS for each, _ in keyed]))
    queries = np.concatenate([keys[asked], _mirrored(keys[asked])])
    distances, found = match_all(keys, queries, NEIGHBOURS + 1)
    close = (found >= 0) & (distances < 0.15 * norm(queries)[:, None] ** 2)
    tries: dict[int, dict[tuple[int, bool, int], None]] = {}
    query, place = np.argwhere(close)[np.argsort((distances / norm(queries)[:, None] ** 2)[close])].T
    key, other = asked[query % len(asked)], found[query, place]
    pairs = np.array([owners[key], owners[other], query >= len(asked), np.rint(frames[other] - frames[key])], np.int64)
    for row, other_row, mirrored, shift in pairs.T[pairs[0] != pairs[1]].tolist():
        tries.setdefault(row, {})[other_row, bool(mirrored), shift] = None
    linked: set[frozenset[int]] = set()
    for done, (row, candidates) in enumerate(tries.items(), start=1):
        motion, failures = motion_of(clips[row]), 0
        for other_row, mirrored, shift in candidates:
            if failures < TRIES and frozenset((row, other_row)) not in linked:
                same, same_pose = compare(motion, motion_of(clips[other_row]), mirrored, shift)
                failures += not same
                if same:
                    linked.add(frozenset((row, other_row)))
                    links.append(Link(row, other_row, mirrored, same_pose))
        progress("Comparing", done, len(tries))
    return links


def group_links(clips: Sequence[Clip], links: Sequence[Link]) -> list[list[tuple[int, str]]]:
    """Each group's places in `clips`, the fullest copy first, and how each differs from that one."""
    neighbours: dict[int, list[Link]] = {}
    for link in links:
        neighbours.setdefault(link.a, []).append(link)
        neighbours.setdefault(link.b, []).append(link._replace(a=link.b, b=link.a))
    groups, seen = [], set()
    for top in sorted(
        neighbours, key=lambda row: (-(clips[row].length // 4), -clips[row].fps, len(clips[row].path), clips[row].path)
    ):
        reached = [] if top in seen else [Link(top, top, False, True)]
        seen.add(top)
        for so_far in reached:
            for link in neighbours[so_far.b]:
                if link.b not in seen:
                    seen.add(link.b)
                    reached.append(
                        Link(top, link.b, so_far.mirrored != link.mirrored, so_far.same_pose and link.same_pose)
                    )
        if reached:
            groups.append([(link.b, _relation(clips[top], clips[link.b], link)) for link in reached])
    return groups


def _relation(original: Clip, copy: Clip, link: Link) -> str:
    if link.mirrored:
        return "mirrored"
    if copy.rig != original.rig or (not link.same_pose and copy.fps == original.fps):
        return "retargeted"
    return "resampled" if copy.fps != original.fps else "trimmed" if copy.frames != original.frames else "identical"
