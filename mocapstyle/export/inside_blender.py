"""Run by Blender, not by mocapstyle: turns the clips of a job file into assets. Users' text arrives only as JSON."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import bpy


def import_action(clip: dict[str, Any]) -> Any:
    bpy.ops.import_anim.bvh(filepath=clip["bvh"], frame_start=0, use_fps_scale=False)
    armature = bpy.context.object
    action = armature.animation_data.action
    bpy.data.objects.remove(armature)
    action.name = clip["name"]
    action.asset_mark()
    action.asset_data.catalog_id = clip["catalog"]
    action.asset_data.description = clip["description"]
    for tag in clip["tags"]:
        action.asset_data.tags.new(tag, skip_if_exists=True)
    preview = action.preview_ensure()
    preview.image_size = (128, 128)
    preview.image_pixels_float = [byte / 255 for byte in Path(clip["preview"]).read_bytes()]
    return action


def earlier_actions(files: list[str], descriptions: list[str]) -> set[Any]:
    """Those of the files' actions that have these descriptions: one for each time that a description is listed."""
    wanted = Counter(descriptions)
    actions = set()
    for file in files:
        with bpy.data.libraries.load(file) as (source, target):
            target.actions = source.actions
        for action in target.actions:
            description = action.asset_data and action.asset_data.description
            if wanted[description] > 0:
                wanted[description] -= 1
                actions.add(action)
            else:
                bpy.data.actions.remove(action)
    return actions


def main() -> None:
    """The job has `clips` to import, or the descriptions to `keep` and the files to take them `from`; and `output`."""
    path = Path(sys.argv[-1])
    job = json.loads(path.read_text(encoding="utf-8"))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    actions = earlier_actions(job.get("from", []), job.get("keep", []))
    failures = {}
    for clip in job.get("clips", []):
        try:
            actions.add(import_action(clip))
        except (RuntimeError, AttributeError) as error:
            failures[clip["bvh"]] = str(error).strip().splitlines()[-1]
    if actions:
        bpy.data.libraries.write(job["output"], actions, fake_user=True, compress=True)
    path.with_suffix(".done").write_text(json.dumps({"actions": len(actions), "failures": failures}), encoding="utf-8")


if __name__ == "__main__":
    main()
