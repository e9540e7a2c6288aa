"""How a file is understood, in words and in pictures."""

from pathlib import Path

import numpy as np

from mocapstyle.choices import Form
from mocapstyle.errors import MocapError, NotHumanoidError
from mocapstyle.export.rigs import motion_to_take
from mocapstyle.formats.bvh.write import write_bvh
from mocapstyle.images.frames import PART, motion_to_frames
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS, Frames, check_frames
from mocapstyle.motion.vectors import norm
from mocapstyle.operations.context import Context
from mocapstyle.operations.loading import load_named
from mocapstyle.results import Inspection
from mocapstyle.rig.load import explain, read_take, require_file, take_to_characters
from mocapstyle.video import is_video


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
        and np.sqrt((norm(np.diff(velocity, axis=0) * FPS) ** 2).mean()) < 3.6 * speed
    ):
        return [f"the motion is unusually slow; {hint}"]
    return []


def _inspect_video(path: Path, plot: Path | None, save: Path | None, person: int) -> Inspection:
    from mocapstyle.video.load import LANDMARK_NAMES, film_to_character, read_film

    film = read_film(path)
    character = film_to_character(film, person)
    if plot:
        from mocapstyle.video.overlay import plot_overlay

        plot_overlay(film, person, plot)
    if save:
        write_bvh(motion_to_take(character.motion), save)
    timing = character.timing
    notes = ["the person is followed in frames {}:{}".format(*timing.to_source(0, timing.length)), *character.notes]
    return Inspection(
        str(path), timing.frames, timing.fps, "video", True, character.up, LANDMARK_NAMES, notes, [LANDMARK_NAMES]
    )


def inspect(
    context: Context, file: Path | str, plot: Path | None, save: Path | None, take_name: str | None, character: int
) -> Inspection:
    path, corrections = require_file(file), context.corrections()
    if save and save.exists():
        raise MocapError(f"{save} already exists; name another file")
    if is_video(path):
        return _inspect_video(path, plot, save, character)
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
        return Inspection(
            str(path),
            take.frames,
            take.fps,
            rig,
            False,
            None,
            {},
            [str(error), *take.notes, f"its joints are: {', '.join(filter(None, take.skeleton.names))}"],
        )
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
    if save:
        write_bvh(motion_to_take(load_named(context, path, character=character).motion), save)
    joints = [{name: take.skeleton.label(node) for name, node in each.joints.items()} for each in characters]
    return Inspection(
        str(path), take.frames, first.timing.fps, rig, True, first.up, joints[0], list(dict.fromkeys(notes)), joints
    )


def image(
    context: Context, file: Path | str, output: Path, form: Form, frames: Frames | None, raw: bool, take: str | None
) -> None:
    from mocapstyle.images.draw import save_chart, save_pixels
    from mocapstyle.images.forms import pose_to_image

    character = load_named(context, file, take)
    timing = character.timing
    start, end = timing.from_source(*check_frames(frames or (None, None), timing, str(file)))
    pixels = pose_to_image(character.motion.pose[start:end], form)
    if raw:
        save_pixels(pixels, output)
    else:
        save_chart(pixels, (timing.first + start) / FPS, f"{Path(file).name} ({form})", output)
