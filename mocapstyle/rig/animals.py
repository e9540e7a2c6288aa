"""Tell animals and hands, which also have pairs of limbs, from people."""

import numpy as np

from mocapstyle.motion.vectors import dot, unit
from mocapstyle.rig.limbs import Figure, Pair
from mocapstyle.rig.tree import Tree


def _spare_branches(tree: Tree, pair: Pair, used: set[int]) -> list[int]:
    """Chains that leave the pair's junction, or the point above it, and lead to no limb."""
    near = tree.lineage[pair.junction][-2:]
    return [child for point in near for child in tree.children[point] if child not in used and tree.rigid[child]]


def _on_all_fours(posed: np.ndarray, figure: Figure) -> np.ndarray:
    """For each frame, whether the legs and arms point the same way, square to the trunk."""
    legs, arms = ([limb.start for limb in pair[:2]] for pair in figure[:2])
    feet, hands = ([limb.end for limb in pair[:2]] for pair in figure[:2])
    hips, shoulders = posed[:, legs].mean(axis=1), posed[:, arms].mean(axis=1)
    hind, fore = unit(posed[:, feet].mean(axis=1) - hips), unit(posed[:, hands].mean(axis=1) - shoulders)
    return (np.abs(dot(unit(shoulders - hips), hind)) < 0.65) & (dot(hind, fore) > 0.3)


def why_not_human(tree: Tree, figure: Figure, head: int) -> str | None:
    """One trait proves nothing, as people crawl and characters have tails; several together do."""
    legs, arms = figure.legs, figure.arms
    used = {point for end in (head, *(limb.end for limb in (*legs[:2], *arms[:2]))) for point in tree.lineage[end]}
    spare = [
        [child for child in _spare_branches(tree, pair, used) if tree.reach[child] > 0.5 * pair.length]
        for pair in (legs, arms)
    ]
    if all(len(branches) >= 2 for branches in spare) and arms.length > 0.75 * legs.length:
        return "its limbs fan out in bunches, like fingers or an insect's legs"
    trunk = tree.distance(legs.one.start, arms.one.start)
    foot = tree.length[tree.longest_child(legs.one.end)] if tree.children[legs.one.end] else 0.0
    traits = {
        "a tail": bool(spare[0]),
        "forelegs as long as its hind legs": arms.length > 0.85 * legs.length,
        "tiny forelimbs": arms.length < 0.38 * legs.length,
        "shoulders no wider than its hips": arms.width < 1.2 * legs.width,
        "a long neck": tree.distance(arms.junction, head) > 0.85 * trunk,
        "hocks": foot > 0.6 * legs.one.lower,
    }
    found = [trait for trait, present in traits.items() if present]
    if found and _on_all_fours(tree.posed, figure).mean() > 0.7:
        if len(found) >= 2 or _on_all_fours(tree.zero_pose()[None], figure)[0]:
            return f"its trunk lies square to its legs, and it has {' and '.join(found)}"
    elif len(found) >= 4:
        return f"it has {' and '.join(found)}"
    return None
