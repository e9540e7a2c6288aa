"""Draw poses as stick figures, to check a rig's mapping by eye."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mocapstyle.formats.bvh.take import Take
from mocapstyle.images.draw import new_figure, save_figure
from mocapstyle.motion.kinematics import take_to_positions
from mocapstyle.motion.skeleton import NAMES, PARENTS
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import turn
from mocapstyle.rig.load import Character
from mocapstyle.rig.up import upright_matrix

LEFT, RIGHT, MIDDLE, UNMAPPED = "#1f77b4", "#e8590c", "#222222", "#aaaaaa"


def _colour(name: str) -> str:
    return LEFT if name.startswith("left") else RIGHT if name.startswith("right") else MIDDLE


def _draw(axes: Axes, points: np.ndarray, parents: np.ndarray, colours: list[str], shown: list[int]) -> None:
    """The figure from the front and, to its right, from the side, looking right."""
    size = np.ptp(points[shown], axis=0).max() * 1.15
    points = points - (points[shown].min(axis=0) + points[shown].max(axis=0)) / 2
    for view, shift in ((points[:, [0, 1]], -size / 2), (points[:, [2, 1]], size / 2)):
        lines = np.stack([view, view[parents]], axis=1) + np.array([shift, 0])
        axes.add_collection(LineCollection(list(lines), colors=colours, linewidths=1.5))
    axes.set(xlim=(-size, size), ylim=(-size * 0.55, size * 0.55), aspect="equal")
    axes.set_axis_off()


def draw_character(source: Axes, canonical: Axes, take: Take, character: Character, frame: int) -> None:
    """One canonical frame, and the source's skeleton at that moment seen from the same sides."""
    number = (character.timing.first + frame) * character.timing.fps / FPS
    row = np.abs(take.numbers - number).argmin(keepdims=True)
    points = take_to_positions(take, row)[0] @ upright_matrix(character.up).T
    parents = np.array([node if parent < 0 else parent for node, parent in enumerate(take.skeleton.parents)])
    colours = [UNMAPPED] * len(points)
    for name, node in character.joints.items():
        stop = character.joints.get(NAMES[PARENTS[NAMES.index(name)]], node)
        while node > stop and colours[node] == UNMAPPED:
            colours[node], node = _colour(name), parents[node]
    _draw(source, turn(points, -character.motion.heading[frame]), parents, colours, list(character.joints.values()))
    _draw(canonical, character.motion.pose[frame], PARENTS, [_colour(name) for name in NAMES], list(range(len(NAMES))))


def plot_mapping(take: Take, characters: list[Character], path: Path) -> None:
    """Source and canonical poses side by side, at up to three moments of each character."""
    moments = [
        (character, frame)
        for character in characters
        for frame in sorted({int(len(character.motion) * share) for share in (0.1, 0.5, 0.9)})
    ]
    figure = new_figure(10, 0.5 + 2.8 * len(moments))
    figure.suptitle("Front and side views. Left is blue, right is orange, unmapped is grey.")
    for (source, canonical), (character, frame) in zip(
        figure.subplots(len(moments), 2, squeeze=False), moments, strict=True
    ):
        draw_character(source, canonical, take, character, frame)
        source.set_title(f"source, frame {character.timing.to_source(frame, frame + 1)[0]}")
        canonical.set_title("canonical")
    save_figure(figure, path)
