"""How a file is understood, in words and in pictures."""

from pathlib import Path

import numpy as np

from mocapstyle.choices import Form
from mocapstyle.errors import MocapError, NotHumanoidError
from mocapstyle.images.frames import PART, motion_to_frames
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm
from mocapstyle.operations.context import Context
from mocapstyle.results import Inspection
from mocapstyle.rig.load import explain, load_characters, read_take, require_file, take_to_characters
from mocapstyle.search.example import Frames, check_frames


def _pace_notes(motion: Motion) -> list[str]:
    """Frame Time is sometimes wrong. People swing their limbs at much the same rate, which gives it away."""
    frames = motion_to_frames(motion)
    pose, velocity = frames[:, PART["pose"]], frames[:, PART["velocity"]]
    reach, speed = np.sqrt(pose.var(axis=0).sum()), np.sqrt((norm(velocity) ** 2).mean())
    hint = "if it does not play at life's pace, Frame Time is wrong: correct fps for this rig"
    if len(motion) > FPS // 3 and (speed > 22 or np.median(norm(np.diff(motion.root, axis=0))) * FPS > 11):
        return [f"the motion is implausibly fast; {hint}"]
    if (
        len(motion) > 4 * FPS
        and reach > 0.5
        and np.sqrt((norm(np.diff(velocity, axis=0) * FPS) ** 2).mean()) < 2.2 * speed
    ):
        return [f"the motion is implausibly slow; {hint}"]
    return []


def inspect(context: Context, file: Path | str, plot: Path | None) -> Inspection:
    path, corrections = require_file(file), context.corrections()
    try:
        take = read_take(path, corrections)
    except MocapError as error:
        raise explain(path, error) from None
    rig = take.skeleton.rig
    try:
        characters = take_to_characters(take, corrections)
    except NotHumanoidError as error:
        if plot:
            context.warn("there is no humanoid to plot")
        return Inspection(str(path), take.frames, take.fps, rig, False, None, {}, [str(error), *take.notes])
    notes = [note for each in characters for note in (*each.notes, *_pace_notes(each.motion))]
    first = characters[0]
    if start := first.timing.to_source(0, 1)[0]:
        notes.append(f"the motion starts at frame {start}; the calibration pose or damaged rows before it are ignored")
    if len(characters) > 1:
        notes.append(f"the file holds {len(characters)} characters")
    if rig in corrections:
        notes.append(f"corrected by [{rig}] in {context.layout.corrections}")
    if plot:
        from mocapstyle.images.figures import plot_mapping

        plot_mapping(take, characters, plot)
    joints = [{name: take.skeleton.label(node) for name, node in each.joints.items()} for each in characters]
    return Inspection(
        str(path), take.frames, first.timing.fps, rig, True, first.up, joints[0], list(dict.fromkeys(notes)), joints
    )


def image(context: Context, file: Path | str, output: Path, form: Form, frames: Frames | None, raw: bool) -> None:
    from mocapstyle.images.draw import save_chart, save_pixels
    from mocapstyle.images.forms import pose_to_image

    character = load_characters(file, context.corrections())[0]
    timing = character.timing
    start, end = timing.from_source(*check_frames(frames or (None, None), timing, str(file)))
    pixels = pose_to_image(character.motion.pose[start:end], form)
    if raw:
        save_pixels(pixels, output)
    else:
        save_chart(pixels, (timing.first + start) / FPS, f"{Path(file).name} ({form})", output)
