"""Join two pairs of limbs into the figure whose proportions are most nearly human. Costs are as in `limbs`."""

import math
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from mocapstyle.motion.vectors import dot, unit
from mocapstyle.rig.hints import suggests
from mocapstyle.rig.limbs import SIZE_REWARD, Limb, LogNormal, Pair, find_limbs, find_pairs
from mocapstyle.rig.tree import Tree

ARM = ("shoulder", "elbow", "wrist")
LEG = ("hip", "knee", "ankle")


class Build(NamedTuple):
    """The proportions of one kind of figure."""

    cost: float
    hip_width: LogNormal  # as a share of a leg's length
    shoulder_width: LogNormal  # as a share of an arm's length
    arm_to_leg: LogNormal
    trunk_to_leg: LogNormal


ADULT = Build(0.0, LogNormal(0.24, 0.5), LogNormal(0.65, 0.5), LogNormal(0.63, 0.28), LogNormal(0.65, 0.3))
STYLISED = Build(4.0, LogNormal(0.6, 0.5), LogNormal(0.8, 0.5), LogNormal(1.1, 0.35), LogNormal(1.2, 0.35))
MIN_ARM_TO_LEG = 0.25
MAX_ARM_TO_LEG = 2.5
UNNAMED_JOINT_COST = 0.5  # for each elbow, wrist, knee or ankle whose name does not say so
MISNAMED_PAIR_COST = 3.0  # for legs that are named as arms, or arms as legs
CHEST_ROOT_COST = 2.0  # rigs are seldom rooted at the chest
HEADLESS_COST = 6.0
MAX_HUB_COSINE = -0.5  # if all four limbs leave one point: between the ways from it to the hips and to the shoulders
MIN_SQUARENESS = 0.3  # the mean cosine between the lines of the hips and of the shoulders
MIN_POINTS = 14  # twelve in the limbs, a trunk and a head


class Search(NamedTuple):
    """How widely to look."""

    max_limb_cost: float
    max_limbs: int
    slack: float  # how many times as long as its opposite a segment may be
    max_cost: float
    builds: tuple[Build, ...]


# Most rigs are plainly human and nearly symmetric, which a narrow search shows in a tenth of the time.
NARROW = Search(max_limb_cost=2.5, max_limbs=32, slack=1.25, max_cost=5.0, builds=(ADULT,))
WIDE = Search(max_limb_cost=math.inf, max_limbs=240, slack=1.67, max_cost=20.0, builds=(ADULT, STYLISED))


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


def is_misnamed(tree: Tree, pair: Pair, own: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether both limbs have joints that are named for the `other` kind of limb, and none for their `own`."""
    names = [" ".join(tree.words[point] for point in limb.points) for limb in pair.limbs]
    return all(suggests(words, *other) and not suggests(words, *own) for words in names)


def _role_cost(tree: Tree, pair: Pair, own: tuple[str, ...], other: tuple[str, ...]) -> float:
    """For the pair as arms, or as legs."""
    _, middle, end = own
    unnamed = sum(
        (not suggests(tree.words[limb.middle], middle)) + (not suggests(tree.words[limb.end], end))
        for limb in pair.limbs
    )
    return pair.cost + UNNAMED_JOINT_COST * unnamed + MISNAMED_PAIR_COST * is_misnamed(tree, pair, own, other)


def _build_cost(build: Build, legs: Pair, arms: Pair, trunk: float) -> float:
    widths = build.hip_width.cost(legs.width / legs.length) + build.shoulder_width.cost(arms.width / arms.length)
    lengths = build.arm_to_leg.cost(arms.length / legs.length) + build.trunk_to_leg.cost(trunk / legs.length)
    return build.cost + widths + lengths


def neck_branches(tree: Tree, legs: Pair, arms: Pair) -> list[int]:
    """The first points of the chains that could be the neck. It may leave the spine a joint away from the shoulders."""
    chest = arms.junction
    limbs = {point for limb in (*legs.limbs, *arms.limbs) for point in tree.lineage[limb.start]}
    near = {chest, *tree.path(chest, legs.junction)[:2]}
    near |= {point for arm in arms.limbs for point in tree.path(chest, arm.start)[:-1]}
    return [
        child for point in sorted(near) for child in tree.children[point] if child not in limbs and tree.rigid[child]
    ]


def _has_head(tree: Tree, legs: Pair, arms: Pair) -> bool:
    """Whether a neck starts nearer to the shoulders than to the hips, as it does not on a figure taken upside down."""
    return any(
        tree.distance(point, arms.one.start) < tree.distance(point, legs.one.start)
        for point in neck_branches(tree, legs, arms)
    )


def _is_hub(tree: Tree, legs: Pair, arms: Pair) -> bool:
    """Whether the one point that all four limbs leave lies between the hips and the shoulders, as in OpenNI's rig."""
    hub = legs.junction
    down = unit(tree.direction(hub, legs.one.start) + tree.direction(hub, legs.other.start))
    up = unit(tree.direction(hub, arms.one.start) + tree.direction(hub, arms.other.start))
    return dot(down, up).mean() < MAX_HUB_COSINE


def _are_separate(tree: Tree, legs: Pair, arms: Pair) -> bool:
    """Whether no limb shares its start with another, or hangs from it."""
    starts = {legs.one.start, legs.other.start, arms.one.start, arms.other.start}
    return len(starts) == 4 and all(starts.isdisjoint(tree.lineage[start][:-1]) for start in starts)


def _figures(tree: Tree, pairs: list[Pair], builds: tuple[Build, ...]) -> Iterator[Figure]:
    as_legs = [_role_cost(tree, pair, LEG, ARM) for pair in pairs]
    as_arms = [_role_cost(tree, pair, ARM, LEG) for pair in pairs]
    for (i, legs), (j, arms) in permutations(enumerate(pairs), 2):
        if not MIN_ARM_TO_LEG < arms.length / legs.length < MAX_ARM_TO_LEG or not _are_separate(tree, legs, arms):
            continue
        top = tree.junction(legs.junction, arms.junction)
        if top < 0:
            continue
        trunk = sum(tree.distance(leg.start, arm.start) for leg in legs.limbs for arm in arms.limbs) / 4
        cost = as_legs[i] + as_arms[j] + CHEST_ROOT_COST * (top == arms.junction)
        cost += min(_build_cost(build, legs, arms, trunk) for build in builds)
        if cost < WIDE.max_cost and (legs.junction != arms.junction or _is_hub(tree, legs, arms)):
            yield Figure(legs, arms, cost + HEADLESS_COST * (not _has_head(tree, legs, arms)))


def _is_square(tree: Tree, figure: Figure) -> bool:
    """Whether the line of the shoulders mostly runs with that of the hips, as a neck paired with a tail does not."""
    hips = tree.direction(figure.legs.one.start, figure.legs.other.start)
    shoulders = tree.direction(figure.arms.one.start, figure.arms.other.start)
    return abs(dot(hips, shoulders).mean()) > MIN_SQUARENESS


def _best_figure(tree: Tree, points: list[int], search: Search) -> Figure | None:
    limbs = find_limbs(tree, points, search.max_limb_cost)[: search.max_limbs]
    figures = _figures(tree, find_pairs(tree, limbs, search.slack), search.builds)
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
