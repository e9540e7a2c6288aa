"""A take that is stored as keyframed curves on the nodes of a scene, as in FBX and glTF."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mocapstyle.formats.curves import CurveSet, Property
from mocapstyle.formats.take import Take
from mocapstyle.motion.kinematics import parts_to_transforms
from mocapstyle.motion.rotations import quaternions_to_matrices


class Placement(NamedTuple):
    """Local transforms in their parts. A node is scaled first, then rotated, then translated."""

    translations: np.ndarray  # (..., nodes, 3)
    rotations: np.ndarray  # (..., nodes, 3, 3)
    scales: np.ndarray  # (..., nodes, 3)

    def to_transforms(self) -> np.ndarray:
        """(..., nodes, 3, 4)"""
        return parts_to_transforms(self.rotations * self.scales[..., None, :], self.translations)


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyedTake(Take):
    defaults: Placement  # of every node, for each property that has no curve
    curves: list[CurveSet]
    start: float  # the time of frame 0, in seconds

    @cached_property
    def _animated(self) -> frozenset[int]:
        return frozenset(node for curves in self.curves for node in curves.nodes.tolist())

    def animates(self, nodes: list[int]) -> bool:
        return not self._animated.isdisjoint(nodes)

    def local_transforms(self, frames: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        times = self.start + frames / self.fps
        places = np.full(len(self.skeleton.names), -1)
        places[nodes] = np.arange(len(nodes))
        placement = Placement(*(part[None, nodes].repeat(len(frames), axis=0) for part in self.defaults))
        for curves in self.curves:
            wanted = np.flatnonzero(places[curves.nodes] >= 0)
            values = curves.evaluate(times, wanted)
            targets = places[curves.nodes[wanted]]
            if curves.property is Property.ROTATION:
                placement.rotations[:, targets] = quaternions_to_matrices(values)
            elif curves.property is Property.TRANSLATION:
                placement.translations[:, targets] = values
            else:
                placement.scales[:, targets] = values
        return placement.to_transforms()
