"""Join two pairs of limbs into the figure whose proportions are most nearly human. Costs are as in `limbs`."""

import math
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from mocapstyle.motion.vectors import dot
from mocapstyle.rig.hints import suggests
from mocapstyle.rig.limbs import SIZE_REWARD, Limb, LogNormal, Pair, find_limbs, find_pairs
from mocapstyle.rig.tree import Tree

HIP_WIDTH = LogNormal(0.24, 0.5)  # as a share of a leg's length
SHOULDER_WIDTH = LogNormal(0.65, 0.5)  # as a share of an arm's length
ARM_TO_LEG = LogNormal(0.63, 0.28)
TRUNK_TO_LEG = LogNormal(0.65, 0.3)
MIN_ARM_TO_LEG = 0.25
MAX_ARM_TO_LEG = 1.6
UNNAMED_JOINT_COST = 0.5  # for each elbow, wrist, knee or ankle whose name does not say so
CHEST_ROOT_COST = 2.0  # rigs are seldom rooted at the chest
MIN_SQUARENESS = 0.3  # the mean cosine between the lines of the hips and of the shoulders
MIN_POINTS = 14  # twelve in the limbs, and one where each pair meets


class Search(NamedTuple):
    """How widely to look."""

    max_limb_cost: float
    max_limbs: int
    slack: float  # how many times as long as its opposite a segment may be
    max_cost: float


# Most rigs are plainly human and nearly symmetric, which a narrow search shows in a tenth of the time.
NARROW = Search(max_limb_cost=2.5, max_limbs=32, slack=1.25, max_cost=5.0)
WIDE = Search(max_limb_cost=math.inf, max_limbs=240, slack=1.67, max_cost=20.0)


class Figure(NamedTuple):
    legs: Pair
    arms: Pair
    cost: float

    @property
    def limbs(self) -> tuple[Limb, ...]:
        return *self.legs.limbs, *self.arms.limbs


def top_of(tree: Tree, figure: Figure) -> int:
    """The lowest point that the whole figure hangs from."""
    return tree.junction(figure.legs.junction, figure.arms.junction)


def _role_cost(tree: Tree, pair: Pair, middle: str, end: str, width: LogNormal) -> float:
    unnamed = sum(
        (not suggests(tree.words[limb.middle], middle)) + (not suggests(tree.words[limb.end], end))
        for limb in pair.limbs
    )
    return pair.cost + width.cost(pair.width / pair.length) + UNNAMED_JOINT_COST * unnamed


def _are_separate(tree: Tree, legs: Pair, arms: Pair) -> bool:
    """Whether no limb shares its start with another, or hangs from it."""
    starts = {legs.one.start, legs.other.start, arms.one.start, arms.other.start}
    return len(starts) == 4 and all(starts.isdisjoint(tree.lineage[start][:-1]) for start in starts)


def _figures(tree: Tree, pairs: list[Pair]) -> Iterator[Figure]:
    as_legs = [_role_cost(tree, pair, "knee", "ankle", HIP_WIDTH) for pair in pairs]
    as_arms = [_role_cost(tree, pair, "elbow", "wrist", SHOULDER_WIDTH) for pair in pairs]
    for (i, legs), (j, arms) in permutations(enumerate(pairs), 2):
        if legs.junction == arms.junction or not MIN_ARM_TO_LEG < arms.length / legs.length < MAX_ARM_TO_LEG:
            continue
        top = tree.junction(legs.junction, arms.junction)
        if top < 0 or not _are_separate(tree, legs, arms):
            continue
        trunk = sum(tree.distance(leg.start, arm.start) for leg in legs.limbs for arm in arms.limbs) / 4
        cost = as_legs[i] + as_arms[j] + CHEST_ROOT_COST * (top == arms.junction)
        cost += ARM_TO_LEG.cost(arms.length / legs.length) + TRUNK_TO_LEG.cost(trunk / legs.length)
        if cost < WIDE.max_cost:
            yield Figure(legs, arms, cost)


def _is_square(tree: Tree, figure: Figure) -> bool:
    """Whether the line of the shoulders mostly runs with that of the hips, as a neck paired with a tail does not."""
    hips = tree.direction(figure.legs.one.start, figure.legs.other.start)
    shoulders = tree.direction(figure.arms.one.start, figure.arms.other.start)
    return abs(dot(hips, shoulders).mean()) > MIN_SQUARENESS


def _best_figure(tree: Tree, points: list[int], search: Search) -> Figure | None:
    limbs = find_limbs(tree, points, search.max_limb_cost)[: search.max_limbs]
    figures = _figures(tree, find_pairs(tree, limbs, search.slack))
    ranked = sorted(figures, key=lambda figure: figure.cost - SIZE_REWARD * math.log(figure.legs.length))
    best = next((figure for figure in ranked if _is_square(tree, figure)), None)
    return best if best and best.cost < search.max_cost else None


def find_figures(tree: Tree) -> list[Figure]:
    """The best two legs and two arms of each character, in the file's order."""
    found = []
    points = list(tree.parent)
    while len(points) >= MIN_POINTS:
        best = _best_figure(tree, points, NARROW) or _best_figure(tree, points, WIDE)
        if best is None:
            break
        found.append(best)
        top = top_of(tree, best)
        points = [point for point in points if top not in tree.lineage[point]]
    return sorted(found, key=lambda figure: figure.legs.junction)
