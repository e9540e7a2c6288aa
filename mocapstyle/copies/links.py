"""Find the pairs of clips that are one recording, without trying every pair.

Each of the candidates from `candidates.py` is checked along the whole overlap.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mocapstyle.copies.bends import MIN_BEND_FRAMES
from mocapstyle.copies.candidates import BY_BENDS, Candidate, find_candidates
from mocapstyle.copies.differences import IN_PLACE, find_differences
from mocapstyle.copies.groups import Link, group_links
from mocapstyle.copies.overlap import (
    LIMBS,
    SAME_LENGTH,
    STILL,
    Overlap,
    overlap_at,
    overlap_by_bends,
    pose_to_limbs,
    shared_frames,
)
from mocapstyle.motion.motion import Motion, Packed
from mocapstyle.motion.skeleton import mirror
from mocapstyle.motion.vectors import evenly, norm
from mocapstyle.progress import Progress, silent
from mocapstyle.store.clips import Clip, Content

MIN_OVERLAP = 0.8  # of the shorter clip
MAX_FAILURES = 6  # candidates that may fail for each clip
GLANCES = 16  # moments of a first look, which refuses most candidates
GLANCE_REACH = 2  # frames either side of each
GLANCE_POSE = 0.12  # radians
GLANCE_POSE_SHARE = 0.25  # of the moments
GLANCE_HEADING = 0.12  # radians
RETOUCHED_POSE = 0.1  # radians; on one rig, limbs that differ by more were animated on the same hips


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


def _enough_shared(one: Packed, other: Packed, candidate: Candidate) -> range | None:
    """The frames of `one` that overlap `other`, unless they are too few for a copy."""
    shared = shared_frames(len(one.pose), len(other.pose), candidate.shift)
    return shared if len(shared) >= MIN_OVERLAP * min(len(one.pose), len(other.pose)) else None


def _unpacked(poses: Packed, mirrored: bool) -> Motion:
    return poses.unpack().mirrored() if mirrored else poses.unpack()


def _verify(one: Packed, other: Packed, candidate: Candidate) -> Overlap | None:
    if (shared := _enough_shared(one, other, candidate)) is None:
        return None
    if len(shared) > 2 * GLANCES and not _passes_a_glance(one, other, candidate, shared):
        return None
    overlap = overlap_at(_unpacked(one, candidate.mirrored), other.unpack(), candidate.shift)
    return overlap if overlap.is_same_recording else None


def _link(clips: Sequence[Clip], poses_of: Callable[[Clip], Packed], place: int, candidate: Candidate) -> Link | None:
    """None if they are different recordings. A motion that is its own mirror image is not called mirrored."""
    one = clips[place]
    other = clips[candidate.other]
    overlap = _verify(poses_of(one), poses_of(other), candidate)
    if overlap is None or (one.rig == other.rig and not overlap.is_same_pose and overlap.error > RETOUCHED_POSE):
        return None
    plain = _verify(poses_of(one), poses_of(other), candidate._replace(mirrored=False)) if candidate.mirrored else None
    if plain and plain.is_same_pose and plain.error < overlap.error + STILL:
        return Link(place, candidate.other, False, plain)
    return Link(place, candidate.other, candidate.mirrored, overlap)


def _link_by_bends(one: Packed, other: Packed, place: int, candidate: Candidate) -> Link | None:
    """Both sides may bend alike, as in a breaststroke, so the poses decide whether the copy is mirrored."""
    if _enough_shared(one, other, candidate) is None:
        return None
    links = [
        Link(place, candidate.other, mirrored, overlap)
        for mirrored in (False, True)
        if (overlap := overlap_by_bends(_unpacked(one, mirrored), other.unpack(), candidate.shift))
    ]
    return min(links, key=lambda link: link.overlap.error, default=None)


def _links_by_bends(
    clips: Sequence[Clip],
    places: Sequence[int],
    poses_of: Callable[[Clip], Packed],
    links: Sequence[Link],
    progress: Progress,
) -> Iterator[Link]:
    """Further links among those `places`, between groups of `links` that have no rig and no file in common.

    This is the weakest evidence, as an animator may put the same limbs on other hips. So it never gives a recording a
    second copy on one rig.
    """
    long = [place for place in places if clips[place].length >= MIN_BEND_FRAMES]
    if len({clips[place].rig for place in long}) < 2:
        return
    groups = {place: {place} for place in long}
    for group in group_links(links):
        members = {link.other for link in group}
        groups |= dict.fromkeys(members, members)

    def rigs_and_files(place: int) -> set[str]:
        return {each for member in groups[place] for each in (clips[member].rig, clips[member].digest)}

    candidates = find_candidates(long, long, lambda place: poses_of(clips[place]).unpack(), kinds=[BY_BENDS])
    for done, (place, own) in enumerate(candidates.items(), start=1):
        for candidate in own:
            if not rigs_and_files(place).isdisjoint(rigs_and_files(candidate.other)):
                continue
            if link := _link_by_bends(poses_of(clips[place]), poses_of(clips[candidate.other]), place, candidate):
                yield link
                members = groups[place] | groups[candidate.other]
                groups |= dict.fromkeys(members, members)
        progress("Comparing across rigs", done, len(candidates))


def _is_whole(clips: Sequence[Clip], link: Link) -> bool:
    return link.overlap.frames + SAME_LENGTH >= max(clips[link.one].length, clips[link.other].length)


def _joins_takes(clips: Sequence[Clip], link: Link) -> bool:
    """Whether it is between two takes of one file."""
    return clips[link.one].digest == clips[link.other].digest and clips[link.one].take != clips[link.other].take


def _is_repeat(clips: Sequence[Clip], poses_of: Callable[[Clip], Packed], link: Link) -> bool:
    """Whether one clip is the other over again, or its mirror image, with or without its root motion."""
    if not (link.overlap.is_same_pose and _is_whole(clips, link)):
        return False
    one = _unpacked(poses_of(clips[link.one]), link.mirrored)
    differences = find_differences(one, poses_of(clips[link.other]).unpack(), link.overlap.shift)
    return all(each.what == IN_PLACE for each in differences)


def _keep_takes_apart(clips: Sequence[Clip], repeats: Sequence[Link], others: Sequence[Link]) -> list[Link]:
    """The `repeats` within files, and those `others` that do not join further takes of a file by way of other files.
    The surest links have the first say."""
    first_takes = {
        (clips[link.other].digest, clips[link.other].take): clips[link.one].take
        for group in group_links(repeats)
        for link in group
    }
    leaders = {place: place for link in (*repeats, *others) for place in (link.one, link.other)}
    takes = {}  # by the leader of each group so far, and then by digest: the one take that the group has of that file
    for place in leaders:
        clip = clips[place]
        takes[place] = {clip.digest: first_takes.get((clip.digest, clip.take), clip.take)}

    def leader_of(place: int) -> int:
        while leaders[place] != place:
            place = leaders[place]
        return place

    def doubt(link: Link) -> tuple[bool, bool, float]:
        return not link.overlap.is_same_pose, not _is_whole(clips, link), link.overlap.error

    refused = set()
    for link in (*repeats, *sorted(others, key=doubt)):
        smaller, larger = sorted(map(leader_of, (link.one, link.other)), key=lambda leader: len(takes[leader]))
        if any(takes[larger].get(digest, take) != take for digest, take in takes[smaller].items()):
            refused.add(link)
        elif smaller != larger:
            leaders[smaller] = larger
            takes[larger] |= takes.pop(smaller)
    return [*repeats, *(link for link in others if link not in refused)]


def find_links(
    clips: Sequence[Clip],
    poses_of: Callable[[Clip], Packed],
    progress: Progress = silent,
    confirm_repeat: Callable[[Link], bool] = lambda link: True,
) -> list[Link]:
    """Enough links to join all the copies of each recording.

    An animator builds one take from another on purpose, so two takes of a file are copies only if one repeats the
    other. `confirm_repeat` may look at more of them than their poses.
    """
    first: dict[Content, int] = {}
    identical = []
    for place, clip in enumerate(clips):
        if (twin := first.setdefault(clip.content, place)) != place:
            identical.append(Link(twin, place, False, Overlap(0, clip.length, 0, True, True)))
    distinct = list(first.values())
    candidates = find_candidates(distinct, distinct, lambda place: poses_of(clips[place]).unpack(), progress)
    linked: set[frozenset[int]] = set()
    repeats = []
    others = []
    for done, (place, own) in enumerate(candidates.items(), start=1):
        failures = 0
        for candidate in own:
            pair = frozenset((place, candidate.other))
            if failures == MAX_FAILURES or pair in linked:
                continue
            if (link := _link(clips, poses_of, place, candidate)) is None:
                failures += 1
            elif not _joins_takes(clips, link):
                linked.add(pair)
                others.append(link)
            elif _is_repeat(clips, poses_of, link) and confirm_repeat(link):
                linked.add(pair)
                repeats.append(link)
        progress("Comparing", done, len(candidates))
    links = _keep_takes_apart(clips, repeats, others)
    return [*identical, *links, *_links_by_bends(clips, distinct, poses_of, links, progress)]
