"""From an AMC file and its ASF skeleton to a scene, with a node at the start of each bone."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.acclaim.amc import USUAL_FPS, Amc, read_amc
from mocapstyle.formats.acclaim.asf import ROOT, ROTATIONS, STRETCH, TRANSLATIONS, Asf, read_asf
from mocapstyle.formats.acclaim.pairing import SUFFIX, named_skeleton, skeleton_files
from mocapstyle.formats.curves import Curve, Property
from mocapstyle.formats.keyed import KeyedTake, Placement
from mocapstyle.formats.scene import Animation, Node, Scene, scene_to_takes
from mocapstyle.formats.take import Selection


@np.errstate(all="ignore")  # absurd numbers are refused once they are worked out
def read_takes(path: Path, select: Selection) -> list[KeyedTake]:
    skeletons = skeleton_files(path)
    if len(skeletons) != 1:
        fault = "none of the ASF files beside it has its name" if skeletons else "there is no ASF file beside it"
        raise FormatError(f"its skeleton is missing: {fault}; name the right one {path.stem}{SUFFIX}")
    try:
        asf = read_asf(skeletons[0])
    except FormatError as error:
        raise FormatError(f"its skeleton {skeletons[0].name} cannot be read: {error}") from None
    amc = read_amc(path, asf)
    if not named_skeleton(path):
        amc.notes.append(f"it was read with {skeletons[0].name}, the only skeleton in its folder")
    if amc.fps is None:
        amc.notes.append(f"the file gives no frame rate, so {USUAL_FPS:g} fps is assumed; correct fps if it is not")
    if any(STRETCH in bone.dofs for bone in asf.bones.values()):
        amc.notes.append("changes in the length of bones were ignored")
    return scene_to_takes(_scene(asf, amc), select)


def _scene(asf: Asf, amc: Amc) -> Scene:
    places = {name: place for place, name in enumerate(asf.bones)}
    nodes = [Node(bone.name, places.get(bone.parent or "", -1)) for bone in asf.bones.values()]
    offsets = [asf.bones[bone.parent].vector if bone.parent else np.array(asf.position) for bone in asf.bones.values()]
    parents = {bone.parent for bone in asf.bones.values()}
    for name, bone in asf.bones.items():
        if name not in parents:
            nodes.append(Node("", places[name]))
            offsets.append(bone.vector)
    fps = amc.fps or USUAL_FPS
    curves = [curve for name, node in places.items() for curve in _curves(amc, name, node, offsets[node], fps)]
    return Scene(
        nodes=nodes,
        defaults=Placement(np.array(offsets), np.tile(np.eye(3), (len(nodes), 1, 1)), np.ones((len(nodes), 3))),
        animated={curve.node for curve in curves},
        animations=[Animation("", curves, fps, 0.0, amc.last_frame / fps, tuple(amc.notes))],
    )


def _curves(amc: Amc, name: str, node: int, offset: np.ndarray, fps: float) -> list[Curve]:
    """A bone turns about the axes of its own frame, in the order of its dofs."""
    bone = amc.asf.bones[name]
    keys = amc.keys[name]
    if not keys.values:
        return []
    times = np.array(keys.frames) / fps
    values = np.array(keys.values, np.float64).reshape(len(times), len(bone.dofs))
    frame = amc.asf.frame(bone)
    curves = []
    if turning := [column for column, dof in enumerate(bone.dofs) if dof in ROTATIONS]:
        order = "".join(bone.dofs[column][1] for column in turning)
        sound = (np.abs(values[:, turning]) <= limits.MAX_MAGNITUDE).all(axis=1, keepdims=True)
        angles = np.where(sound, values[:, turning], 0) * amc.radians_a_unit
        quaternions = (frame * Rotation.from_euler(order, angles) * frame.inv()).as_quat()
        curves.append(Curve(node, Property.ROTATION, times, np.where(sound, quaternions, np.nan).astype(np.float32)))
    if sliding := [column for column, dof in enumerate(bone.dofs) if dof in TRANSLATIONS]:
        shifts = np.zeros((len(times), 3))
        shifts[:, [TRANSLATIONS.index(bone.dofs[column]) for column in sliding]] = values[:, sliding]
        translations = shifts if name == ROOT else offset + frame.apply(shifts)
        curves.append(Curve(node, Property.TRANSLATION, times, translations))
    return curves
