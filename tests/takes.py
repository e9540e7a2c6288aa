"""Making and altering generated takes."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstyle.formats.bvh.read import stream_to_take
from mocapstyle.formats.bvh.take import BvhSkeleton, BvhTake
from mocapstyle.formats.bvh.write import write_bvh
from mocapstyle.motion.resample import sample
from mocapstyle.rig.characters import take_to_characters


def parse(text):
    return stream_to_take(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


def save(take, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_bvh(take, path)
    return Path(path).resolve()


def character(take):
    (only,) = take_to_characters(take, {})
    return only


def mapping(take):
    return {name: take.skeleton.label(node) for name, node in character(take).joints.items()}


def names(hits):
    return [Path(hit.path).stem for hit in hits]


def with_values(take, values, **changes):
    return replace(
        take, values=values.astype(np.float32), frames=len(values), numbers=np.arange(len(values)), **changes
    )


def with_skeleton(take, **changes):
    return replace(take, skeleton=replace(take.skeleton, **changes))


def renamed(take):
    """The demo's game rig under other names, and so with another id."""
    return with_skeleton(take, names=tuple(name.replace("rig:", "") for name in take.skeleton.names))


def trimmed(take, start, end):
    return with_values(take, take.values[start:end])


def joined(*takes):
    return with_values(takes[0], np.concatenate([take.values for take in takes]))


def resampled(take, fps):
    values = take.values.astype(float)
    angles = take.skeleton.codes >= 3
    values[:, angles] = np.unwrap(values[:, angles], period=360, axis=0)
    return with_values(take, sample(values, np.arange(0, len(values) - 1, take.fps / fps)), fps=fps)


def in_place(take):
    values = take.values.copy()
    values[:, np.isin(take.skeleton.codes, (0, 2)) & (np.ptp(values, axis=0) > 0)] = 0
    return with_values(take, values)


def scaled(take, factor):
    return with_skeleton(
        with_values(take, take.values * np.where(take.skeleton.codes < 3, factor, 1)),
        offsets=take.skeleton.offsets * factor,
    )


def _rotation_columns(take, node):
    columns = [column for column in range(*take.skeleton.columns[node : node + 2]) if take.skeleton.codes[column] >= 3]
    return columns, "".join("XYZ"[take.skeleton.codes[column] - 3] for column in columns)


def moved(take, rotation, shift=(0, 0, 0)):
    """The whole take turned and shifted. Its root must have X, Y and Z position channels first."""
    values = take.values.copy()
    columns, order = _rotation_columns(take, 0)
    values[:, :3] = rotation.apply(values[:, :3].astype(float)) + shift
    values[:, columns] = (rotation * Rotation.from_euler(order, values[:, columns], degrees=True)).as_euler(
        order, degrees=True
    )
    return with_values(take, values)


def turned(take, degrees, shift=(0, 0, 0)):
    return moved(take, Rotation.from_euler("y", degrees, degrees=True), shift)


def reordered(take, orders):
    """The same poses, with each joint's rotations in the next of `orders`."""
    values = take.values.copy()
    channels = list(take.skeleton.channels)
    for node in range(len(channels)):
        columns, old = _rotation_columns(take, node)
        new = orders[node % len(orders)]
        if len(columns) == 3:
            values[:, columns] = Rotation.from_euler(old, values[:, columns], degrees=True).as_euler(new, degrees=True)
            channels[node] = (*channels[node][:-3], *(3 + "XYZ".index(axis) for axis in new))
    return with_skeleton(with_values(take, values), channels=tuple(channels))


def mirrored(take):
    """Reflected in X. The names stay where they were, so they no longer tell left from right."""
    signs = np.where(np.isin(take.skeleton.codes, (0, 4, 5)), -1, 1)
    return with_skeleton(with_values(take, take.values * signs), offsets=take.skeleton.offsets * [-1, 1, 1])


class Rigger:
    """Edits a take's skeleton by joint name."""

    def __init__(self, take):
        self.fps = take.fps
        self.frames = len(take.values)
        skeleton = take.skeleton
        self.nodes = [
            {
                "name": name,
                "offset": skeleton.offsets[node].copy(),
                "channels": skeleton.channels[node],
                "values": take.values[:, slice(*skeleton.columns[node : node + 2])],
            }
            for node, name in enumerate(skeleton.names)
        ]
        for node, parent in zip(self.nodes, skeleton.parents, strict=True):
            node["parent"] = self.nodes[parent] if parent >= 0 else None

    def __getitem__(self, name):
        return next(node for node in self.nodes if node["name"] == name)

    def add(self, name, parent, *offsets, channels=(5, 3, 4)):
        """A chain of still joints, ending in an End Site."""
        above = parent and self[parent]
        for number, offset in enumerate(offsets):
            own = channels if number < len(offsets) - 1 else ()
            above = {
                "name": f"{name}{number}" if own else "",
                "parent": above,
                "offset": np.array(offset, float),
                "channels": own,
                "values": np.zeros((self.frames, len(own))),
            }
            self.nodes.append(above)
        return self

    def split(self, child, name, share=0.5):
        """Put a still joint into the bone that ends at `child`."""
        below = self[child]
        middle = below | {
            "name": name,
            "offset": below["offset"] * share,
            "channels": (5, 3, 4),
            "values": np.zeros((self.frames, 3)),
        }
        below.update(parent=middle, offset=below["offset"] * (1 - share))
        self.nodes.append(middle)
        return self

    def remove(self, name):
        """Take a joint out; its children move up to its parent."""
        gone = self[name]
        self.nodes = [node for node in self.nodes if node is not gone]
        for node in self.nodes:
            if node["parent"] is gone:
                node.update(parent=gone["parent"], offset=node["offset"] + gone["offset"])
        return self

    def take(self, random=None):
        """With `random`, siblings are shuffled."""
        order = []
        parents = []

        def visit(parent, place):
            children = [node for node in self.nodes if node["parent"] is parent]
            for index in random.permutation(len(children)) if random else range(len(children)):
                order.append(children[index])
                parents.append(place)
                visit(children[index], len(order) - 1)

        visit(None, -1)
        skeleton = BvhSkeleton(
            tuple(node["name"] for node in order),
            tuple(parents),
            np.array([node["offset"] for node in order]),
            tuple(node["channels"] for node in order),
        )
        return BvhTake(
            skeleton=skeleton,
            fps=self.fps,
            frames=self.frames,
            values=np.hstack([node["values"] for node in order]).astype(np.float32),
            numbers=np.arange(self.frames),
        )


def with_position_channels(take, values="replace"):
    """Six channels a joint, holding the bone ("replace"), nothing ("add"), or the bone with no OFFSET ("only")."""
    rigger = Rigger(take)
    for node, offset in zip(rigger.nodes, take.base_offsets, strict=True):
        if node["parent"] and node["name"]:
            held = np.tile(offset * (values != "add"), (rigger.frames, 1))
            node.update(
                channels=(0, 1, 2, *node["channels"]),
                values=np.hstack([held, node["values"]]),
                offset=offset * (values != "only"),
            )
    return rigger.take()


def disguised(take, seed=0):
    """Meaningless names and shuffled siblings. Also returns the old name of each new one."""
    random = np.random.default_rng(seed)
    rigger = Rigger(take)
    old = {}
    for node, number in zip(rigger.nodes, random.permutation(len(rigger.nodes)), strict=True):
        if node["name"]:
            old[f"n{number}"] = node["name"]
            old[f"n{number} (End Site)"] = node["name"] + " (End Site)"
            node["name"] = f"n{number}"
    return rigger.take(random), old
