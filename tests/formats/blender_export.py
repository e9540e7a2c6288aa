"""Run by a Python that has bpy: `python blender_export.py IN.bvh FOLDER` exports it as binary FBX and as glTF."""

import sys

import bpy

source, folder = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_anim.bvh(
    filepath=source, global_scale=0.01, rotate_mode="QUATERNION", update_scene_fps=True, update_scene_duration=True
)
exact = {"bake_anim_simplify_factor": 0, "add_leaf_bones": False}
bpy.ops.export_scene.fbx(filepath=f"{folder}/y_up.fbx", **exact)
bpy.ops.export_scene.fbx(filepath=f"{folder}/z_up.fbx", axis_up="Z", axis_forward="Y", global_scale=39.37, **exact)
bpy.ops.export_scene.fbx(
    filepath=f"{folder}/x_up.fbx",
    axis_up="-X",
    axis_forward="Z",
    primary_bone_axis="X",
    secondary_bone_axis="Z",
    **exact,
)
bpy.ops.export_scene.gltf(filepath=f"{folder}/binary.glb")
bpy.ops.export_scene.gltf(filepath=f"{folder}/cubic.gltf", export_format="GLTF_SEPARATE", export_force_sampling=False)
