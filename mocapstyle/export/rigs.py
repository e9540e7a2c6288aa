"""Put canonical motion on a BVH rig, with a choice of names, units, up axis and rotation order."""

from dataclasses import dataclass

import numpy as np

from mocapstyle.formats.bvh.take import Skeleton, Take
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.rotations import (
    directions_to_quaternions,
    multiply,
    quaternions_to_world,
    rotvecs_to_quaternions,
)
from mocapstyle.motion.skeleton import JOINT, NAMES, OFFSETS, PARENTS, pose_to_directions
from mocapstyle.motion.vectors import UP

_PARTS = ("pelvis", "spine", "neck", "head", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")


@dataclass(frozen=True)
class Rig:
    names: str  # one for each of _PARTS; {} takes the side
    sides: tuple[str, str] = ("Left", "Right")
    scale: float = 100.0  # units in a metre
    order: str = "ZXY"
    z_up: bool = False
    fps: float = 30.0


STANDARD = Rig("Hips Spine Neck Head {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}ToeBase")


def _tree(rig: Rig) -> list[tuple[str, int, np.ndarray, int]]:
    """Nodes as (name, parent, offset, the canonical bone that leaves it and so gives its rotation)."""
    nodes: list[tuple[str, int, np.ndarray, int]] = []
    names = dict(zip(_PARTS, rig.names.split(), strict=True))
    place: dict[int, int] = {}
    for joint, full in enumerate(NAMES):
        side, _, part = full.rpartition("_")
        name = names.get(part, "").format(rig.sides[side == "right"])
        follows = joint if part in ("pelvis", "crown", "hand", "toe") else joint + 1
        parent, offset = place.get(int(PARENTS[joint]), -1), OFFSETS[joint].astype(float)
        if part == "spine":  # the lower back bends apart from the hips
            nodes.append((name + "0", parent, np.zeros(3), joint))
            parent = len(nodes) - 1
        if part == "shoulder":  # collars start on the chest, below the neck
            nodes.append((name + "Collar", place[JOINT["spine"]], np.array([offset[0] * 0.2, 0.24, 0]), joint))
            parent, offset = len(nodes) - 1, offset * 0.8
        place[joint] = len(nodes)
        nodes.append((name, parent, offset, follows))
        if part == "toe":
            nodes.append(("", place[joint], np.array([0, 0, 0.05]), joint))
    return nodes


def perform(world: np.ndarray, root: np.ndarray, rig: Rig, lengths: np.ndarray | float = 1.0) -> Take:
    """A take on `rig` from canonical world rotations (frames, joints, 4) and the pelvis's path in metres.

    `lengths` scales each node's bone.
    """
    from scipy.spatial.transform import Rotation

    nodes = _tree(rig)
    axes = Rotation.from_euler("x", 90 * rig.z_up, degrees=True)
    turns = [axes * Rotation.from_quat(world[:, follows]) * axes.inv() for *_, follows in nodes]
    rotations = tuple(3 + "XYZ".index(axis) for axis in rig.order)
    values, channels = [axes.apply(root) * rig.scale], []
    for node, (name, parent, _, _) in enumerate(nodes):
        channels.append(((0, 1, 2) if parent < 0 else ()) + (rotations if name else ()))
        if name:
            local = turns[node] if parent < 0 else turns[parent].inv() * turns[node]
            values.append(local.as_euler(rig.order, degrees=True))
    offsets = axes.apply([offset for _, _, offset, _ in nodes]) * rig.scale * np.reshape(lengths, (-1, 1))
    skeleton = Skeleton(
        tuple(node[0] for node in nodes), tuple(node[1] for node in nodes), offsets.round(6), tuple(channels)
    )
    return Take(skeleton, rig.fps, len(root), np.hstack(values).astype(np.float32).round(4), np.arange(len(root)))


def motion_to_take(motion: Motion) -> Take:
    world = quaternions_to_world(directions_to_quaternions(pose_to_directions(motion.pose)))
    return perform(multiply(rotvecs_to_quaternions(motion.heading[:, None, None] * UP), world), motion.root, STANDARD)
