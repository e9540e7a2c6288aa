"""Find copies of one recording.

Each clip is keyed at the moments when it moves fastest, which fall on the same instants in any trimmed, resampled or
retargeted copy. FAISS matches keys; a match is believed only if the poses, or else the heading, agree all along the
overlap more closely than two takes ever do.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mocapstyle.motion.motion import Motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import LENGTHS, OPPOSITE, PARENTS, joints
from mocapstyle.motion.vectors import norm
from mocapstyle.progress import Progress, silent
from mocapstyle.store.catalog import Clip
from mocapstyle.store.vectors import match_all

RELATIONS = ("identical", "trimmed", "resampled", "mirrored", "retargeted")  # from the least change to the most
MIN_OVERLAP = 0.8  # of the shorter clip
SAME_POSE = 0.016  # radians between limbs; the closest two takes of one walk differ by twice this
SAME_HEADING = 0.35  # degrees; likewise
QUERY_KEYS, NEIGHBOURS, TRIES = 5, 6, 6
HEADING_WEIGHT = 12
_BONES = np.array(joints("elbow", "wrist", "knee", "ankle"))
_MIRROR = np.array([list(_BONES).index(bone) for bone in OPPOSITE[_BONES]])
_AROUND = np.array([-6, 0, 6])  # the frames of a key


class Link(NamedTuple):
    a: int
    b: int
    mirrored: bool
    same_pose: bool


def _limbs(pose: np.ndarray) -> np.ndarray:
    return (pose[:, _BONES] - pose[:, PARENTS[_BONES]]) / LENGTHS[_BONES, None]


def _key_moments(limbs: np.ndarray) -> np.ndarray:
    """The fractional frames at which the limbs move fastest, fastest first."""
    if len(limbs) > 16:
        speed = norm((limbs[6:] - limbs[:-6]).reshape(len(limbs) - 6, -1))
        peaks = np.flatnonzero(speed >= sliding_window_view(np.pad(speed, 4), 9).max(axis=1))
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


def compare(a: Motion, b: Motion, shift: int) -> tuple[bool, bool]:
    """With `a[t]` laid on `b[t + shift]`: whether they are one recording, and whether even their poses agree."""
    low, high = max(0, -shift), min(len(a), len(b) - shift)
    if high - low < MIN_OVERLAP * min(len(a), len(b)):
        return False, False
    whole, a, b = len(a) == len(b), a[low:high], b[low + shift : high + shift]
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


def find_links(clips: Sequence[Clip], motion_of: Callable[[Clip], Motion], progress: Progress = silent) -> list[Link]:
    """Enough links, between places in `clips`, to join all the copies of each recording."""
    first: dict[tuple[str, int], int] = {}
    twins = [
        Link(first.setdefault((clip.digest, clip.character), row), row, False, True) for row, clip in enumerate(clips)
    ]
    links, rows, keyed = [link for link in twins if link.a != link.b], list(first.values()), []
    if len(rows) < 2:
        return links
    for done, row in enumerate(rows, start=1):
        keyed.append(_keys(motion_of(clips[row])))
        progress("Reading poses", done, len(rows))
    owners = np.repeat(rows, [len(frames) for frames, _ in keyed])
    frames, keys = (np.concatenate(part) for part in zip(*keyed, strict=True))
    asked = np.flatnonzero(np.concatenate([np.arange(len(each)) < QUERY_KEYS for each, _ in keyed]))
    queries = np.concatenate([keys[asked], _mirrored(keys[asked])])
    distances, found = match_all(keys, queries, NEIGHBOURS + 1)
    close = (found >= 0) & (distances < 0.15 * norm(queries)[:, None] ** 2)
    tries: dict[int, dict[tuple[int, bool, int], None]] = {}
    for query, place in np.argwhere(close)[np.argsort((distances / norm(queries)[:, None] ** 2)[close])].tolist():
        key, other = asked[query % len(asked)], found[query, place]
        if owners[key] != owners[other]:
            tries.setdefault(int(owners[key]), {})[
                int(owners[other]), query >= len(asked), round(frames[other] - frames[key])
            ] = None
    linked: set[frozenset[int]] = set()
    for done, (row, candidates) in enumerate(tries.items(), start=1):
        motion, failures = motion_of(clips[row]), 0
        for other_row, mirrored, shift in candidates:
            if failures < TRIES and frozenset((row, other_row)) not in linked:
                same, same_pose = compare(motion.mirrored() if mirrored else motion, motion_of(clips[other_row]), shift)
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
