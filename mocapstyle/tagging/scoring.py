"""Score taggers on clips that they did not learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import pick
from mocapstyle.progress import Progress
from mocapstyle.tagging.background import MAX_ANCHORS, Background
from mocapstyle.tagging.home import make_home
from mocapstyle.tagging.tagger import fit_tagger

EXAMPLE_COUNTS = (2, 4, 8, 16, 32)  # of each label, at which the learning curve is measured
EXAMPLES_AXIS = "examples of each label"
Curve = list[dict[str, float]]


class Scored(NamedTuple):
    truth: np.ndarray  # (clips,): indices of classes
    guesses: np.ndarray  # (clips,)
    curve: Curve

    def confusion(self, classes: int) -> np.ndarray:
        """(classes, classes): counts, by true class and then by guess."""
        counts = np.zeros((classes, classes), int)
        np.add.at(counts, (self.truth, self.guesses), 1)
        return counts


def f1_scores(confusion: np.ndarray) -> np.ndarray:
    """(classes,) from a confusion matrix."""
    return 2 * confusion.diagonal() / np.maximum(confusion.sum(axis=0) + confusion.sum(axis=1), 1)


def _guess_all(
    summaries: Summaries, truth: np.ndarray, recordings: Sequence[str], train: np.ndarray, background: Background
) -> np.ndarray:
    """(clips,): the guesses of a tagger fitted to the rows `train`. None is withheld, so strangers do not matter."""
    labels = list(map(str, truth[train]))
    tagger = fit_tagger(pick(summaries, train), labels, [recordings[row] for row in train], make_home(background))
    return np.array(tagger.classes, int)[tagger.guess(summaries).best]


def cross_validate(
    summaries: Summaries, truth: np.ndarray, recordings: Sequence[str], folds: np.ndarray, progress: Progress
) -> Scored:
    """Leave out each of the `folds` (clips,) in turn, with ever more examples. The guesses are from all of them."""
    order = np.random.default_rng(0).permutation(len(folds))
    background = Background(pick(summaries, order[:MAX_ANCHORS]))  # as when all the clips are in one index
    most = int(np.bincount(truth).max())
    counts = sorted({min(count, most) for count in (*EXAMPLE_COUNTS, most)})
    guesses = np.zeros_like(truth)
    curve = []
    for done, count in enumerate(counts, start=1):
        training_accuracies = []
        for fold in np.unique(folds):
            rest = order[folds[order] != fold]
            train = np.concatenate([rest[truth[rest] == each][:count] for each in np.unique(truth)])
            everything = _guess_all(summaries, truth, recordings, train, background)
            guesses[folds == fold] = everything[folds == fold]
            training_accuracies.append((everything[train] == truth[train]).mean())
        curve.append(
            {EXAMPLES_AXIS: count, "training": np.mean(training_accuracies), "held out": (guesses == truth).mean()}
        )
        progress("Evaluating", done, len(counts))
    return Scored(truth, guesses, curve)
