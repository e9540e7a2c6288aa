"""Tell animals and hands, which also have pairs of limbs, from people."""

import numpy as np

from mocapstyle.motion.vectors import dot, unit
from mocapstyle.rig.figures import Figure, top_of
from mocapstyle.rig.limbs import Pair
from mocapstyle.rig.tree import Tree

# On all fours, as cosines: the legs are square to the trunk, and point the same way as the arms.
MAX_TRUNK_LEG_COSINE = 0.65
MIN_ARM_LEG_COSINE = 0.3
QUADRUPED_SHARE = 0.7  # of the sampled poses

# Ratios of lengths at which a trait is present.
SPARE_TO_LIMB = 0.5
FINGER_TO_FINGER = 0.75
LONG_ARM_TO_LEG = 0.85
TINY_ARM_TO_LEG = 0.38
NARROW_SHOULDERS_TO_HIPS = 1.2
LONG_NECK_TO_TRUNK = 0.85
HOCK_TO_SHIN = 0.6

# More legs than four. Unlike a skirt or a cape, each is sharply bent between two long bones.
MIN_EXTRA_LEGS = 3  # a person may have two wings
EXTRA_BONE_TO_LEG = 0.25
MIN_EXTRA_BEND = 30  # degrees

MAX_ERECT_COSINE = -0.9  # between the trunk and the legs, in a person's rest pose
QUADRUPED_TRAITS = 2  # that make an animal of a figure on all fours
BIPED_TRAITS = 4  # and of any other


def _spare_branches(tree: Tree, pair: Pair, used: set[int]) -> list[int]:
    """Long chains that leave the pair's junction, or the point above it, and lead to no limb."""
    return [
        child
        for point in tree.lineage[pair.junction][-2:]
        for child in tree.children[point]
        if child not in used and tree.rigid[child] and tree.reach[child] > SPARE_TO_LIMB * pair.length
    ]


def _stance(posed: np.ndarray, figure: Figure) -> tuple[np.ndarray, np.ndarray]:
    """The cosines (poses,) of the legs with the trunk and with the arms, for positions (poses, nodes, 3)."""

    def starts(pair: Pair) -> np.ndarray:
        return posed[:, pair.one.start] + posed[:, pair.other.start]

    def direction(pair: Pair) -> np.ndarray:
        return unit(posed[:, pair.one.end] + posed[:, pair.other.end] - starts(pair))

    trunk = unit(starts(figure.arms) - starts(figure.legs))
    legs = direction(figure.legs)
    return dot(trunk, legs), dot(legs, direction(figure.arms))


def _on_all_fours(posed: np.ndarray, figure: Figure) -> np.ndarray:
    with_trunk, with_arms = _stance(posed, figure)
    return (np.abs(with_trunk) < MAX_TRUNK_LEG_COSINE) & (with_arms > MIN_ARM_LEG_COSINE)


def _extra_legs(tree: Tree, figure: Figure, used: set[int]) -> int:
    """Those on the figure's trunk, beside its own four limbs."""
    trunk = {point for limb in figure.limbs for point in tree.lineage[limb.start][:-1]}
    trunk -= set(tree.lineage[top_of(tree, figure)][:-2])
    long = EXTRA_BONE_TO_LEG * figure.legs.length
    knees = {
        tree.parent[point]
        for point, lineage in tree.lineage.items()
        if len(lineage) > 2
        and min(tree.length[point], tree.length[tree.parent[point]]) > long
        and tree.bend[point] > MIN_EXTRA_BEND
        and point not in used
        and next((above for above in reversed(lineage) if above in used), None) in trunk
    }
    return sum(knees.isdisjoint(tree.lineage[knee][:-1]) for knee in knees)


def why_not_human(tree: Tree, figure: Figure, head: int) -> str | None:
    """One trait proves nothing, as people crawl and characters have tails; several together do."""
    legs = figure.legs
    arms = figure.arms
    used = {point for end in (head, *(limb.end for limb in figure.limbs)) for point in tree.lineage[end]}
    beside_legs = _spare_branches(tree, legs, used)
    beside_arms = _spare_branches(tree, arms, used)
    if len(beside_legs) >= 2 and len(beside_arms) >= 2 and arms.length > FINGER_TO_FINGER * legs.length:
        return "its limbs fan out in bunches, like fingers or an insect's legs"
    if arms.length > FINGER_TO_FINGER * legs.length and _extra_legs(tree, figure, used) >= MIN_EXTRA_LEGS:
        return "it has more legs than four, like an insect or a spider"
    trunk = tree.distance(legs.one.start, arms.one.start)
    foot = tree.length[tree.longest_child(legs.one.end)] if tree.children[legs.one.end] else 0.0
    traits = {
        "a tail": bool(beside_legs),
        "forelegs as long as its hind legs": arms.length > LONG_ARM_TO_LEG * legs.length,
        "tiny forelimbs": arms.length < TINY_ARM_TO_LEG * legs.length,
        "shoulders no wider than its hips": arms.width < NARROW_SHOULDERS_TO_HIPS * legs.width,
        "a long neck": tree.distance(arms.junction, head) > LONG_NECK_TO_TRUNK * trunk,
        "hocks": foot > HOCK_TO_SHIN * legs.one.lower,
    }
    found = [trait for trait, present in traits.items() if present]
    if not found:
        return None
    rest = tree.skeleton.rest[None, ..., 3]
    is_erect_at_rest = _stance(rest, figure)[0][0] < MAX_ERECT_COSINE
    if not is_erect_at_rest and _on_all_fours(tree.posed, figure).mean() > QUADRUPED_SHARE:
        if len(found) >= QUADRUPED_TRAITS or _on_all_fours(rest, figure)[0]:
            return f"its trunk lies square to its legs, and it has {' and '.join(found)}"
    elif len(found) >= BIPED_TRAITS:
        return f"it has {' and '.join(found)}"
    return None
