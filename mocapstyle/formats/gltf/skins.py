"""What a glTF file says about its rig: bind poses, the joints that move a mesh, and a VRM's map of the body."""

from typing import Any

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.gltf.accessors import Accessors, item
from mocapstyle.formats.scene import MIN_BIND_VOLUME

BLOCK_VERTICES = 2**16
MAX_VERTICES = 20_000_000  # whose weights are looked at; beyond it, every joint of a skin is taken to move its mesh
MIN_CHARGED_VERTICES = 1000  # towards that, for a part of a mesh that has fewer
VRM_EXTENSIONS = ("VRMC_vrm_animation", "VRMC_vrm", "VRM")
_VRM_LIMBS = {
    "UpperArm": "shoulder",
    "LowerArm": "elbow",
    "Hand": "wrist",
    "MiddleProximal": "hand",
    "UpperLeg": "hip",
    "LowerLeg": "knee",
    "Foot": "ankle",
    "Toes": "toe",
}
VRM_JOINTS = {"head": "head"} | {
    side + bone: f"{side}_{joint}" for side in ("left", "right") for bone, joint in _VRM_LIMBS.items()
}


def _joints(document: dict[str, Any], skin: dict[str, Any]) -> list[int]:
    limits.check_joints(len(skin["joints"]))
    for joint in skin["joints"]:
        item(document["nodes"], joint)
    return skin["joints"]


def bind_poses(document: dict[str, Any], accessors: Accessors) -> list[dict[int, np.ndarray]]:
    """For each skin, its joints' transforms (3, 4) in the space of its mesh. They are NaN where they are not known."""
    skins = []
    seen: set[int] = set()
    for skin in document.get("skins", []):
        joints = _joints(document, skin)
        if seen.issuperset(joints):
            continue
        seen.update(joints)
        limits.check_joints(len(seen))
        binds = np.full((len(joints), 4, 4), np.nan)
        if "inverseBindMatrices" in skin:
            columns = accessors.read(skin["inverseBindMatrices"], 16, range(len(joints)))
            inverses = np.nan_to_num(columns.reshape(-1, 4, 4).mT).astype(np.float64)
            sound = np.abs(np.linalg.det(inverses)) > MIN_BIND_VOLUME
            binds[sound] = np.linalg.inv(inverses[sound])
        skins.append(dict(zip(joints, binds[:, :3], strict=True)))
    return skins


def weighted_joints(document: dict[str, Any], accessors: Accessors) -> set[int]:
    """A skin may list control bones too, so the weights are read, a block at a time. Nothing else of a mesh is."""
    skins = [_joints(document, skin) for skin in document.get("skins", [])]
    uses = {(node["skin"], node["mesh"]) for node in document["nodes"] if "skin" in node and "mesh" in node}
    weighted: set[int] = set()
    work = 0
    for skin, mesh in sorted(uses):
        joints = item(skins, skin)
        for primitive in item(document["meshes"], mesh)["primitives"]:
            attributes = primitive["attributes"]
            has_weights = "JOINTS_0" in attributes and "WEIGHTS_0" in attributes
            work += max(accessors.count(attributes["WEIGHTS_0"]) if has_weights else 0, MIN_CHARGED_VERTICES)
            if work > MAX_VERTICES:
                return {joint for joints in skins for joint in joints}
            used = _used_places(accessors, attributes) if has_weights else set()
            weighted.update(joint for place, joint in enumerate(joints) if used is None or place in used)
    return weighted


def _used_places(accessors: Accessors, attributes: dict[str, int]) -> set[int] | None:
    """Places in the skin's list of joints. None if the weights cannot be read, as in a compressed mesh."""
    used: set[int] = set()
    count = accessors.count(attributes["WEIGHTS_0"])
    for first in range(0, count, BLOCK_VERTICES):
        rows = range(first, min(first + BLOCK_VERTICES, count))
        try:
            places = accessors.read(attributes["JOINTS_0"], 4, rows)
            weights = accessors.read(attributes["WEIGHTS_0"], 4, rows)
        except FormatError:
            return None
        used.update(np.unique(places[weights > 0]).tolist())
    return used


def vrm_roles(document: dict[str, Any]) -> dict[str, int]:
    """Canonical joint to node; empty if it is no VRM."""
    for name in VRM_EXTENSIONS:
        bones = document.get("extensions", {}).get(name, {}).get("humanoid", {}).get("humanBones")
        if isinstance(bones, list):  # VRM 0
            bones = {bone["bone"]: bone for bone in bones}
        if bones:
            return {joint: int(bones[bone]["node"]) for bone, joint in VRM_JOINTS.items() if bones.get(bone)}
    return {}
