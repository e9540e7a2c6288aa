"""A tagger for one kind of label: two ridge regressions on how clips differ from their library.

One chooses among the labels. The other sets each label's examples against the library's unlabelled clips, and so tells
whether a clip has that label at all. Both are calibrated on held-out examples. A clip that is foreign to the examples'
home (see `home.py`) gets no label.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import pick
from mocapstyle.models.scaling import softmax
from mocapstyle.motion.vectors import TINY
from mocapstyle.tagging.background import DOING, MANNER, Background
from mocapstyle.tagging.home import MAX_FOREIGNNESS, Home, find_home, fit_foreignness
from mocapstyle.tagging.ridge import fit_ridge

RIDGE = 0.3
SURE = 0.5  # below this confidence the label is withheld
DEFAULT_TEMPERATURE = 1 / 6  # when no clip can be held out
TEMPERATURES = 1 / np.geomspace(1, 60, 28)  # those tried otherwise
FOLDS = 10
FOLDS_OF_MANY = 5  # for more clips than
FEW_CLIPS = 100
ACTION_ERROR = 0.75  # labels are about action only if that leaves less than this share of the error by manner

# The likeness to a label, by which a clip is "none of these". A *bar* is a share of the usual likeness.
LIKENESS_RIDGE = 1.0
MAX_UNLABELLED = 256  # clips that the examples are set against
UNLABELLED_WEIGHT = 12.0  # of them all, against 1 for the examples of one label
MAX_CLIP_WEIGHT = 0.45  # of one of them, against 1 for an example
SHARED_COSINES = (0.33, 0.46)  # the mean between examples, over which what they all share ceases to be a cue
PRIOR_LIKENESS = 0.22  # the usual one, before any example is held out
PRIOR_EXAMPLES = 30  # that this is worth
CLASS_PRIOR_EXAMPLES = 5  # that the usual likeness of all labels is worth to that of one
MIN_LIKENESS = 0.05
MAX_LIKENESS = 0.5  # if there are unlabelled clips: examples that are yet more alike are no guide to those
MEMBER_BAR = 0.5  # above it, an unlabelled clip is no longer set against the examples
CLEANING_ROUNDS = 2
STRANGER_SHARES = (0.15, 0.9)  # of the unlabelled clips; the more there are, the likelier a doubtful clip is one
BARS = (0.15, 0.86)  # for giving a label, at those shares
BLIND_BAR = 0.72  # likewise, if no clip is unlabelled
GATE_WIDTH = 0.03  # the likeness over which the confidence falls at the bar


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
    background: Background
    aspect: str  # MANNER or DOING
    weights: np.ndarray  # (values + 1, classes): to scores, near 1 apart for a clear winner; the last row is the bias
    likeness_weights: np.ndarray  # (values, classes): to near 1 for a label's examples, and near 0 for the library
    foreignness_weights: np.ndarray  # (values,): see `fit_foreignness`
    temperature: float
    thresholds: np.ndarray  # (classes,): the likeness below which a clip is taken for a stranger
    examples: int
    accuracy: float  # the share of held-out examples that are given their label; NaN if none could be held out

    def predict_proba(self, summaries: Summaries) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities (clips, classes) if a clip has one of the labels, and the chance (clips,) of that."""
        vectors = self.background.embed(summaries, self.aspect)
        probabilities, is_known = _calibrated(
            _scores(vectors, self.weights), vectors @ self.likeness_weights, self.temperature, self.thresholds
        )
        is_at_home = _gate(MAX_FOREIGNNESS - vectors @ self.foreignness_weights)
        return probabilities, is_known * is_at_home

    def guess(self, summaries: Summaries) -> Guesses:
        return _guesses(self.classes, *self.predict_proba(summaries))


def _gate(excess: np.ndarray) -> np.ndarray:
    """From 0 well below a bar to 1 well above it."""
    return (1 + np.tanh(excess / GATE_WIDTH)) / 2


def _calibrated(
    scores: np.ndarray, likeness: np.ndarray, temperature: float, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `Tagger.predict_proba` for clips at home, from the two regressions' outputs (clips, classes)."""
    excess = (likeness - thresholds)[np.arange(len(scores)), scores.argmax(axis=1)]
    return softmax(scores / temperature), _gate(excess)


def _guesses(classes: list[str], probabilities: np.ndarray, is_known: np.ndarray) -> Guesses:
    confidence = probabilities.max(axis=1) * is_known
    return Guesses(classes, probabilities.argmax(axis=1), confidence, confidence >= SURE)


def _balanced(one_hot: np.ndarray) -> np.ndarray:
    """(examples,): weights that average 1, by which the classes count alike."""
    sample_weight = one_hot @ (1 / np.maximum(one_hot.sum(axis=0), 1))
    return sample_weight / sample_weight.mean()


def _fit_scores(vectors: np.ndarray, one_hot: np.ndarray) -> np.ndarray:
    """The `weights` of a Tagger."""
    sample_weight = _balanced(one_hot)
    input_mean = sample_weight @ vectors / len(vectors)
    target_mean = sample_weight @ one_hot / len(vectors)
    weights = fit_ridge(vectors - input_mean, one_hot - target_mean, sample_weight, RIDGE)
    return np.vstack([weights, target_mean - input_mean @ weights])


def _scores(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return vectors @ weights[:-1] + weights[-1]


def _confounding(vectors: np.ndarray, one_hot: np.ndarray) -> float:
    """From 0 to 1: how surely the examples share something that is not their label, such as one actor among many.

    Likeness must then be measured against the other labels, or every other actor's clips would be strangers.
    """
    shares = _balanced(one_hot) / len(vectors)
    centre = shares @ vectors
    own = shares @ shares  # what the examples' cosines with themselves add to its squared length
    return float(np.interp((centre @ centre - own) / max(1 - own, TINY), SHARED_COSINES, (0, 1)))


def _fit_likeness(vectors: np.ndarray, one_hot: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The `likeness_weights` of a Tagger. `others` (clips, values) are taken to have none of the labels."""
    each = min(UNLABELLED_WEIGHT * len(one_hot) / one_hot.shape[1] / max(len(others), 1), MAX_CLIP_WEIGHT)
    sample_weight = np.concatenate([_balanced(one_hot), np.full(len(others), each)])
    contrasts = one_hot - _confounding(vectors, one_hot) * (1 - one_hot) / (one_hot.shape[1] - 1)
    targets = np.pad(contrasts, ((0, len(others)), (0, 0)))
    return fit_ridge(np.vstack([vectors, others]), targets, sample_weight, LIKENESS_RIDGE)


def deal_folds(truth: np.ndarray, clips: np.ndarray) -> np.ndarray:
    """(examples,): the clips of each class dealt round the folds. The ranges of one clip stay together."""
    _, first, which = np.unique(clips, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(truth[first], kind="stable"))
    return turns[which] % (FOLDS if len(first) <= FEW_CLIPS else FOLDS_OF_MANY)


@dataclass(frozen=True, eq=False)
class _Lesson:
    """The examples, seen in one aspect against the background of their home."""

    aspect: str
    home: Home
    vectors: np.ndarray  # (examples, values)
    one_hot: np.ndarray  # (examples, classes)
    folds: np.ndarray  # (examples,)

    def _held_out(self, predict: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """(examples, classes): for each fold, `predict(the others' vectors, their one-hot labels, its own vectors)`.

        If all the examples are from one take, nothing can be held out, and they are predicted from themselves.
        """
        outputs = np.zeros_like(self.one_hot)
        for fold in np.unique(self.folds):
            held = self.folds == fold
            seen = ~held if self.folds.any() else held
            outputs[held] = predict(self.vectors[seen], self.one_hot[seen], self.vectors[held])
        return outputs

    @cached_property
    def scores(self) -> np.ndarray:
        """(examples, classes), held out."""
        return self._held_out(lambda seen, one_hot, held: _scores(held, _fit_scores(seen, one_hot)))

    @property
    def squared_error(self) -> float:
        return float(((self.scores - self.one_hot) ** 2).sum())

    def likeness(self, others: np.ndarray) -> np.ndarray:
        """(examples, classes), held out, against `others` (clips, values)."""
        return self._held_out(lambda seen, one_hot, held: held @ _fit_likeness(seen, one_hot, others))


def _thresholds(likeness: np.ndarray, one_hot: np.ndarray, bar: float, most: float = MAX_LIKENESS) -> np.ndarray:
    """(classes,): the likeness at that `bar`, from that of the held-out examples (examples, classes).

    A label that most of the library has, such as neutral, hardly stands out from it, so its threshold may be below 0.
    """
    sums = (likeness * one_hot).sum(axis=0)
    overall = (sums.sum() + PRIOR_EXAMPLES * PRIOR_LIKENESS) / (len(one_hot) + PRIOR_EXAMPLES)
    usual = (sums + CLASS_PRIOR_EXAMPLES * overall) / (one_hot.sum(axis=0) + CLASS_PRIOR_EXAMPLES)
    usual = np.minimum(usual, most)
    return usual - (1 - bar) * max(usual.mean(), MIN_LIKENESS)


def _strangers(lesson: _Lesson, unlabelled: np.ndarray) -> np.ndarray:
    """Those of the `unlabelled` (clips, values) that seem to have none of the labels."""
    thresholds = _thresholds(lesson.likeness(unlabelled), lesson.one_hot, MEMBER_BAR)
    strangers = unlabelled
    for _ in range(CLEANING_ROUNDS):
        likeness = unlabelled @ _fit_likeness(lesson.vectors, lesson.one_hot, strangers)
        strangers = unlabelled[(likeness < thresholds).all(axis=1)]
    return strangers


def fit_tagger(
    summaries: Summaries, labels: Sequence[str], clips: Sequence[str], library: Home, on_rigs: Home | None = None
) -> Tagger:
    """`clips` names each example's recording. It needs at least two classes.

    Whether they are about manner or about action is decided by which fits better. An action is judged against the
    whole `library`. So is a manner, unless its home is to be sought among the clips `on_rigs` of the examples.
    """
    names, truth = np.unique(labels, return_inverse=True)
    classes = names.tolist()
    one_hot = np.eye(len(classes), dtype=np.float32)[truth]
    folds = deal_folds(truth, np.array(clips))

    def seen_in(aspect: str, home: Home) -> _Lesson:
        return _Lesson(aspect, home, home.background.embed(summaries, aspect), one_hot, folds)

    manner = seen_in(MANNER, find_home(on_rigs, summaries, one_hot) if on_rigs else library)
    action = seen_in(DOING, library)
    lesson = action if action.squared_error < ACTION_ERROR * manner.squared_error else manner

    background = lesson.home.background
    others = background.embed(pick(background.summaries, lesson.home.unlabelled[:MAX_UNLABELLED]), lesson.aspect)
    strangers = _strangers(lesson, others)
    likeness = lesson.likeness(strangers)
    if len(others):
        bar = float(np.interp(len(strangers) / len(others), STRANGER_SHARES, BARS))
        thresholds = _thresholds(likeness, one_hot, bar)
    else:
        thresholds = _thresholds(likeness, one_hot, BLIND_BAR, most=1)
    temperature = _fit_temperature(lesson.scores, truth) if folds.any() else DEFAULT_TEMPERATURE
    held_out = _guesses(classes, *_calibrated(lesson.scores, likeness, temperature, thresholds))
    return Tagger(
        classes,
        background,
        lesson.aspect,
        _fit_scores(lesson.vectors, one_hot),
        _fit_likeness(lesson.vectors, one_hot, strangers),
        fit_foreignness(lesson.home, lesson.aspect),
        temperature,
        thresholds,
        examples=len(truth),
        accuracy=float((held_out.sure & (held_out.best == truth)).mean()) if folds.any() else math.nan,
    )


def _fit_temperature(scores: np.ndarray, truth: np.ndarray) -> float:
    """The temperature at which the confidences of held-out scores (clips, classes) have the least log loss."""
    smoothing = 1 / (len(truth) + 2)  # a few right answers do not prove certainty

    def log_loss(temperature: float) -> float:
        right = np.clip(softmax(scores / temperature)[np.arange(len(truth)), truth], 1e-6, 1 - 1e-6)
        return -float(((1 - smoothing) * np.log(right) + smoothing * np.log(1 - right)).mean())

    return min(TEMPERATURES.tolist(), key=log_loss)
