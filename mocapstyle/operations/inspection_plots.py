"""The pictures that `inspect` draws, to check by eye how a rig is mapped or a video is read."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mocapstyle.formats.take import Take
from mocapstyle.images.draw import new_figure, save_figure
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import evenly, turn
from mocapstyle.rig.characters import Character
from mocapstyle.rig.up import upright_matrix

if TYPE_CHECKING:
    from mocapstyle.video.load import Film

LEFT = "#1f77b4"
RIGHT = "#e8590c"
MIDDLE = "#222222"
UNMAPPED = "#aaaaaa"
MOMENTS = (0.1, 0.5, 0.9)  # as shares of a clip
MARGIN = 1.2  # the side of one view, in sizes of the figure
OVERLAY_GRID = (2, 3)
OVERLAY_CHAIN = ("hand", "wrist", "elbow", "shoulder", "hip", "knee", "ankle", "toe")


def _colour(name: str) -> str:
    return LEFT if name.startswith("left") else RIGHT if name.startswith("right") else MIDDLE


def _draw(axes: Axes, points: np.ndarray, bones: dict[tuple[int, int], str], shown: list[int]) -> None:
    """The figure from the front and, to its right, from the side, looking right. `bones` gives each one's colour."""
    size = np.ptp(points[shown], axis=0).max() * MARGIN or 1.0
    points = points - (points[shown].min(axis=0) + points[shown].max(axis=0)) / 2
    for view, shift in ((points[:, [0, 1]], -size / 2), (points[:, [2, 1]], size / 2)):
        lines = view[np.array(list(bones))] + np.array([shift, 0])
        axes.add_collection(LineCollection(list(lines), colors=list(bones.values()), linewidths=1.5))
    axes.set(xlim=(-size, size), ylim=(-size / 2, size / 2), aspect="equal")
    axes.set_axis_off()


def _source_bones(take: Take, joints: dict[str, int]) -> dict[tuple[int, int], str]:
    """The file's own bones in grey, and over them a line from each mapped joint to the one above it."""
    bones = {(parent, node): UNMAPPED for node, parent in enumerate(take.skeleton.parents) if parent >= 0}
    for name, node in joints.items():
        above = joints.get(NAMES[PARENTS[JOINT[name]]], joints["pelvis"])
        bones.pop((above, node), None)
        bones[above, node] = _colour(name)
    return bones


def draw_character(source: Axes, canonical: Axes, take: Take, character: Character, frame: int) -> None:
    """One canonical frame, and the source's skeleton at that moment seen from the same sides."""
    number = (character.timing.first + frame) * character.timing.fps / FPS
    nearest = take.numbers[np.abs(take.numbers - number).argmin(keepdims=True)]
    points = take.positions(nearest)[0] @ upright_matrix(character.up).T
    points = turn(points, -character.motion.heading[frame])
    _draw(source, points, _source_bones(take, character.joints), list(character.joints.values()))
    bones = {(int(PARENTS[joint]), joint): _colour(name) for name, joint in JOINT.items()}
    _draw(canonical, character.motion.pose[frame], bones, list(JOINT.values()))


def plot_mapping(take: Take, characters: list[Character], path: Path) -> None:
    """Source and canonical poses side by side, at up to three moments of each character."""
    moments = [
        (character, frame)
        for character in characters
        for frame in sorted({int(len(character.motion) * share) for share in MOMENTS})
    ]
    figure = new_figure(width=10, height=0.5 + 2.8 * len(moments))
    figure.suptitle("Front and side views. Left is blue, right is orange, unmapped is grey.")
    rows = figure.subplots(len(moments), 2, squeeze=False)
    for (source, canonical), (character, frame) in zip(rows, moments, strict=True):
        draw_character(source, canonical, take, character, frame)
        source.set_title(f"source, frame {character.timing.to_source(frame, frame + 1)[0]}")
        canonical.set_title("canonical")
    save_figure(figure, path)


def plot_overlay(film: "Film", person: int, path: Path) -> None:
    """The estimated skeletons over a few frames of the video."""
    from mocapstyle.video.lift import LANDMARKS
    from mocapstyle.video.worker import pictures_of

    figure = new_figure(width=14, height=7)
    figure.suptitle(f"Person {person}: left is blue, right is orange. Other people are grey.")
    panels = figure.subplots(*OVERLAY_GRID).ravel()
    for axes in panels:
        axes.set_axis_off()
    frames = film.people[person].frames
    inner_frames = frames[evenly(0, len(frames) - 1, len(panels) + 2)[1:-1]]
    left_chain = np.array([LANDMARKS[name] for name in OVERLAY_CHAIN])
    for axes, (number, picture) in zip(panels, pictures_of(film.path, inner_frames.tolist()).items(), strict=False):
        axes.imshow(picture)
        axes.set(title=f"frame {number}", autoscale_on=False)
        for other, track in enumerate(film.people):
            for points in track.pixels[track.frames == number]:
                for right, colour in enumerate((LEFT, RIGHT)):
                    axes.plot(*points[left_chain + right].T, color=colour if other == person else UNMAPPED, linewidth=2)
                axes.text(*points[0], f"  {other}", color="yellow", clip_on=True)
    save_figure(figure, path)
