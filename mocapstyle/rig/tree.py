"""A file's skeleton as it looks when posed: the points, bones and bends that the mapper reasons about."""

import math

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.formats.bvh.take import Take
from mocapstyle.motion import points
from mocapstyle.motion.kinematics import base_offsets, locate, spread_rows
from mocapstyle.motion.vectors import angle, norm, unit


@compiled(fastmath=True)
def _direction(posed: np.ndarray, a: int, b: int) -> np.ndarray:
    out = np.empty((len(posed), 3))
    for frame in range(len(posed)):
        bone = points.between(posed, frame, a, b)
        for axis in range(3):
            out[frame, axis] = bone[axis] / (points.length(bone) + 1e-12)
    return out


class Tree:
    """Nodes that sit on their parent are merged into it; the rest are *points*, known by their node numbers."""

    def __init__(self, take: Take) -> None:
        self.take = take
        self.skeleton = skeleton = take.skeleton
        self.offsets = base_offsets(take)
        self.rows = spread_rows(take)
        nodes = np.arange(len(skeleton.parents))
        self.posed = locate(take, self.offsets, self.rows, nodes, np.zeros((len(nodes), 3)))
        parents = np.array(skeleton.parents)
        above = np.where(parents < 0, nodes, parents)
        bones = self.posed - self.posed[:, above]
        lengths = np.sort(norm(bones), axis=0)
        length = lengths[len(lengths) // 2]
        self.directions = unit(bones)
        self.length: list[float] = length.tolist()
        self.rigid: list[bool] = (lengths[-1 - len(lengths) // 8] - lengths[len(lengths) // 8] <= 0.3 * length).tolist()
        tiny = 0.02 * np.sort(length)[3 * len(length) // 4]

        self.point: list[int] = []  # for each node, the point that it belongs to
        self.parent: dict[int, int] = {}
        self.children: dict[int, list[int]] = {}
        self.lineage: dict[int, tuple[int, ...]] = {}  # from the root down to the point itself
        self.words: dict[int, str] = {}  # the names merged into each point, in lower case
        for node, parent in enumerate(skeleton.parents):
            upper = self.point[parent] if parent >= 0 else -1
            if upper >= 0 and self.length[node] <= tiny:
                self.point.append(upper)
                self.words[upper] += " " + skeleton.names[node].lower()
                continue
            self.point.append(node)
            self.parent[node], self.children[node], self.words[node] = upper, [], skeleton.names[node].lower()
            self.lineage[node] = (*self.lineage.get(upper, ()), node)
            if upper >= 0:
                self.children[upper].append(node)

        self.reach = dict.fromkeys(self.parent, 0.0)  # the longest run of bones below each point
        self.depth = dict.fromkeys(self.parent, 0)  # and the most bones in a run
        for point, upper in reversed(self.parent.items()):
            if upper >= 0:
                self.reach[upper] = max(self.reach[upper], self.reach[point] + self.length[point])
                self.depth[upper] = max(self.depth[upper], self.depth[point] + 1)

        # In degrees, between the bone that ends at each point and the bone before it.
        bends = np.degrees(angle(self.directions, self.directions[:, np.array(self.point)[above]]))
        self.bend: list[float] = bends.mean(axis=0).tolist()
        self.swing: list[float] = np.ptp(bends, axis=0).tolist()
        self._middle = self.posed[len(self.posed) // 2].tolist()

    def distance(self, a: int, b: int) -> float:
        """Between two points, in one typical frame."""
        return math.dist(self._middle[a], self._middle[b])

    def direction(self, a: int, b: int) -> np.ndarray:
        """(sampled frames, 3)"""
        return _direction(self.posed, a, b)

    def zero_pose(self) -> np.ndarray:
        """(nodes, 3) with no joint turned. On many rigs this is no human pose, so it is never the only evidence."""
        pose = self.skeleton.offsets.copy()
        for node, parent in enumerate(self.skeleton.parents):
            if parent >= 0:
                pose[node] += pose[parent]
        return pose

    def is_end(self, point: int) -> bool:
        return not self.skeleton.names[point]

    def junction(self, a: int, b: int) -> int:
        """The lowest point above both, or -1."""
        common = -1
        for one, other in zip(self.lineage[a], self.lineage[b], strict=False):
            if one != other:
                break
            common = one
        return common

    def path(self, a: int, b: int) -> list[int]:
        """The points from `a` to `b`, both included."""
        depth = len(self.lineage[self.junction(a, b)])
        return [*reversed(self.lineage[a][depth - 1 :]), *self.lineage[b][depth:]]

    def longest_child(self, point: int) -> int:
        return max(self.children[point], key=lambda child: self.length[child] + self.reach[child])
