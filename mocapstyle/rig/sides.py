"""Tell left from right. Knees bend backwards and feet point forwards, which gives the front."""

import numpy as np

from mocapstyle.motion.vectors import cross, dot, unit
from mocapstyle.rig.extremities import find_toe
from mocapstyle.rig.figures import Figure
from mocapstyle.rig.hints import side
from mocapstyle.rig.limbs import Limb
from mocapstyle.rig.tree import Tree

# Evidence that the first limb of each pair is the left one is a weighted sum of sines.
KNEE_WEIGHT = 2.0  # beside 1 for the ankle
NAMES_WEIGHT = 0.25
PLUS_X_WEIGHT = 0.01  # most figures face +Z, and so have their left towards +X
MIN_POSE_EVIDENCE = 0.05


def _hinge_axes(tree: Tree, leg: Limb) -> np.ndarray:
    """(samples, 3): towards the figure's left, and longer the more that the knee and ankle are bent."""
    toe = find_toe(tree, leg)
    points = tree.posed[:, [*leg.points, leg.end if toe is None else toe]]
    bones = unit(points[:, 1:] - points[:, :-1])
    knee, ankle = cross(bones[:, :-1], bones[:, 1:]).swapaxes(0, 1)
    return KNEE_WEIGHT * knee - ankle


def left_first(tree: Tree, figure: Figure) -> tuple[Figure, tuple[str, ...]]:
    """The figure with each pair in the order left, right; and notes on any doubt."""
    legs = figure.legs
    arms = figure.arms
    across = tree.direction(legs.other.start, legs.one.start)
    if dot(across, tree.direction(arms.other.start, arms.one.start)).sum() < 0:
        arms = arms.swapped()
    by_pose = dot(_hinge_axes(tree, legs.one) + _hinge_axes(tree, legs.other), across).mean() / 2
    names = tree.skeleton.names
    by_name = sum(side(names[pair.one.middle]) - side(names[pair.other.middle]) for pair in (legs, arms)) / 4
    notes: tuple[str, ...] = ()
    if abs(by_pose) < MIN_POSE_EVIDENCE and not by_name:
        notes = ("neither the pose nor the names show which way the figure faces; check left and right",)
    elif by_pose * by_name < 0 and abs(by_pose) > NAMES_WEIGHT:
        notes = ("the joints named left are on the figure's right (a mirrored export?); the pose was followed",)
    if by_pose + NAMES_WEIGHT * by_name + PLUS_X_WEIGHT * across[:, 0].mean() < 0:
        return Figure(legs.swapped(), arms.swapped(), figure.cost), notes
    return Figure(legs, arms, figure.cost), notes
