"""From a glTF document to a scene. By the specification, Y is up and times are in seconds."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.curves import Curve, Interpolation, Property
from mocapstyle.formats.gltf.accessors import Accessors, item
from mocapstyle.formats.gltf.container import check_version, parse_document, read_container
from mocapstyle.formats.gltf.skins import bind_poses, vrm_roles, weighted_joints
from mocapstyle.formats.keyed import KeyedTake, Placement
from mocapstyle.formats.rates import times_to_fps
from mocapstyle.formats.scene import Animation, Node, Scene, scene_to_takes
from mocapstyle.formats.take import Selection
from mocapstyle.formats.text import printable
from mocapstyle.motion.rotations import quaternions_to_matrices
from mocapstyle.motion.vectors import TINY, norm, unit

_PROPERTIES = {each.value: each for each in Property}
_POINTER = re.compile(r"/nodes/(\d{1,9})/(\w+)")  # of the extension KHR_animation_pointer
CUBIC_VALUES = 3  # for each key: a slope, the value and a slope


@np.errstate(all="ignore")  # absurd numbers are refused once they are worked out
def read_takes(path: Path, select: Selection) -> list[KeyedTake]:
    container = read_container(path)
    document = parse_document(container.text)
    with ExitStack() as files:
        accessors = Accessors(path, document, container.binary, files)
        del container  # which may be as large as the file
        try:
            return scene_to_takes(_scene(document, accessors), select)
        except KeyError as error:
            raise FormatError(f"the file is damaged: it has no {printable(str(error))[:40]}") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:  # JSON of another shape than is due
            raise FormatError(f"the file is damaged: {printable(str(error))[:100]}") from None


def _scene(document: dict[str, Any], accessors: Accessors) -> Scene:
    check_version(str(document["asset"]["version"]))
    nodes = document.setdefault("nodes", [])
    targets = (_target(channel, nodes) for each in document.get("animations", []) for channel in each["channels"])
    animated = {target[0] for target in targets if target}
    return Scene(
        nodes=_nodes(nodes),
        defaults=_defaults(nodes),
        animated=animated,
        animations=_animations(document, accessors),
        up="+Y",
        skins=bind_poses(document, accessors) if animated else [],
        weighted=weighted_joints(document, accessors) if animated else set(),
        roles=vrm_roles(document),
    )


def _nodes(nodes: list[dict[str, Any]]) -> list[Node]:
    parents = [-1] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.get("children", []):
            if item(parents, child) not in (-1, index):
                raise FormatError(f"the file is damaged: node {child} has two parents")
            parents[child] = index
    return [
        Node(printable(node.get("name") or "") or f"Node_{index}", parent, "mesh" in node or "camera" in node)
        for index, (node, parent) in enumerate(zip(nodes, parents, strict=True))
    ]


def _defaults(nodes: list[dict[str, Any]]) -> Placement:
    def column(key: str, default: tuple[int, ...]) -> np.ndarray:
        return np.array([node.get(key, default) for node in nodes], np.float64).reshape(len(nodes), len(default))

    rotations = quaternions_to_matrices(unit(column("rotation", (0, 0, 0, 1))))
    defaults = Placement(column("translation", (0, 0, 0)), rotations, column("scale", (1, 1, 1)))
    for index, node in enumerate(nodes):
        if "matrix" in node:
            columns = np.array(node["matrix"], np.float64).reshape(4, 4)[:, :3]
            scales = norm(columns[:3]) + TINY
            if np.linalg.det(columns[:3]) < 0:
                scales[0] *= -1
            defaults.translations[index] = columns[3]
            defaults.rotations[index] = columns[:3].T / scales
            defaults.scales[index] = scales
    return defaults


def _target(channel: dict[str, Any], nodes: list[Any]) -> tuple[int, Property] | None:
    """None for a channel that moves no node, such as one of morph weights."""
    target = channel["target"]
    node = target.get("node")
    path = target["path"]
    if path == "pointer" and (found := _POINTER.fullmatch(target["extensions"]["KHR_animation_pointer"]["pointer"])):
        node = int(found[1])
        path = found[2]
    if node is None or path not in _PROPERTIES:
        return None
    item(nodes, node)
    return node, _PROPERTIES[path]


def _animations(document: dict[str, Any], accessors: Accessors) -> Iterator[Animation]:
    animations = document["animations"]
    held = 0
    for number, animation in enumerate(animations):
        timelines: dict[int, np.ndarray] = {}  # by accessor, as most curves share their times
        curves = []
        for channel in animation["channels"]:
            if not (target := _target(channel, document["nodes"])):
                continue
            sampler = item(animation["samplers"], channel["sampler"])
            if not (keys := accessors.count(sampler["input"])):
                continue
            # Counted before they are read: many accessors may name the same bytes, and a sparse one needs none.
            held += keys + target[1].width * accessors.count(sampler["output"])
            limits.check_values(held)
            if sampler["input"] not in timelines:
                timelines[sampler["input"]] = accessors.read(sampler["input"], 1)[:, 0]
            curves.append(_curve(*target, timelines[sampler["input"]], sampler, accessors))
        name = printable(animation.get("name") or "") or (f"Animation {number}" if len(animations) > 1 else "")
        sound = [times[np.abs(times) <= limits.MAX_MAGNITUDE] for times in timelines.values()]
        times = np.concatenate([*sound, []])
        start = float(times.min()) if len(times) else 0.0
        end = float(times.max(initial=start))
        yield Animation(name, curves, times_to_fps(times), start, end)


def _curve(node: int, prop: Property, times: np.ndarray, sampler: dict[str, Any], accessors: Accessors) -> Curve:
    interpolation = Interpolation(sampler.get("interpolation", Interpolation.LINEAR.value))
    values = accessors.read(sampler["output"], prop.width).astype(np.float32, copy=False)
    is_cubic = interpolation is Interpolation.CUBIC
    if len(values) != len(times) * (CUBIC_VALUES if is_cubic else 1):
        raise FormatError(f"the file is damaged: a curve has {len(times)} times, but {len(values)} values")
    return Curve(node, prop, times, values.reshape(len(times), CUBIC_VALUES, -1) if is_cubic else values, interpolation)
