"""Any take as a BVH take on the same skeleton, in the same axes and units."""

from dataclasses import replace

import numpy as np

from mocapstyle.formats import limits
from mocapstyle.formats.bvh.take import CHANNELS, BvhSkeleton, BvhTake
from mocapstyle.formats.take import Skeleton, Take
from mocapstyle.motion.kinematics import axes_to_rotations
from mocapstyle.motion.vectors import norm

ORDER = "ZXY"
POSITIONS = tuple(CHANNELS.index(f"{axis}position") for axis in "XYZ")
ROTATIONS = tuple(CHANNELS.index(f"{axis}rotation") for axis in ORDER)
SCENE_ROOT = "Scene"
CHUNK_FRAMES = 1024
MIN_BONE_SHARE = 0.75  # safely above the reader's CHANGE_SHARE
TIP_SHARE = 0.5  # the length of an End Site that is added, beside the bone that it continues


def take_to_bvh(take: Take) -> BvhTake:
    """BVH has no rest rotations and no scale. So the rest pose becomes the pose in which every angle is zero, and
    every joint gets position channels, which keep it exactly where it was."""
    if isinstance(take, BvhTake):
        return take
    source = take.skeleton
    joints = [node for node, name in enumerate(source.names) if name]
    limits.check_values(len(take.numbers) * len(joints) * len(POSITIONS + ROTATIONS))
    chunks = np.split(take.numbers, range(CHUNK_FRAMES, len(take.numbers), CHUNK_FRAMES))
    values = np.concatenate([_channel_values(take, frames, joints) for frames in chunks])
    bvh = BvhTake(skeleton=_skeleton(source), fps=take.fps, frames=take.frames, numbers=take.numbers, values=values)
    return replace(bvh, skeleton=_fit_offsets(bvh), name=take.name, up=take.up, notes=take.notes)


def _fit_offsets(take: BvhTake) -> BvhSkeleton:
    """Shorten each OFFSET that is far longer than its bone in this take, lest its channels be read as changes."""
    skeleton = take.skeleton
    bones = skeleton.sliding_bones
    shares = norm(take.typical_positions(bones)) / norm(skeleton.offsets[bones])
    offsets = skeleton.offsets.copy()
    offsets[bones] *= np.where(shares < MIN_BONE_SHARE, shares, 1)[:, None]
    return replace(skeleton, offsets=offsets)


def _skeleton(source: Skeleton) -> BvhSkeleton:
    """The same nodes, after one root for them all if they have several, and before End Sites for the last joints."""
    names = list(source.names)
    parents = list(source.parents)
    offsets = list(source.rest_bones)
    for node in sorted(set(range(len(names))) - set(parents)):
        if names[node]:
            names.append("")
            parents.append(node)
            offsets.append(TIP_SHARE * offsets[node])
    channels = [POSITIONS + ROTATIONS if name else () for name in names]
    if parents.count(-1) > 1:  # most programs read only one ROOT
        return BvhSkeleton(
            (SCENE_ROOT, *names),
            (-1, *(parent + 1 for parent in parents)),
            np.array([np.zeros(3), *offsets]),
            ((), *channels),
        )
    return BvhSkeleton(tuple(names), tuple(parents), np.array(offsets), tuple(channels))


def _channel_values(take: Take, frames: np.ndarray, joints: list[int]) -> np.ndarray:
    """(frames, 6 * joints): each joint's position and its angles in degrees."""
    from scipy.spatial.transform import Rotation

    source = take.skeleton
    world = take.world_transforms(frames, list(range(len(source.names))))
    turned = axes_to_rotations(world[..., :3]) @ axes_to_rotations(source.rest[..., :3]).mT
    parents = np.array(source.parents)
    is_root = parents < 0
    into_parent = np.where(is_root[:, None, None], np.eye(3), turned[:, parents].mT)
    bones = world[..., 3] - np.where(is_root[:, None], 0, world[..., 3][:, parents])
    positions = (into_parent @ bones[..., None])[..., 0][:, joints]
    local = Rotation.from_matrix((into_parent @ turned)[:, joints].reshape(-1, 3, 3))
    angles = local.as_euler(ORDER, degrees=True, suppress_warnings=True).reshape(positions.shape)
    return np.concatenate([positions, angles], axis=-1).reshape(len(frames), -1).astype(np.float32)
