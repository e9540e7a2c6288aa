"""Why a walk was given its emotion: in words, and as a picture of what the LSTM attends to."""

from pathlib import Path

import numpy as np

from mocapstyle.gait.traits import WORDS
from mocapstyle.gait.typical import PHASES, whole_cycles
from mocapstyle.images.draw import new_figure, save_figure
from mocapstyle.models.device import with_torch
from mocapstyle.models.embed import Summaries
from mocapstyle.tagging.stock import EMOTIONS, shipped_stock

JOINTS = (
    "root",
    "spine",
    "neck",
    "head",
    *(
        f"{side} {joint}"
        for limb in (("shoulder", "elbow", "hand"), ("hip", "knee", "foot"))
        for side in ("left", "right")
        for joint in limb
    ),
)


def explain_emotion(summaries: Summaries, name: str, picture: Path | None) -> list[str]:
    """For one clip: the traits without which its most likely emotion would lose most, strongest first."""
    stock = shipped_stock()
    features = stock.gait_features(summaries)
    variants = np.repeat(features, len(WORDS) + 1, axis=0)
    traits = np.arange(len(WORDS))
    variants[traits, traits] = stock.emotion.mean[traits]  # each trait in turn made ordinary; the last row is unchanged
    chances = stock.emotion.chances(variants)
    best = int(chances[-1].argmax())
    odds = np.log(chances[:, best] / (1 - chances[:, best] + 1e-4))
    support, unusual = odds[-1] - odds[:-1], stock.emotion.standardise(features)[0]
    words = list(WORDS.values())
    reasons = [
        words[trait][int(unusual[trait] > 0)]
        for trait in np.argsort(-support)
        if support[trait] > 0 and abs(unusual[trait]) > 0.4
    ]
    if picture:
        _draw(with_torch(saliency, whole_cycles(summaries)[0], best), f"{name}: what says {EMOTIONS[best]}", picture)
    return reasons[:4] or ["nothing stands out from an ordinary walk"]


def saliency(cycle: np.ndarray, emotion: int) -> np.ndarray:
    """(joints, phases): the size of the loss's gradient, from 0 to 1."""
    import torch

    from mocapstyle.models.lstm import GaitLstm

    lstm = GaitLstm()
    lstm.load_state_dict({name: torch.tensor(shipped_stock().lstm[name]) for name in lstm.state_dict()})
    cycles = torch.tensor(cycle, dtype=torch.float32).view(1, 1, PHASES, -1).requires_grad_()
    loss = torch.nn.functional.cross_entropy(lstm.logits(cycles)[0], torch.tensor([emotion]))
    sizes = (torch.autograd.grad(loss, cycles)[0] * lstm.span).view(PHASES, -1, 3).norm(dim=2).T
    return (sizes / (sizes.max() + 1e-30)).numpy()


def _draw(sizes: np.ndarray, title: str, path: Path) -> None:
    figure = new_figure(7, 5)
    axes = figure.subplots()
    figure.colorbar(
        axes.imshow(sizes, cmap="magma", aspect="auto", extent=(0, 100, len(JOINTS) - 0.5, -0.5)), label="saliency"
    )
    axes.set_yticks(range(len(JOINTS)), JOINTS)
    axes.set(xlabel="% of the gait cycle, from the left foot's strike", title=title)
    save_figure(figure, path)
