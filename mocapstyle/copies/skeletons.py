"""Whether two takes are on one skeleton, whatever their formats add to it."""

from collections import Counter

import numpy as np

from mocapstyle.formats.baked import bone_nodes, node_names
from mocapstyle.formats.take import Skeleton, Take
from mocapstyle.motion.vectors import TINY, norm

SAME_PLACE = 0.002  # of the skeleton's size: about 3 mm, and more than rounding in a file explains


def _nodes_by_name(skeleton: Skeleton) -> dict[tuple[str, int], int]:
    """By the name that each has in any format, and its number among the nodes of that name."""
    counts: Counter[str] = Counter()
    nodes = {}
    for node, name in enumerate(node_names(skeleton)):
        nodes[name, counts[name]] = node
        counts[name] += 1
    return nodes


def shared_nodes(one: Take, other: Take) -> tuple[list[int], list[int]]:
    ours = _nodes_by_name(one.skeleton)
    theirs = _nodes_by_name(other.skeleton)
    names = [name for name in ours if name in theirs]
    return [ours[name] for name in names], [theirs[name] for name in names]


def _shared_parents(skeleton: Skeleton, shared: list[int]) -> list[int]:
    """For each of the `shared` nodes, its parent's place among them, or -1."""
    places = {node: place for place, node in enumerate(shared)}
    return [places.get(skeleton.parents[node], -1) for node in shared]


def own_nodes(skeleton: Skeleton, shared: list[int]) -> list[int]:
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
    ours, theirs = shared_nodes(one, other)
    if not ours or _has_own_bones(one.skeleton, ours) or _has_own_bones(other.skeleton, theirs):
        return False
    return _shared_parents(one.skeleton, ours) == _shared_parents(other.skeleton, theirs)


def body_size(places: np.ndarray) -> float:
    """The usual diagonal of the box around `places` (frames, nodes, 3)."""
    return float(np.median(norm(np.ptp(places, axis=1))))


def _bone_lengths(take: Take, nodes: list[int]) -> np.ndarray:
    """(frames, nodes): from each of these nodes to its parent in some frames, in the skeleton's size. A root has 0."""
    places = take.positions(take.numbers[take.sample_rows()])
    parents = [node if (parent := take.skeleton.parents[node]) < 0 else parent for node in nodes]
    return norm(places[:, nodes] - places[:, parents]) / (body_size(places[:, nodes]) + TINY)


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
    our_nodes, their_nodes = shared_nodes(one, other)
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
