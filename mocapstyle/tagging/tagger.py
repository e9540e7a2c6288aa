"""A tagger for one kind of label: ridge regression on clip summaries, calibrated on held-out clips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import pick
from mocapstyle.models.scaling import Recipe, Scaling, fit_scaling, join, softmax
from mocapstyle.motion.vectors import unit

# Whether a kind of label is about manner or about action is decided by which fits held-out clips better.
RECIPES: tuple[Recipe, ...] = (
    {"range": 1, "rest": 1, "energy": 0.6, "sharpness": 0.9, "style": 1, "performer": 0.6},
    {"action": 1, "motion": 0.5, "range": 0.3, "energy": 0.3},
)
RIDGE = 0.1
SQUASH = 2.0  # standard deviations; an action that was never taught throws some values far out
SURE = 0.5  # below this confidence the label is withheld
DEFAULT_TEMPERATURE = 1 / 6  # when no clip can be held out
TEMPERATURES = 1 / np.geomspace(1, 40, 25)  # those tried otherwise
FOLDS = 10
FOLDS_OF_MANY = 5  # for more clips than
FEW_CLIPS = 100

# The open-set score, by which a clip is "none of these".
STRANGER = 0.4  # the share of the held-out clips' median score at which the confidence is halved
STRANGER_WIDTH = 0.15  # of that step
MAX_SQUARED_Z = 12  # so that no one value decides the distance from a class
MIN_DISTANCE = 0.02
OWN_VARIANCE = 0.6  # of a class's variances; the rest is pooled over all classes
PRIOR_EXAMPLES = 2  # that the pooled variances are taken to have from the spread of all the examples
PRIOR_FLOOR = 0.2  # of the mean variance of all values
MAX_FISHER_SCORE = 3


class Guesses(NamedTuple):
    """Of one kind, for many clips at once."""

    classes: Sequence[str]
    best: np.ndarray  # (clips,): index into `classes`; -1 where there is nothing to go on
    confidence: np.ndarray  # (clips,)
    sure: np.ndarray  # (clips,): whether the label is given
    source: str = "taught"
    stock_classes: int = 0  # how many at the end of `classes` are the stock tagger's, whatever the source

    def source_of(self, class_index: int) -> str:
        return "stock" if class_index >= len(self.classes) - self.stock_classes else self.source


@dataclass(frozen=True, eq=False)
class Tagger:
    classes: list[str]
    recipe: Recipe
    mean: np.ndarray  # (values,)
    scale: np.ndarray  # (values,)
    weights: np.ndarray  # (values, classes)
    bias: np.ndarray  # (classes,)
    centroids: np.ndarray  # (classes, values)
    variances: np.ndarray  # (classes, values)
    fisher_score: np.ndarray  # (values,): how well each separates the classes; they sum to 1
    temperature: float = DEFAULT_TEMPERATURE
    usual_open_set_score: float = 0.0  # the median of held-out clips; 0 if none could be held out
    accuracy: float = math.nan  # on held-out clips

    def judge(self, summaries: Summaries) -> tuple[np.ndarray, np.ndarray]:
        """Scores (clips, classes), near 1 for the right class and 0 for others, less their mean; and the open-set
        score (clips,).

        That is high when one class wins by a margin, and the clip also lies near its centroid in the values that
        separate the classes. A stranger may resemble one class most, but seldom does both.
        """
        values = _squashed(summaries, self.recipe, Scaling(self.mean, self.scale))
        scores = unit(values) @ self.weights + self.bias
        best = scores.argmax(axis=1)
        second, first = np.sort(scores, axis=1)[:, -2:].T
        margin = first - second
        squared_z = (values - self.centroids[best]) ** 2 / self.variances[best]
        distance = np.minimum(squared_z, MAX_SQUARED_Z) @ self.fisher_score
        return scores, (first + margin) / (distance + MIN_DISTANCE)

    def guess(self, summaries: Summaries) -> Guesses:
        scores, open_set_score = self.judge(summaries)
        confidence = softmax(scores / self.temperature).max(axis=1)
        if self.usual_open_set_score:
            excess = open_set_score / self.usual_open_set_score - STRANGER
            confidence = confidence * (1 + np.tanh(excess / STRANGER_WIDTH)) / 2
        return Guesses(self.classes, scores.argmax(axis=1), confidence, confidence >= SURE)


def _squashed(summaries: Summaries, recipe: Recipe, scaling: Scaling) -> np.ndarray:
    """(clips, values): standardised, and softly limited to SQUASH."""
    widths = [summaries[name].shape[1] for name in recipe]
    limits = np.repeat(SQUASH * np.array(list(recipe.values())) / np.sqrt(widths), widths).astype(np.float32)
    return np.tanh(scaling(join(summaries, recipe)) / limits) * limits


def _ridge(inputs: np.ndarray, one_hot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (values, classes) and bias (classes,), from (clips, values) and (clips, classes). Classes weigh alike."""
    sample_weight = one_hot @ (1 / np.maximum(one_hot.sum(axis=0), 1))
    sample_weight /= sample_weight.mean()
    targets = one_hot - np.float32(1 / one_hot.shape[1])
    input_mean = sample_weight @ inputs / len(inputs)
    target_mean = sample_weight @ targets / len(inputs)
    x = (inputs - input_mean) * np.sqrt(sample_weight)[:, None]
    y = (targets - target_mean) * np.sqrt(sample_weight)[:, None]
    penalty = RIDGE * np.eye(min(x.shape), dtype=np.float32)
    if len(x) < x.shape[1]:  # the dual form is then the smaller
        weights = x.T @ np.linalg.solve(x @ x.T + penalty, y)
    else:
        weights = np.linalg.solve(x.T @ x + penalty, x.T @ y)
    return weights, target_mean - input_mean @ weights


def _class_statistics(values: np.ndarray, one_hot: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `centroids`, `variances` and `fisher_score` of a Tagger."""
    counts = np.maximum(one_hot.sum(axis=0), 1)[:, None]
    centroids = one_hot.T @ values / counts
    squares = (values - one_hot @ centroids) ** 2
    prior = (values.var(axis=0) + PRIOR_FLOOR * values.var()) * PRIOR_EXAMPLES / len(values)
    pooled = squares.mean(axis=0) + prior + 1e-9
    variances = OWN_VARIANCE * one_hot.T @ squares / counts + (1 - OWN_VARIANCE) * pooled
    fisher_score = np.minimum(centroids.var(axis=0) / pooled, MAX_FISHER_SCORE) + 1e-6
    return centroids, variances, fisher_score / fisher_score.sum()


def _fit_uncalibrated(summaries: Summaries, truth: np.ndarray, classes: list[str], recipe: Recipe) -> Tagger:
    scaling = fit_scaling(summaries, recipe)
    values = _squashed(summaries, recipe, scaling)
    one_hot = np.eye(len(classes), dtype=np.float32)[truth]
    return Tagger(
        classes,
        recipe,
        scaling.mean,
        scaling.scale,
        *_ridge(unit(values), one_hot),
        *_class_statistics(values, one_hot),
    )


def deal_folds(truth: np.ndarray, clips: np.ndarray) -> np.ndarray:
    """(examples,): the clips of each class dealt round the folds. The ranges of one clip stay together."""
    _, first, which = np.unique(clips, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(truth[first], kind="stable"))
    return turns[which] % (FOLDS if len(first) <= FEW_CLIPS else FOLDS_OF_MANY)


def _cross_validate(
    summaries: Summaries, truth: np.ndarray, classes: list[str], recipe: Recipe, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `Tagger.judge`, with each example judged by a tagger that did not see its fold."""
    scores = np.zeros((len(truth), len(classes)))
    open_set_scores = np.zeros(len(truth))
    for fold in np.unique(folds):
        held = folds == fold
        tagger = _fit_uncalibrated(pick(summaries, ~held), truth[~held], classes, recipe)
        scores[held], open_set_scores[held] = tagger.judge(pick(summaries, held))
    return scores, open_set_scores


def fit_tagger(summaries: Summaries, labels: Sequence[str], clips: Sequence[str]) -> Tagger:
    """`clips` names each example's recording. Needs at least two classes."""
    names, truth = np.unique(labels, return_inverse=True)
    classes = names.tolist()
    folds = deal_folds(truth, np.array(clips))
    if not folds.any():  # all from one take: nothing can be held out
        return _fit_uncalibrated(summaries, truth, classes, RECIPES[0])
    trials = [_cross_validate(summaries, truth, classes, recipe, folds) for recipe in RECIPES]
    targets = np.eye(len(classes))[truth] - 1 / len(classes)
    best = int(np.argmin([((scores - targets) ** 2).sum() for scores, _ in trials]))
    scores, open_set_scores = trials[best]
    return replace(
        _fit_uncalibrated(summaries, truth, classes, RECIPES[best]),
        temperature=_fit_temperature(scores, truth),
        usual_open_set_score=max(float(np.median(open_set_scores)), 1e-6),
        accuracy=float((scores.argmax(axis=1) == truth).mean()),
    )


def _fit_temperature(scores: np.ndarray, truth: np.ndarray) -> float:
    """The temperature at which the confidences of held-out scores (clips, classes) have the least log loss."""
    smoothing = 1 / (len(truth) + 2)  # a few right answers do not prove certainty

    def log_loss(temperature: float) -> float:
        right = np.clip(softmax(scores / temperature)[np.arange(len(truth)), truth], 1e-6, 1 - 1e-6)
        return -float(((1 - smoothing) * np.log(right) + smoothing * np.log(1 - right)).mean())

    return min(TEMPERATURES.tolist(), key=log_loss)
