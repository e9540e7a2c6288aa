"""Draw the estimated skeletons over frames of the video."""

from pathlib import Path

import numpy as np
from PIL import Image

from mocapstyle.images.draw import new_figure, save_figure
from mocapstyle.images.figures import LEFT, RIGHT, UNMAPPED
from mocapstyle.parallel import process_pool
from mocapstyle.video.decode import frames_of
from mocapstyle.video.lift import LANDMARKS
from mocapstyle.video.load import Film

_SIDE = np.array([LANDMARKS[name] for name in ("hand", "wrist", "elbow", "shoulder", "hip", "knee", "ankle", "toe")])


def _pictures(path: Path, numbers: list[int]) -> dict[int, Image.Image]:
    return {number: image for number, (_, image) in enumerate(frames_of(path)) if number in numbers and image}


def plot_overlay(film: Film, person: int, path: Path) -> None:
    frames = film.people[person].frames
    with process_pool(1) as pool:
        pictures = pool.submit(
            _pictures, film.path, frames[np.linspace(0, len(frames) - 1, 8)[1:-1].astype(int)].tolist()
        ).result()
    figure = new_figure(14, 7)
    figure.suptitle(f"Person {person}: left is blue, right is orange. Other people are grey.")
    panels = figure.subplots(2, 3).ravel()
    for axes in panels:
        axes.set_axis_off()
    for axes, (number, picture) in zip(panels, pictures.items(), strict=False):
        axes.imshow(picture)
        axes.set(title=f"frame {number}", autoscale_on=False)
        for other, track in enumerate(film.people):
            for points in track.pixels[track.frames == number]:
                for right, colour in enumerate((LEFT, RIGHT)):
                    axes.plot(*points[_SIDE + right].T, color=colour if other == person else UNMAPPED, linewidth=2)
                axes.text(*points[0], f"  {other}", color="yellow", clip_on=True)
    save_figure(figure, path)
