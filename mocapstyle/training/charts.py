"""The pictures of an evaluation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mocapstyle.images.draw import new_figure, save_figure


def save_confusion(counts: np.ndarray, labels: Sequence[str], title: str, path: Path) -> None:
    """Draw `counts` (true labels, predicted labels)."""
    side = min(4 + 0.3 * len(labels), 20)
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="share of the true label")
    for row, column in np.argwhere(counts):
        axes.text(
            column,
            row,
            counts[row, column],
            ha="center",
            va="center",
            color="white" if shares[row, column] > 0.5 else "black",
        )
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="predicted", ylabel="true", title=title)
    save_figure(figure, path)


def save_curves(points: Sequence[Mapping[str, float]], along: str, path: Path) -> None:
    """Training and held-out accuracy against the key `along`, and the loss if there is one."""
    figure = new_figure(10 if "loss" in points[0] else 6, 4)
    panels = figure.subplots(1, 1 + ("loss" in points[0]), squeeze=False)[0]
    for name in ("training", "held out", "loss"):
        if name in points[0]:
            panels[int(name == "loss")].plot(
                [point[along] for point in points], [point[name] for point in points], "o-", label=name
            )
    panels[0].set(ylabel="accuracy", ylim=(0, 1.02))
    for axes in panels:
        axes.set_xlabel(along)
        axes.legend()
    save_figure(figure, path)
