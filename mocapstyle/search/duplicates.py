"""Find copies of one recording.

Each clip is keyed at the moments when it moves fastest, which fall on the same instants in any trimmed, resampled or
retargeted copy. FAISS matches keys; a match is believed only if the fine detail of the motion agrees all along the
overlap, as it never does between two takes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mocapstyle.motion.skeleton import LENGTHS, OPPOSITE, PARENTS, joints
from mocapstyle.motion.vectors import norm, sample
from mocapstyle.progress import Progress, silent
from mocapstyle.store.catalog import Clip
from mocapstyle.store.vectors import match_all

RELATIONS = ("identical", "trimmed", "resampled", "mirrored", "retargeted")  # from the least change to the most
MIN_OVERLAP = 0.8  # of the shorter clip
MAX_MISMATCH = 0.3  # of the detail, as a share of the detail itself
QUERY_KEYS, NEIGHBOURS, TRIES = 4, 6, 6
_BONES = np.array(joints("elbow", "wrist", "knee", "ankle"))
_MIRROR = np.array([list(_BONES).index(bone) for bone in OPPOSITE[_BONES]])
_AROUND = np.array([-6, 0, 6])  # the frames of a key


class Link(NamedTuple):
    a: int
    b: int
    mirrored: bool
    same_pose: bool


def _limbs(pose: np.ndarray) -> np.ndarray:
    return np.subtract(pose[:, _BONES], pose[:, PARENTS[_BONES]], dtype=np.float32) / LENGTHS[_BONES, None]


def _mirrored(limbs: np.ndarray) -> np.ndarray:
    return limbs[..., _MIRROR, :] * np.array([-1, 1, 1], np.float32)


def _keys(limbs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames of a clip's keys, fastest first, and the keys (n, 3, bones, 3)."""
    frames = np.zeros(0, np.int64)
    if len(limbs) > 16:
        speed = norm((limbs[6:] - limbs[:-6]).reshape(len(limbs) - 6, -1))
        peaks = np.flatnonzero(speed >= sliding_window_view(np.pad(speed, 8), 17).max(axis=1))
        peaks = peaks[(peaks >= 3) & (peaks < len(speed) - 3) & (speed[peaks] > 0.01)]
        frames = peaks[np.argsort(-speed[peaks])] + 3
    frames = frames if len(frames) else np.array([len(limbs) // 2])
    keys = limbs[np.clip(frames[:, None] + _AROUND, 0, len(limbs) - 1)]
    keys[:, ::2] -= keys[:, 1:2]  # changes survive retargeting better than poses do
    keys[:, 1] *= 0.4
    return frames, keys


def _detail(limbs: np.ndarray) -> np.ndarray:
    return limbs[:-4] - 2 * limbs[2:-2] + limbs[4:]


def mismatch(a: np.ndarray, b: np.ndarray, shift: int) -> tuple[float, bool]:
    """How much the detail differs with `a[t]` laid on `b[t + shift]`, and whether the poses themselves agree."""
    low, high = max(0, -shift), min(len(a), len(b) - shift)
    if high - low < MIN_OVERLAP * min(len(a), len(b)):
        return np.inf, False
    a, b = a[low:high], b[low + shift : high + shift]
    apart = float(norm(a - b).mean())
    if apart > 0.35:
        return np.inf, False
    if len(a) < 16 or np.abs(_detail(a)).mean() < 1e-3:  # too little motion to tell by
        return (0.0 if apart < 0.002 and len(a) == len(b) else np.inf), True
    a, b = _detail(a), _detail(b)
    # A copy at another rate falls between our frames. Medians, as a glitch in one file must not count for much.
    slope = (b[2:] - b[:-2]) / 2
    between = float(np.clip(((a - b)[1:-1] * slope).sum() / ((slope**2).sum() + 1e-9), -1.5, 1.5))
    b = sample(b, np.arange(len(b)) + between)
    sizes = [np.median(norm(each.reshape(len(a), -1))) for each in (a - b, a, b)]
    return float(2 * sizes[0] / (sizes[1] + sizes[2] + 1e-9)), apart < 0.04


def find_links(clips: Sequence[Clip], pose_of: Callable[[Clip], np.ndarray], progress: Progress = silent) -> list[Link]:
    """Enough links, between places in `clips`, to join all the copies of each recording."""
    first: dict[tuple[str, int], int] = {}
    twins = [
        Link(first.setdefault((clip.digest, clip.character), row), row, False, True) for row, clip in enumerate(clips)
    ]
    links, rows, keyed = [link for link in twins if link.a != link.b], list(first.values()), []
    if len(rows) < 2:
        return links
    for done, row in enumerate(rows, start=1):
        keyed.append(_keys(_limbs(pose_of(clips[row]))))
        progress("Reading poses", done, len(rows))
    owners = np.repeat(rows, [len(frames) for frames, _ in keyed])
    frames, keys = (np.concatenate(part) for part in zip(*keyed, strict=True))
    asked = np.flatnonzero(np.concatenate([np.arange(len(each)) < QUERY_KEYS for each, _ in keyed]))
    queries = np.concatenate([keys[asked], _mirrored(keys[asked])]).reshape(2 * len(asked), -1)
    distances, found = match_all(keys.reshape(len(keys), -1), queries, NEIGHBOURS + 1)
    close = (found >= 0) & (distances < 0.12 * norm(queries)[:, None] ** 2)
    tries: dict[int, dict[tuple[int, bool, int], None]] = {}
    for query, place in np.argwhere(close)[np.argsort((distances / norm(queries)[:, None] ** 2)[close])].tolist():
        key, other = asked[query % len(asked)], found[query, place]
        if owners[key] != owners[other]:
            tries.setdefault(int(owners[key]), {})[
                int(owners[other]), query >= len(asked), int(frames[other] - frames[key])
            ] = None
    linked: set[frozenset[int]] = set()
    for done, (row, candidates) in enumerate(tries.items(), start=1):
        limbs, failures = _limbs(pose_of(clips[row])), 0
        for other_row, mirrored, shift in candidates:
            if failures < TRIES and frozenset((row, other_row)) not in linked:
                share, same_pose = mismatch(
                    _mirrored(limbs) if mirrored else limbs, _limbs(pose_of(clips[other_row])), shift
                )
                failures += share > MAX_MISMATCH
                if share <= MAX_MISMATCH:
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
