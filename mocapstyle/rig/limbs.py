"""Find two legs and two arms in a posed skeleton.

Every run of two long, rigid segments could be a limb. Limbs are paired by symmetry, and pairs are joined into the body
whose proportions are most nearly human. Costs are squared deviations, in log ratios, from a typical adult.
"""

import math
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from mocapstyle.motion.vectors import dot
from mocapstyle.rig.hints import suggests
from mocapstyle.rig.tree import Tree

MAX_LIMBS = 240
MAX_PAIRS = 48
PLAIN_COST, MAX_COST = 5.0, 20.0
SIZE_REWARD = 4.0  # fingers and hair also come in pairs, but smaller


class Limb(NamedTuple):
    start: int  # hip or shoulder
    middle: int  # knee or elbow
    end: int  # ankle or wrist
    upper: float
    lower: float
    cost: float = 0.0

    @property
    def length(self) -> float:
        return self.upper + self.lower


class Pair(NamedTuple):
    one: Limb
    other: Limb
    junction: int
    length: float
    width: float
    cost: float


class Figure(NamedTuple):
    legs: Pair
    arms: Pair
    cost: float


def _off(ratio: float, usual: float, spread: float) -> float:
    return (math.log(max(ratio, 1e-6) / usual) / spread) ** 2 / 2


def _segments(tree: Tree, start: int, most: float) -> Iterator[tuple[int, float, float]]:
    """(end, length, cost) of each rigid run of bones from `start`. Twist and roll joints may lie inside it."""
    pending = [(child, 0.0, 0) for child in tree.children[start]]
    while pending:
        end, cost, inside = pending.pop()
        if cost >= most or not tree.rigid[end]:
            continue
        yield end, tree.distance(start, end), cost
        below = tree.children[end]
        forks = len(below) > 1 and not _stops_short(tree, end)
        for child in below if inside < 4 else []:
            if tree.swing[child] < 12 and tree.bend[child] < 35:
                kink = (tree.bend[child] / 25) ** 2 + (tree.swing[child] / 6) ** 2
                pending.append((child, cost + 0.1 + kink + forks * min(len(below) - 1, 3), inside + 1))


def _stops_short(tree: Tree, point: int) -> bool:
    """Whether every bone runs dead straight through this point, as through a twist joint."""
    below = tree.children[point]
    for child in below:
        if tree.bend[child] >= 1 or tree.is_end(child):
            return False
    return bool(below)


def _limbs(tree: Tree, points: list[int], most: float) -> list[Limb]:
    """Those that cost less than `most`."""
    segments = {point: list(_segments(tree, point, most)) for point in points if tree.children[point]}
    limbs = []
    for start, uppers in segments.items():
        for middle, upper, upper_cost in uppers if tree.parent[start] >= 0 else []:
            for end, lower, lower_cost in segments.get(middle, []):
                if not 0.35 * upper < lower < 2.2 * upper:
                    continue
                cost = upper_cost + lower_cost + 3 * tree.is_end(end)
                if cost >= most or (cost := cost + _off(lower / upper, 0.92, 0.28)) >= most:
                    continue
                cost += _stops_short(tree, end) + 0.5 * _stops_short(tree, middle)
                # A hand or foot is short, though it may hold a long prop.
                below = tree.children[end]
                beyond = min(tree.length[each] + tree.reach[each] for each in below) if below[2:] else tree.reach[end]
                cost += min(4.0, 8 * max(0.0, beyond / (upper + lower) - 0.45))
                cost += tree.depth[end] + 1 < min(tree.depth[tree.parent[end]], 3)  # a thumb beside the hand
                cost += 0.5 * (tree.swing[tree.lineage[end][len(tree.lineage[middle])]] < 3)  # an elbow or knee bends
                if cost < most:
                    limbs.append(Limb(start, middle, end, upper, lower, cost))
    return sorted(limbs, key=lambda limb: limb.cost - SIZE_REWARD * math.log(limb.length))


def pair_up(tree: Tree, one: Limb, other: Limb) -> Pair:
    length, width = (one.length + other.length) / 2, tree.distance(one.start, other.start)
    cost = (one.cost + other.cost) / 2 + _off(one.upper / other.upper, 1, 0.25) + _off(one.lower / other.lower, 1, 0.25)
    junction = tree.junction(one.start, other.start)
    cost += _off(
        (tree.distance(junction, one.start) + 0.05 * length) / (tree.distance(junction, other.start) + 0.05 * length),
        1,
        0.25,
    )
    cost += sum(3 * (len(tree.lineage[a]) != len(tree.lineage[b])) for a, b in zip(one[:3], other[:3], strict=True))
    return Pair(one, other, junction, length, width, cost)


def _pairs(tree: Tree, limbs: list[Limb], slack: float) -> list[Pair]:
    """`slack` is how much longer a bone may be than its opposite."""
    pairs = []
    for one, other in combinations(limbs, 2):
        if (
            one.start != other.start
            and 1 / slack < one.upper / other.upper < slack
            and 1 / slack < one.lower / other.lower < slack
        ):
            pair = pair_up(tree, one, other)
            apart = pair.junction not in (-1, one.start, other.start)
            if apart and 0.04 < pair.width / pair.length < 1.5 and pair.cost < 0.7 * MAX_COST:
                pairs.append(pair)
    return sorted(pairs, key=lambda pair: pair.cost - SIZE_REWARD * math.log(pair.length))[:MAX_PAIRS]


def _role_cost(tree: Tree, pair: Pair, middle: str, end: str, width: float) -> float:
    named = sum(suggests(tree.words[limb.middle], middle) + suggests(tree.words[limb.end], end) for limb in pair[:2])
    return pair.cost + _off(pair.width / pair.length, width, 0.5) + 0.5 * (4 - named)


def _figures(tree: Tree, pairs: list[Pair]) -> Iterator[Figure]:
    as_legs = [_role_cost(tree, pair, "knee", "ankle", 0.24) for pair in pairs]
    as_arms = [_role_cost(tree, pair, "elbow", "wrist", 0.65) for pair in pairs]
    for (i, legs), (j, arms) in permutations(enumerate(pairs), 2):
        if legs.junction == arms.junction or not 0.25 < arms.length / legs.length < 1.6:
            continue
        top = tree.junction(legs.junction, arms.junction)
        starts = {legs.one.start, legs.other.start, arms.one.start, arms.other.start}
        if top < 0 or len(starts) < 4 or not all(starts.isdisjoint(tree.lineage[start][:-1]) for start in starts):
            continue
        trunk = sum(tree.distance(leg.start, arm.start) for leg in legs[:2] for arm in arms[:2]) / 4
        cost = (
            as_legs[i] + as_arms[j] + _off(arms.length / legs.length, 0.63, 0.28) + _off(trunk / legs.length, 0.65, 0.3)
        )
        cost += 2 * (top == arms.junction)  # rigs are seldom rooted at the chest
        if cost < MAX_COST:
            yield Figure(legs, arms, cost)


def _is_square(tree: Tree, figure: Figure) -> bool:
    """Whether the line of the shoulders mostly runs with that of the hips, as a neck paired with a tail does not."""
    hips, shoulders = (tree.direction(pair.one.start, pair.other.start) for pair in figure[:2])
    return abs(dot(hips, shoulders).mean()) > 0.3


def _best_figure(tree: Tree, limbs: list[Limb], slack: float) -> Figure | None:
    ranked = sorted(
        _figures(tree, _pairs(tree, limbs, slack)),
        key=lambda figure: figure.cost - SIZE_REWARD * math.log(figure.legs.length),
    )
    return next((figure for figure in ranked if _is_square(tree, figure)), None)


def find_figures(tree: Tree) -> list[Figure]:
    """The best two legs and two arms of each character, in the file's order."""
    found = []
    points = list(tree.parent)
    while len(points) >= 14:
        # Most rigs are plainly human and nearly symmetric, which a small search shows at a tenth of the cost.
        best = _best_figure(tree, _limbs(tree, points, PLAIN_COST / 2)[:32], 1.25)
        if not (best and best.cost < PLAIN_COST):
            best = _best_figure(tree, _limbs(tree, points, math.inf)[:MAX_LIMBS], 1.67)
        if best is None:
            break
        found.append(best)
        top = tree.junction(best.legs.junction, best.arms.junction)
        points = [point for point in points if top not in tree.lineage[point]]
    return sorted(found, key=lambda figure: figure.legs.junction)
