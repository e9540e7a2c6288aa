"""Compare two takes as their files have them. A pop of one frame, or a change to the fingers, is not in a Motion."""

from typing import NamedTuple

import numpy as np

from mocapstyle.copies.differences import JOLT_REACH, POP, Difference, count_faults, own_jolts
from mocapstyle.copies.skeletons import SAME_PLACE, body_size, own_nodes, shared_nodes
from mocapstyle.formats.baked import holds
from mocapstyle.formats.take import Take
from mocapstyle.motion.vectors import evenly, norm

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
    for take, shared, holder in zip((one, other), shared_nodes(one, other), HOLDERS, strict=True):
        if (node := _first_animated(take, own_nodes(take.skeleton, shared))) is not None:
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
    our_nodes, their_nodes = shared_nodes(one, other)
    fitted = frames[evenly(0, len(frames) - 1, FITTED_FRAMES)]
    target = _pose(one, fitted, our_nodes).places
    matrix, offset = _fit_frames(_pose(other, fitted + shift, their_nodes).places, target)
    size = body_size(target)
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
    near_pops = np.flatnonzero(pops.any(axis=0))[:, None] + np.arange(-JOLT_REACH, JOLT_REACH + 1)
    if np.count_nonzero(has_pops) == 1 and np.isin(differing, near_pops).all():
        culprit = int(has_pops.argmax())
        return count_faults(POP, pops[culprit], 0, culprit)._replace(joint=joint)
    return Difference(f"other poses, most of all of {joint},", span)
