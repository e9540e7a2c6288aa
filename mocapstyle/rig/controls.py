"""Undo what riggers add for animators: control bones beside the body, and feet or hands that hang from the root.

Each function gives new parents for some nodes. A parent of -1 cuts a branch loose.
"""

from functools import lru_cache

import numpy as np

from mocapstyle.formats.take import Skeleton
from mocapstyle.motion.vectors import median, norm
from mocapstyle.rig.hints import is_control, side, suggests
from mocapstyle.rig.limbs import MAX_LOWER_TO_UPPER, MIN_LOWER_TO_UPPER
from mocapstyle.rig.tree import Tree

MIN_DEFORMING = 12  # nodes; fewer are props on a skeleton that has no skin
LIMB_NODES = 3  # a smaller branch could not be taken for a limb
MAX_LOOSE_DEPTH = 4  # bones below a loose foot or hand
MAX_HOSTS = 24  # that are tried; a face may have hundreds of joints that move freely
MIN_HOST_DEPTH = 2  # bones from the loose joint's parent down to its knee or elbow
MAX_TIP_GAP = 0.35  # between a loose joint and the tip of the shin or forearm, as a share of that bone
MAX_WOBBLE = 0.03  # the median change in its distance from the knee or elbow, as a share of that distance
NEARNESS_WEIGHT = 0.01  # beside that change, which in a still pose tells nothing
_EXTREMITIES = ("ankle", "wrist", "toe", "head")


@lru_cache(maxsize=32)
def named_controls(skeleton: Skeleton) -> frozenset[int]:
    """The nodes that are named as controls, and have only others of the kind and bare tips below them."""
    nodes = range(len(skeleton.names))
    inner = set(skeleton.parents)
    body = [node for node in nodes if node in inner and not is_control(skeleton.names[node])]
    carrying = set(skeleton.with_ancestors(body))
    controls: set[int] = set()
    for node, parent in enumerate(skeleton.parents):
        if node not in carrying and (parent in controls or is_control(skeleton.names[node])):
            controls.add(node)
    return frozenset(controls)


def idle_branches(skeleton: Skeleton) -> list[int]:
    """The first node of each long branch that moves no mesh, and leaves the skeleton beside one that does."""
    if len(skeleton.deforming) < MIN_DEFORMING:
        return []
    working = set(skeleton.with_ancestors(skeleton.deforming))
    forks = {skeleton.parents[node] for node in working}
    sizes = [1] * len(skeleton.parents)
    for node, parent in reversed(list(enumerate(skeleton.parents))):
        if parent >= 0:
            sizes[parent] += sizes[node]
    return [
        node
        for node, parent in enumerate(skeleton.parents)
        if node not in working and parent in forks and sizes[node] >= LIMB_NODES
    ]


def cut_controls(skeleton: Skeleton) -> dict[int, int]:
    """Control bones fall apart altogether. An idle branch stays whole, as it may be a character that has no skin."""
    return dict.fromkeys([*named_controls(skeleton), *idle_branches(skeleton)], -1)


def join_loose_ends(tree: Tree) -> dict[int, int]:
    """Put each foot or hand that an IK rig parents to the root back on its shin or forearm, in place of any tip."""
    controls = named_controls(tree.skeleton)
    loose_ends = [point for point in tree.parent if point not in controls and _may_be_loose(tree, point)]
    hosts = _chain_ends(tree) if loose_ends else []
    parents: dict[int, int] = {}
    for loose in loose_ends:
        # A host takes one loose joint, and never hangs from one itself, so that no loop can form.
        free = [
            host for host in hosts if parents.keys().isdisjoint(tree.lineage[host]) and host not in parents.values()
        ]
        misfits = {host: _misfit(tree, loose, host) for host in free if _is_beside(tree, loose, host)}
        host = min(misfits, key=misfits.__getitem__, default=None)
        if host is not None and misfits[host] < np.inf and loose not in parents:
            parents |= dict.fromkeys(tree.children[host], -1) | {loose: host}
    return parents


def _may_be_loose(tree: Tree, point: int) -> bool:
    """Whether it is a short branch beside others, which either moves freely or is named as a foot or hand."""
    parent = tree.parent[point]
    if tree.depth[point] > MAX_LOOSE_DEPTH or (parent >= 0 and len(tree.children[parent]) == 1) or tree.is_end(point):
        return False
    return not tree.rigid[point] or suggests(tree.words[point], "ankle", "wrist")


def _chain_ends(tree: Tree) -> list[int]:
    """The points that could be a knee or elbow with nothing on it, or only a bare tip. The longest bones come first."""
    ends = [
        point
        for point, below in tree.children.items()
        if len(below) <= 1
        and all(tree.depth[tip] == 0 or tree.is_end(tip) for tip in below)
        and not tree.is_end(point)
        and not any(suggests(tree.words[each], *_EXTREMITIES) for each in (*tree.lineage[point], *below))
    ]
    return sorted(ends, key=tree.length.__getitem__, reverse=True)[:MAX_HOSTS]


def _is_beside(tree: Tree, loose: int, host: int) -> bool:
    """Whether the host lies well down another branch of the loose joint's parent, and on the same side."""
    above = tree.lineage[loose][:-1]
    lineage = tree.lineage[host]
    is_beside = lineage[: len(above)] == above and loose not in lineage
    same_side = side(tree.skeleton.names[loose]) * side(tree.skeleton.names[host]) >= 0
    return is_beside and same_side and len(lineage) >= len(above) + MIN_HOST_DEPTH


def _misfit(tree: Tree, loose: int, host: int) -> float:
    """Lower is better; infinite if the loose joint does not follow the host."""
    distances = norm(tree.posed[:, loose] - tree.posed[:, host])
    length = float(median(distances))
    if not MIN_LOWER_TO_UPPER * tree.length[host] < length < MAX_LOWER_TO_UPPER * tree.length[host]:
        return np.inf
    wobble = float(median(np.abs(distances - length))) / length
    for tip in tree.children[host]:
        gap = float(median(norm(tree.posed[:, loose] - tree.posed[:, tip]))) / tree.length[tip]
        if gap < MAX_TIP_GAP:
            return NEARNESS_WEIGHT * gap
        if tree.skeleton.names[tip]:  # whereas an End Site's length is often arbitrary
            return np.inf
    is_knee_or_elbow = suggests(tree.words[host], "knee", "elbow") or bool(tree.swing[host] and not tree.rigid[loose])
    return wobble + NEARNESS_WEIGHT * length / tree.length[host] if is_knee_or_elbow and wobble < MAX_WOBBLE else np.inf
