"""Run by a Python that has bpy: where Blender's own importers put the bones of some files.

`python inside_blender.py JOB.json RESULT.json`. A job is a list of `{path, takes: {name: [seconds]}, keep}`. For each,
the result has the bones' names, their positions in Blender's axes in each take if `keep`, and the CPU seconds used.
"""

import json
import math
import sys
import time
from pathlib import Path

import bpy


def import_file(path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    start = time.process_time()
    if path.lower().endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0, use_image_search=False)
    else:
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True, guess_original_bind_pose=False)
    return time.process_time() - start


def prepare():
    """Blender joins a bone to its parent's tail where they meet at rest, and then ignores its translation."""
    for each in list(bpy.data.objects):
        if each.type == "ARMATURE":
            bpy.context.view_layer.objects.active = each
            bpy.ops.object.mode_set(mode="EDIT")
            for bone in each.data.edit_bones:
                bone.use_connect = False
            bpy.ops.object.mode_set(mode="OBJECT")
        each.modifiers.clear()  # so that stepping through the frames deforms no mesh


def find_action(thing, take, only):
    """The glTF importer leaves a track for each take. The FBX importer names an action `object|take|layer`."""
    for track in thing.animation_data.nla_tracks:
        if only or take in (track.name, track.strips[0].action.name):
            return track.strips[0].action, track.strips[0].action_slot
    for action in bpy.data.actions:
        if f"{action.name}|".startswith(f"{thing.name}|{take}|"[:63]):
            return action, action.slots[0]
    return None, None


def play(take, only):
    for thing in bpy.data.objects:
        if thing.animation_data:
            action, slot = find_action(thing, take, only)
            thing.animation_data.use_nla = False
            thing.animation_data.action = action
            if action:
                thing.animation_data.action_slot = slot


def hangs_from_bone(thing):
    return thing.parent is not None and (thing.parent_type == "BONE" or hangs_from_bone(thing.parent))


def measure(job):
    seconds = import_file(job["path"])
    prepare()
    scene = bpy.context.scene
    armatures = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    bones = [(armature, bone) for armature in armatures for bone in armature.pose.bones]
    # Beside an armature, meshes are no joints. Nor is what hangs from a bone, which Blender may misplace.
    kinds = ("EMPTY",) if armatures else ("EMPTY", "MESH")
    objects = [each for each in bpy.data.objects if each.type in kinds and not hangs_from_bone(each)]
    posable = [bone for _, bone in bones] + list(bpy.data.objects)
    defaults = [each.matrix_basis.copy() for each in posable]
    if not job["path"].lower().endswith(".fbx"):  # the glTF importer leaves the bones posed by the first take
        defaults[: len(bones)] = [bone.matrix_basis.Identity(4) for _, bone in bones]
    takes = {}
    for take, times in job["takes"].items():
        for each, default in zip(posable, defaults, strict=True):
            each.matrix_basis = default
        play(take, only=len(job["takes"]) == 1)
        start = time.process_time()
        poses = []
        for moment in times:
            frame = moment * scene.render.fps / scene.render.fps_base
            scene.frame_set(math.floor(frame), subframe=frame % 1)
            heads = [armature.matrix_world @ bone.head for armature, bone in bones]
            poses.append(heads + [each.matrix_world.to_translation() for each in objects])
        seconds += time.process_time() - start
        takes[take] = [[tuple(point) for point in pose] for pose in poses] if job["keep"] else []
    names = [bone.name for _, bone in bones] + [each.name for each in objects]
    return {"names": names, "takes": takes, "seconds": seconds}


def attempt(job):
    try:
        return measure(job)
    except RuntimeError as error:
        return {"error": str(error)}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps([attempt(job) for job in json.loads(Path(sys.argv[1]).read_text())]))
