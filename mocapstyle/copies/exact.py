"""Compare two takes as their files have them. A pop of one frame, or a change to the fingers, is not in a Motion."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from mocapstyle.copies.differences import POP, Difference, count_faults, own_jolts
from mocapstyle.formats.baked import bone_nodes, holds, node_names
from mocapstyle.formats.take import Skeleton, Take
from mocapstyle.motion.vectors import TINY, evenly, norm

SAME_PLACE = 0.002  # of the skeleton's size: about 3 mm, and more than rounding in a file explains
SAME_TURN = 0.01  # radians by which a joint's turn from one frame to the next may differ
MIN_POP = 0.01  # of the skeleton's size, a frame squared
FITTED_FRAMES = 50
FRAMES_AT_ONCE = 1024
HOLDERS = ("the first", "this copy")


class Posed(NamedTuple):
    places: np.ndarray  # (frames, nodes, 3)
    turns: np.ndarray  # (frames, nodes): about the radians turned since the frame before


def _pose(take: Take, frames: np.ndarray, nodes: list[int]) -> Posed:
    transforms = take.world_transforms(frames, list(range(len(take.skeleton.names))))[:, nodes]
    axes = transforms[..., :3] / (np.linalg.norm(transforms[..., :3], axis=-2, keepdims=True) + 1e-12)
    steps = np.diff(axes, axis=0, prepend=axes[:1])
    return Posed(transforms[..., 3], np.linalg.norm(steps, axis=(-2, -1)) / np.sqrt(2))


def _similarity(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scaled rotation (3, 3) and the offset (3,) that best take points (n, 3) to others, after Umeyama (1991)."""
    centred = source - source.mean(axis=0)
    left, singular, right = np.linalg.svd(centred.T @ (target - target.mean(axis=0)))
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    matrix = (left * signs) @ right * (singular @ signs) / ((centred**2).sum() + 1e-30)
    return matrix, target.mean(axis=0) - source.mean(axis=0) @ matrix


def _fit_frames(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `_similarity`, for (frames, nodes, 3). It is fitted again to the half of the frames that agree best."""
    matrix, offset = _similarity(source.reshape(-1, 3), target.reshape(-1, 3))
    errors = norm(source @ matrix + offset - target).mean(axis=1)
    best = errors <= np.median(errors)
    return _similarity(source[best].reshape(-1, 3), target[best].reshape(-1, 3))


def _nodes_by_name(skeleton: Skeleton) -> dict[tuple[str, int], int]:
    """By the name that each has in any format, and its number among the nodes of that name."""
    counts: Counter[str] = Counter()
    nodes = {}
    for node, name in enumerate(node_names(skeleton)):
        nodes[name, counts[name]] = node
        counts[name] += 1
    return nodes


def _shared_nodes(one: Take, other: Take) -> tuple[list[int], list[int]]:
    ours = _nodes_by_name(one.skeleton)
    theirs = _nodes_by_name(other.skeleton)
    names = [name for name in ours if name in theirs]
    return [ours[name] for name in names], [theirs[name] for name in names]


def _shared_parents(skeleton: Skeleton, shared: list[int]) -> list[int]:
    """For each of the `shared` nodes, its parent's place among them, or -1."""
    places = {node: place for place, node in enumerate(shared)}
    return [places.get(skeleton.parents[node], -1) for node in shared]


def _own_nodes(skeleton: Skeleton, shared: list[int]) -> list[int]:
    return sorted(set(range(len(skeleton.names))) - set(shared))


def _has_own_bones(skeleton: Skeleton, shared: list[int]) -> bool:
    """Beyond what formats and exporters add: objects, a root above all the `shared` nodes, and the ends of chains."""
    above = skeleton.with_ancestors(shared[:1])
    inner = {parent for parent, name in zip(skeleton.parents, skeleton.names, strict=True) if name}
    return any(node in inner and node not in above for node in set(bone_nodes(skeleton)) - set(shared))


def has_same_joints(one: Take, other: Take) -> bool:
    """Whether they have one hierarchy of joints, although their formats may give them different rig ids."""
    if one.skeleton.rig == other.skeleton.rig:
        return True
    ours, theirs = _shared_nodes(one, other)
    if not ours or _has_own_bones(one.skeleton, ours) or _has_own_bones(other.skeleton, theirs):
        return False
    return _shared_parents(one.skeleton, ours) == _shared_parents(other.skeleton, theirs)


def _size(places: np.ndarray) -> float:
    """The usual diagonal of the box around `places` (frames, nodes, 3)."""
    return float(np.median(norm(np.ptp(places, axis=1))))


def _bone_lengths(take: Take, nodes: list[int]) -> np.ndarray:
    """(frames, nodes): from each of these nodes to its parent in some frames, in the skeleton's size. A root has 0."""
    places = take.positions(take.numbers[take.sample_rows()])
    parents = [node if (parent := take.skeleton.parents[node]) < 0 else parent for node in nodes]
    return norm(places[:, nodes] - places[:, parents]) / (_size(places[:, nodes]) + TINY)


def _body_bones(parents: list[int]) -> list[int]:
    """The nodes that end a bone of the body. Those down to the first fork only place it, and exporters make up the
    ends of chains."""
    below_fork: set[int] = set()
    children = Counter(parents)
    for node in range(len(parents)):
        if (parent := parents[node]) >= 0 and (parent in below_fork or children[parent] > 1):
            below_fork.add(node)
    return sorted(below_fork & children.keys())


def has_same_proportions(one: Take, other: Take) -> bool:
    """Of two with the same joints, whatever their scales. A bone that stretches in either take has no say."""
    our_nodes, their_nodes = _shared_nodes(one, other)
    bones = _body_bones(_shared_parents(one.skeleton, our_nodes))
    if not bones:
        return True
    ours = _bone_lengths(one, [our_nodes[bone] for bone in bones])
    theirs = _bone_lengths(other, [their_nodes[bone] for bone in bones])
    is_rigid = np.maximum(np.ptp(ours, axis=0), np.ptp(theirs, axis=0)) < SAME_PLACE
    our_lengths = ours[0, is_rigid]
    their_lengths = theirs[0, is_rigid]
    scale = our_lengths.sum() / (their_lengths.sum() + TINY)
    return bool((np.abs(our_lengths - scale * their_lengths) <= SAME_PLACE).all())


def _first_animated(take: Take, nodes: list[int]) -> int | None:
    """The first of these nodes that moves on its parent."""
    if not nodes:
        return None
    chosen = np.array(nodes)
    start = take.local_transforms(take.numbers[:1], chosen)[0]
    for first in range(0, len(take.numbers), FRAMES_AT_ONCE):
        is_still = holds(take.local_transforms(take.numbers[first : first + FRAMES_AT_ONCE], chosen), start)
        if not is_still.all():
            return nodes[int(is_still.argmin())]
    return None


def _unshared_animation(one: Take, other: Take) -> Difference | None:
    """What would be lost with either file, because the other lacks the joint."""
    for take, shared, holder in zip((one, other), _shared_nodes(one, other), HOLDERS, strict=True):
        if (node := _first_animated(take, _own_nodes(take.skeleton, shared))) is not None:
            return Difference(f"{take.skeleton.label(node)} is animated, and only {holder} has it")
    return None


def _missing_rows(ours: np.ndarray, theirs: np.ndarray, shared: np.ndarray) -> Difference | None:
    """Of the frame numbers that each has: whether one lacks some, between the first and last that they share."""
    for culprit, complete in enumerate((theirs, ours)):
        if np.count_nonzero((complete >= shared[0]) & (complete <= shared[-1])) > len(shared):
            return Difference("damaged rows", None, culprit)
    return None


def exact_difference(one: Take, other: Take, shift: int) -> Difference | None:
    """With source frame `t` of `one` laid on frame `t + shift` of `other`, which has the same joints and rate.

    None if every joint agrees in every frame, however the whole was turned, moved or scaled. The difference's frames
    are source frames.
    """
    frames = np.intersect1d(one.numbers, other.numbers - shift)
    if not len(frames):
        return Difference("no frame in common")
    our_nodes, their_nodes = _shared_nodes(one, other)
    fitted = frames[evenly(0, len(frames) - 1, FITTED_FRAMES)]
    target = _pose(one, fitted, our_nodes).places
    matrix, offset = _fit_frames(_pose(other, fitted + shift, their_nodes).places, target)
    size = _size(target)
    differing = []
    worst = np.zeros(len(our_nodes))
    pops = np.zeros((2, frames[-1] + 1), bool)  # for each take, by source frame
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        part = frames[first : first + FRAMES_AT_ONCE]
        ours = _pose(one, part, our_nodes)
        theirs = _pose(other, part + shift, their_nodes)
        places = theirs.places @ matrix + offset
        excess = np.maximum(
            norm(ours.places - places) / (SAME_PLACE * size), np.abs(ours.turns - theirs.turns) / SAME_TURN
        )
        differing += part[(excess > 1).any(axis=1)].tolist()
        worst = np.maximum(worst, excess.max(axis=0))
        if len(part) > 2:
            pops[0, part[1:-1]] = own_jolts(ours.places, places, MIN_POP * size)
            pops[1, part[1:-1]] = own_jolts(places, ours.places, MIN_POP * size)
    if not differing:
        return _unshared_animation(one, other) or _missing_rows(one.numbers, other.numbers - shift, frames)
    span = range(differing[0], differing[-1] + 1)
    joint = one.skeleton.label(our_nodes[int(worst.argmax())])
    has_pops = pops.any(axis=1)
    if np.count_nonzero(has_pops) == 1:
        culprit = int(has_pops.argmax())
        return count_faults(POP, pops[culprit], 0, culprit)._replace(joint=joint)
    return Difference(f"other poses, most of all of {joint},", span)
