"""Save motion images and charts as picture files."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mocapstyle.errors import UsageError
from mocapstyle.motion.skeleton import NAMES
from mocapstyle.motion.timing import FPS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches.
MIN_CHART_WIDTH = 6
MAX_CHART_WIDTH = 18
CHART_HEIGHT = 5.5
FRAMES_PER_INCH = 60


def new_figure(width: float, height: float) -> "Figure":
    """An empty figure of that size in inches."""
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["text.parse_math"] = False  # a label with dollar signs is text
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: "Figure", path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".svg", ".pdf"):
        raise UsageError(f"{path}: a picture's name ends in .png, .jpg, .svg or .pdf")
    figure.savefig(path, dpi=100)


def save_pixels(image: np.ndarray, path: Path) -> None:
    """Save `image` (joints, frames, channels) in [0, 1], with one pixel for each joint and frame."""
    from PIL import Image

    if path.suffix.lower() != ".png":
        raise UsageError(f"{path}: raw pixels are written as PNG; end the name in .png")
    Image.fromarray(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8)).save(path)


def save_chart(image: np.ndarray, start: float, title: str, path: Path) -> None:
    """Draw `image` (joints, frames, channels) with joint names and a time axis that begins at `start` seconds."""
    figure = new_figure(min(MIN_CHART_WIDTH + image.shape[1] / FRAMES_PER_INCH, MAX_CHART_WIDTH), CHART_HEIGHT)
    axes = figure.subplots()
    extent = (start, start + image.shape[1] / FPS, len(NAMES) - 0.5, -0.5)
    axes.imshow(np.clip(image, 0, 1), aspect="auto", interpolation="nearest", extent=extent)
    axes.set_yticks(range(len(NAMES)), NAMES)
    axes.set(xlabel="seconds", title=title)
    save_figure(figure, path)
