"""A tagger for one kind of label: ridge regression on clip summaries, calibrated on held-out clips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstyle.models.embed import Summaries, pick
from mocapstyle.models.scaling import Recipe, Scaling, fit_scaling, join, softmax
from mocapstyle.motion.vectors import unit

# Whether a kind of label is about manner or about action is decided by which fits held-out clips better.
RECIPES: tuple[Recipe, ...] = (
    {"range": 1, "rest": 1, "energy": 0.6, "sharpness": 0.9, "style": 1, "performer": 0.6},
    {"action": 1, "motion": 0.5, "range": 0.3, "energy": 0.3},
)
RIDGE = 0.1
SQUASH = 2.0  # standard deviations; an action that was never taught throws some values far out
STRANGER = 0.4  # below this share of the familiarity usual among held-out clips, a clip is "none of these"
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
    centres: np.ndarray  # (classes, values)
    spreads: np.ndarray  # (classes, values): variances
    telling: np.ndarray  # (values,): how well each separates the classes
    sharpness: float = 6.0
    usual: float = 0.0  # the median familiarity of held-out clips; 0 if none could be held out
    accuracy: float = math.nan

    def judge(self, summaries: Summaries) -> tuple[np.ndarray, np.ndarray]:
        """Scores (clips, classes), near 1 for the right class and 0 for others, less their mean; and familiarity.

        A clip is familiar when one class wins clearly and the clip also has that class's telling values. A stranger
        may resemble one class most, but seldom does both.
        """
        values = _values(summaries, self.recipe, Scaling(self.mean, self.scale))
        scores = unit(values) @ self.weights + self.bias
        best, (second, first) = scores.argmax(axis=1), np.sort(scores, axis=1)[:, -2:].T
        misfit = np.minimum((values - self.centres[best]) ** 2 / self.spreads[best], 12) @ self.telling
        return scores, (2 * first - second) / (misfit + 0.02)

    def guess(self, summaries: Summaries) -> Guesses:
        scores, familiarity = self.judge(summaries)
        known = 0.5 + 0.5 * np.tanh((familiarity / self.usual - STRANGER) / 0.15) if self.usual else 1
        confidence = softmax(scores * self.sharpness).max(axis=1) * known
        return Guesses(self.classes, scores.argmax(axis=1), confidence, confidence >= SURE)


def _values(summaries: Summaries, recipe: Recipe, scaling: Scaling) -> np.ndarray:
    widths = [summaries[name].shape[1] for name in recipe]
    limits = np.repeat(SQUASH * np.array(list(recipe.values())) / np.sqrt(widths), widths).astype(np.float32)
    return np.tanh(scaling(join(summaries, recipe)) / limits) * limits


def _ridge(summaries: Summaries, truth: np.ndarray, classes: list[str], recipe: Recipe) -> Tagger:
    scaling = fit_scaling(summaries, recipe)
    values, members = _values(summaries, recipe, scaling), np.eye(len(classes), dtype=np.float32)[truth]
    counts = np.maximum(members.sum(axis=0), 1)
    share = 1 / counts[truth] / (1 / counts[truth]).mean()  # every class weighs the same
    x, y = unit(values), members - np.float32(1 / len(classes))
    centre, offset = share @ x / len(x), share @ y / len(x)
    x, y = (x - centre) * np.sqrt(share)[:, None], (y - offset) * np.sqrt(share)[:, None]
    ridge = RIDGE * np.eye(min(x.shape), dtype=np.float32)
    weights = (
        x.T @ np.linalg.solve(x @ x.T + ridge, y) if len(x) < x.shape[1] else np.linalg.solve(x.T @ x + ridge, x.T @ y)
    )

    centres = members.T @ values / counts[:, None]
    errors = (values - centres[truth]) ** 2
    pooled = errors.mean(axis=0) + (values.var(axis=0) + 0.2 * values.var()) * 2 / len(values) + 1e-9
    spreads = 0.6 * members.T @ errors / counts[:, None] + 0.4 * pooled
    telling = np.minimum(centres.var(axis=0) / pooled, 3) + 1e-6
    return Tagger(
        classes,
        recipe,
        scaling.mean,
        scaling.scale,
        weights,
        offset - centre @ weights,
        centres,
        spreads,
        telling / telling.sum(),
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
        return _ridge(summaries, truth, classes, RECIPES[0])
    scores, familiarity = np.zeros((len(RECIPES), len(truth), len(classes))), np.zeros((len(RECIPES), len(truth)))
    for fold in np.unique(folds):
        out = folds == fold
        rest, held = pick(summaries, ~out), pick(summaries, out)
        for number, recipe in enumerate(RECIPES):
            scores[number, out], familiarity[number, out] = _ridge(rest, truth[~out], classes, recipe).judge(held)
    best = int(((scores + 1 / len(classes) - np.eye(len(classes))[truth]) ** 2).sum(axis=(1, 2)).argmin())
    return replace(
        _ridge(summaries, truth, classes, RECIPES[best]),
        sharpness=_sharpness(scores[best], truth),
        usual=max(float(np.median(familiarity[best])), 1e-6),
        accuracy=float((scores[best].argmax(axis=1) == truth).mean()),
    )


def _sharpness(scores: np.ndarray, truth: np.ndarray) -> float:
    """The factor at which held-out confidences come truest."""
    doubt = 1 / (len(truth) + 2)  # a few right answers do not prove certainty

    def loss(sharpness: float) -> float:
        right = np.clip(softmax(scores * sharpness)[np.arange(len(truth)), truth], 1e-6, 1 - 1e-6)
        return -float(((1 - doubt) * np.log(right) + doubt * np.log(1 - right)).mean())

    return min(np.geomspace(1, 40, 25).tolist(), key=loss)
