"""A tagger for one kind of label: ridge regression on clip summaries, calibrated on held-out clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstyle.models.embed import Summaries, pick
from mocapstyle.models.scaling import Recipe, Scaling, fit_scaling, join
from mocapstyle.motion.vectors import unit

# Whether a kind of label is about manner or about action is decided by which fits held-out clips better.
RECIPES: tuple[Recipe, ...] = (
    {"range": 1, "rest": 0.8, "energy": 0.6, "sharpness": 0.7, "style": 0.6, "performer": 0.4},
    {"action": 1, "motion": 0.5, "range": 0.3, "energy": 0.3},
)
RIDGE = 0.1
STRANGER = 0.45  # a lead over chance of less than this share of the usual one means "none of these"
SURE = 0.5  # below this confidence the label is withheld


class Guesses(NamedTuple):
    """For many clips at once."""

    classes: Sequence[str]
    best: np.ndarray  # index into `classes`; -1 where there is nothing to go on
    confidence: np.ndarray
    sure: np.ndarray
    source: str = "taught"


@dataclass(frozen=True, eq=False)
class Tagger:
    classes: list[str]
    recipe: Recipe
    mean: np.ndarray
    scale: np.ndarray
    weights: np.ndarray  # (values, classes)
    bias: np.ndarray
    sharpness: float = 1.0
    stranger: float = 0.0  # the score of "none of these"
    accuracy: float = 0.0

    def scores(self, summaries: Summaries) -> np.ndarray:
        """(clips, classes): about 1 for the right class and 0 for the others, less their mean."""
        return unit(Scaling(self.mean, self.scale)(join(summaries, self.recipe))) @ self.weights + self.bias

    def guess(self, summaries: Summaries) -> Guesses:
        scores = self.scores(summaries)
        confidence = chances(scores, self.sharpness, self.stranger).max(axis=1)
        return Guesses(self.classes, scores.argmax(axis=1), confidence, confidence >= SURE)


def chances(scores: np.ndarray, sharpness: float, stranger: float) -> np.ndarray:
    top = np.maximum(scores.max(axis=1, keepdims=True), stranger)
    odds = np.exp(sharpness * (scores - top))
    return odds / (odds.sum(axis=1, keepdims=True) + np.exp(sharpness * (stranger - top)))


def _ridge(summaries: Summaries, truth: np.ndarray, classes: list[str], recipe: Recipe) -> Tagger:
    scaling = fit_scaling(summaries, recipe)
    x = unit(scaling(join(summaries, recipe)))
    # Every class weighs the same, however many examples it has.
    share = 1 / np.bincount(truth)[truth]
    share = (share / share.mean()).astype(np.float32)
    y = np.eye(len(classes), dtype=np.float32)[truth] - np.float32(1 / len(classes))
    centre, offset = share @ x / len(x), share @ y / len(x)
    x, y = (x - centre) * np.sqrt(share)[:, None], (y - offset) * np.sqrt(share)[:, None]
    ridge = RIDGE * np.eye(min(x.shape), dtype=np.float32)
    weights = (
        x.T @ np.linalg.solve(x @ x.T + ridge, y) if len(x) < x.shape[1] else np.linalg.solve(x.T @ x + ridge, x.T @ y)
    )
    return Tagger(
        classes, recipe, scaling.mean, scaling.scale, np.ascontiguousarray(weights), offset - centre @ weights
    )


def deal_folds(truth: np.ndarray, clips: np.ndarray) -> np.ndarray:
    """Deal the clips of each class round the folds; the ranges of one clip stay together."""
    _, first, which = np.unique(clips, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(truth[first], kind="stable"))
    return turns[which] % (10 if len(first) <= 100 else 5)


def fit_tagger(summaries: Summaries, labels: Sequence[str], clips: Sequence[str]) -> Tagger:
    """`clips` names each example's recording. Needs at least two classes."""
    names, truth = np.unique(labels, return_inverse=True)
    classes, folds = names.tolist(), deal_folds(truth, np.array(clips))
    if not folds.any():  # all from one take: nothing can be held out
        return _calibrated(_ridge(summaries, truth, classes, RECIPES[0]), np.zeros((0, len(classes))), truth[:0])
    held_out = np.zeros((len(RECIPES), len(truth), len(classes)), np.float32)
    for fold in np.unique(folds):
        rest, out = pick(summaries, folds != fold), pick(summaries, folds == fold)
        for number, recipe in enumerate(RECIPES):
            held_out[number, folds == fold] = _ridge(rest, truth[folds != fold], classes, recipe).scores(out)
    errors = ((held_out + 1 / len(classes) - np.eye(len(classes))[truth]) ** 2).sum(axis=(1, 2))
    best = int(errors.argmin())
    return _calibrated(_ridge(summaries, truth, classes, RECIPES[best]), held_out[best], truth)


def _calibrated(tagger: Tagger, scores: np.ndarray, truth: np.ndarray) -> Tagger:
    if not len(truth):
        return replace(tagger, sharpness=6.0, stranger=0.3, accuracy=float("nan"))
    stranger = STRANGER * max(float(np.median(scores.max(axis=1))), 0.05)
    doubt = 1 / (len(truth) + 2)  # a few right answers do not prove certainty

    def loss(sharpness: float) -> float:
        right = np.clip(chances(scores, sharpness, stranger)[np.arange(len(truth)), truth], 1e-6, 1 - 1e-6)
        return -float(((1 - doubt) * np.log(right) + doubt * np.log(1 - right)).mean())

    sharpness = min(np.geomspace(1, 40, 25).tolist(), key=loss)
    accuracy = float((scores.argmax(axis=1) == truth).mean())
    return replace(tagger, sharpness=sharpness, stranger=stranger, accuracy=accuracy)
