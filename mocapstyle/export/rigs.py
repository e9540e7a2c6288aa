"""Put canonical motion on a BVH rig, with a choice of names, units, up axis and rotation order."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocapstyle.formats.bvh.take import CHANNELS, FIRST_ROTATION, BvhSkeleton, BvhTake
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
COLLAR_HEIGHT = 0.24  # metres above the middle of the spine
COLLAR_INSET = 0.2  # the share of the way to the shoulder at which a collar starts
TOE_TIP = (0, 0, 0.05)  # metres
OFFSET_DECIMALS = 6
VALUE_DECIMALS = 4


@dataclass(frozen=True)
class Rig:
    names: str  # one for each of _PARTS; {} takes the side
    sides: tuple[str, str] = ("Left", "Right")
    scale: float = 100.0  # units in a metre
    order: str = "ZXY"
    z_up: bool = False
    fps: float = 30.0


STANDARD = Rig("Hips Spine Neck Head {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}ToeBase")


class _Node(NamedTuple):
    name: str  # empty for an End Site
    parent: int
    offset: np.ndarray  # (3,) metres
    bone: int  # the canonical bone that leaves it, and so gives its rotation


def _nodes(rig: Rig) -> list[_Node]:
    nodes: list[_Node] = []
    names = dict(zip(_PARTS, rig.names.split(), strict=True))
    place: dict[int, int] = {}
    for joint, full in enumerate(NAMES):
        side, _, part = full.rpartition("_")
        name = names.get(part, "").format(rig.sides[side == "right"])
        parent = place.get(int(PARENTS[joint]), -1)
        offset = OFFSETS[joint].astype(float)
        if part == "spine":  # the lower back bends apart from the hips
            nodes.append(_Node(name + "0", parent, np.zeros(3), joint))
            parent = len(nodes) - 1
        if part == "shoulder":  # collars start on the chest, below the neck
            start = np.array([offset[0] * COLLAR_INSET, COLLAR_HEIGHT, 0])
            nodes.append(_Node(name + "Collar", place[JOINT["spine"]], start, joint))
            parent = len(nodes) - 1
            offset = offset * (1 - COLLAR_INSET)
        place[joint] = len(nodes)
        nodes.append(_Node(name, parent, offset, joint if part in ("pelvis", "crown", "hand", "toe") else joint + 1))
        if part == "toe":
            nodes.append(_Node("", place[joint], np.array(TOE_TIP), joint))
    return nodes


def perform(world: np.ndarray, root: np.ndarray, rig: Rig) -> BvhTake:
    """A take on `rig`, from the canonical bones' world quaternions (frames, joints, 4) and the pelvis's path
    (frames, 3) in metres."""
    from scipy.spatial.transform import Rotation

    nodes = _nodes(rig)
    to_rig = Rotation.from_euler("x", 90 if rig.z_up else 0, degrees=True)
    turns = [to_rig * Rotation.from_quat(world[:, node.bone]) * to_rig.inv() for node in nodes]
    positions = tuple(range(FIRST_ROTATION))
    rotations = tuple(CHANNELS.index(f"{axis}rotation") for axis in rig.order)
    values = [to_rig.apply(root) * rig.scale]
    channels = []
    for node, own in zip(nodes, turns, strict=True):
        channels.append((positions if node.parent < 0 else ()) + (rotations if node.name else ()))
        if node.name:
            local = own if node.parent < 0 else turns[node.parent].inv() * own
            values.append(local.as_euler(rig.order, degrees=True))
    offsets = to_rig.apply([node.offset for node in nodes]) * rig.scale
    names = tuple(node.name for node in nodes)
    parents = tuple(node.parent for node in nodes)
    return BvhTake(
        skeleton=BvhSkeleton(names, parents, offsets.round(OFFSET_DECIMALS), tuple(channels)),
        fps=rig.fps,
        frames=len(root),
        values=np.hstack(values).astype(np.float32).round(VALUE_DECIMALS),
        numbers=np.arange(len(root)),
    )


def motion_to_take(motion: Motion) -> BvhTake:
    world = quaternions_to_world(directions_to_quaternions(pose_to_directions(motion.pose)))
    heading = rotvecs_to_quaternions(motion.heading[:, None, None] * UP)
    return perform(multiply(heading, world), motion.root, STANDARD)
