"""Every run of two long, rigid segments could be a limb. Find them, and pair them by symmetry.

A *cost* is a negative log-likelihood, up to a constant: 0 for a typical human limb, and 1 or 2 for each oddity.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from mocapstyle.rig.hints import suggests
from mocapstyle.rig.tree import Tree


class LogNormal(NamedTuple):
    """What is expected of a ratio."""

    median: float
    sigma: float

    def cost(self, ratio: float) -> float:
        return (math.log(max(ratio, 1e-6) / self.median) / self.sigma) ** 2 / 2


SIZE_REWARD = 4.0  # for each factor of e in length: fingers and hair also come in pairs, but smaller

# Twist and roll joints may lie inside a segment, where they barely bend. In degrees:
MAX_INNER_SWING = 12
MAX_INNER_BEND = 35
INNER_SWING_SCALE = 6
INNER_BEND_SCALE = 25
STRAIGHT_BEND = 1
MAX_INNER_JOINTS = 4
INNER_JOINT_COST = 0.1
MAX_FORK_COST = 3  # a branch that leaves the inside of a segment costs 1

LOWER_TO_UPPER = LogNormal(0.92, 0.28)
MAX_PROPORTION_COST = 3.0  # cartoons take liberties
MIN_LOWER_TO_UPPER = 0.35
MAX_LOWER_TO_UPPER = 2.8
END_SITE_COST = 3.0  # for a wrist or ankle that is no joint
STRAIGHT_END_COST = 1.0
STRAIGHT_MIDDLE_COST = 0.5
PAST_HINGE_COST = 2.0  # for a middle joint whose parent is named as the knee or elbow
MIN_HINGE_SWING = 3  # degrees
STIFF_HINGE_COST = 0.5
MAX_EXTREMITY = 0.45  # a hand or foot is shorter than this share of its limb
LONG_EXTREMITY_COST = 8.0  # for each limb's length beyond that
MAX_EXTREMITY_COST = 4.0
FINGER_BONES = 3
THUMB_COST = 1.0  # for an end that has a deeper sibling, as a thumb has in the hand
NAMED_THUMB_COST = 3.0

SYMMETRY = LogNormal(1.0, 0.25)
STEM_PADDING = 0.05  # of a limb's length, added to the stems from the junction so that two tiny ones compare as equal
UNEQUAL_DEPTH_COST = 3.0  # for each joint that has more ancestors than its opposite
MIN_WIDTH = 0.04  # between the starts of a pair, as a share of their length
MAX_WIDTH = 1.5
MAX_PAIR_COST = 14.0
MAX_PAIRS = 48


class Limb(NamedTuple):
    start: int  # hip or shoulder
    middle: int  # knee or elbow
    end: int  # ankle or wrist
    upper: float  # the length from start to middle
    lower: float
    cost: float = 0.0

    @property
    def length(self) -> float:
        return self.upper + self.lower

    @property
    def points(self) -> tuple[int, int, int]:
        return self.start, self.middle, self.end


class Pair(NamedTuple):
    one: Limb
    other: Limb
    junction: int
    length: float
    width: float
    cost: float

    @property
    def limbs(self) -> tuple[Limb, Limb]:
        return self.one, self.other

    def swapped(self) -> "Pair":
        return self._replace(one=self.other, other=self.one)


def _segments(tree: Tree, start: int, max_cost: float) -> Iterator[tuple[int, float, float]]:
    """(end, length, cost) of each rigid run of bones from `start`."""
    pending = [(child, 0.0, 0) for child in tree.children[start]]
    while pending:
        end, cost, inner_joints = pending.pop()
        if cost >= max_cost or not tree.rigid[end]:
            continue
        yield end, tree.distance(start, end), cost
        below = tree.children[end]
        if inner_joints >= MAX_INNER_JOINTS:
            continue
        if len(below) > 1 and not _runs_straight_through(tree, end):
            cost += min(len(below) - 1, MAX_FORK_COST)
        for child in below:
            if tree.swing[child] < MAX_INNER_SWING and tree.bend[child] < MAX_INNER_BEND:
                kink = (tree.bend[child] / INNER_BEND_SCALE) ** 2 + (tree.swing[child] / INNER_SWING_SCALE) ** 2
                pending.append((child, cost + INNER_JOINT_COST + kink, inner_joints + 1))


def _runs_straight_through(tree: Tree, point: int) -> bool:
    """Whether every bone runs dead straight through this point, as through a twist joint."""
    below = tree.children[point]
    for child in below:
        if tree.bend[child] >= STRAIGHT_BEND or tree.is_end(child):
            return False
    return bool(below)


def _joints_cost(tree: Tree, middle: int, end: int, length: float) -> float:
    """How unlike an elbow and a wrist, or a knee and an ankle, two points are."""
    cost = STRAIGHT_END_COST * _runs_straight_through(tree, end)
    cost += STRAIGHT_MIDDLE_COST * _runs_straight_through(tree, middle)
    below = tree.children[end]
    # A hand with fingers may also hold a long prop, so its shortest branch counts.
    extremity = min(tree.length[each] + tree.reach[each] for each in below) if len(below) > 2 else tree.reach[end]
    cost += min(MAX_EXTREMITY_COST, LONG_EXTREMITY_COST * max(0.0, extremity / length - MAX_EXTREMITY))
    cost += THUMB_COST * (tree.depth[end] + 1 < min(tree.depth[tree.parent[end]], FINGER_BONES))
    cost += NAMED_THUMB_COST * suggests(tree.skeleton.names[end].lower(), "thumb")
    cost += PAST_HINGE_COST * suggests(tree.words[tree.parent[middle]], "knee", "elbow")
    after_middle = tree.lineage[end][len(tree.lineage[middle])]
    return cost + STIFF_HINGE_COST * (tree.swing[after_middle] < MIN_HINGE_SWING)


def find_limbs(tree: Tree, points: list[int], max_cost: float) -> list[Limb]:
    """The limbs among `points` that cost less than `max_cost`, the likeliest first."""
    segments = {point: list(_segments(tree, point, max_cost)) for point in points if tree.children[point]}
    limbs = []
    for start, uppers in segments.items():
        if tree.parent[start] < 0:
            continue
        for middle, upper, upper_cost in uppers:
            for end, lower, lower_cost in segments.get(middle, []):
                if not MIN_LOWER_TO_UPPER * upper < lower < MAX_LOWER_TO_UPPER * upper:
                    continue
                cost = upper_cost + lower_cost + END_SITE_COST * tree.is_end(end)
                # Each term is worked out only if the limb still has a chance.
                if cost < max_cost:
                    cost += min(LOWER_TO_UPPER.cost(lower / upper), MAX_PROPORTION_COST)
                if cost < max_cost:
                    cost += _joints_cost(tree, middle, end, upper + lower)
                if cost < max_cost:
                    limbs.append(Limb(start, middle, end, upper, lower, cost))
    return sorted(limbs, key=rank)


def rank(found: Limb | Pair) -> float:
    return found.cost - SIZE_REWARD * math.log(found.length)


def pair_up(tree: Tree, one: Limb, other: Limb) -> Pair:
    length = (one.length + other.length) / 2
    junction = tree.junction(one.start, other.start)
    one_stem = tree.distance(junction, one.start) + STEM_PADDING * length
    other_stem = tree.distance(junction, other.start) + STEM_PADDING * length
    cost = (one.cost + other.cost) / 2
    cost += SYMMETRY.cost(one.upper / other.upper) + SYMMETRY.cost(one.lower / other.lower)
    cost += SYMMETRY.cost(one_stem / other_stem)
    for point, opposite in zip(one.points, other.points, strict=True):
        cost += UNEQUAL_DEPTH_COST * (len(tree.lineage[point]) != len(tree.lineage[opposite]))
    return Pair(one, other, junction, length, tree.distance(one.start, other.start), cost)


def find_pairs(tree: Tree, limbs: list[Limb], slack: float) -> list[Pair]:
    """The likeliest first. `slack` is how many times as long as its opposite a segment may be."""
    pairs = []
    for one, other in combinations(limbs, 2):
        if (
            one.start != other.start
            and 1 / slack < one.upper / other.upper < slack
            and 1 / slack < one.lower / other.lower < slack
        ):
            pair = pair_up(tree, one, other)
            apart = pair.junction not in (-1, one.start, other.start)
            if apart and MIN_WIDTH < pair.width / pair.length < MAX_WIDTH and pair.cost < MAX_PAIR_COST:
                pairs.append(pair)
    return sorted(pairs, key=rank)[:MAX_PAIRS]
