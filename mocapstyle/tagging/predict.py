"""Every tagger's guesses, and their order of precedence: the user, then what was taught, then the stock taggers."""

from collections.abc import Iterable

import numpy as np

from mocapstyle.models.embed import Summaries
from mocapstyle.models.model import Model
from mocapstyle.results import Tag
from mocapstyle.store.labels import KEYWORD, Label
from mocapstyle.tagging.tagger import SURE, Guesses, Tagger, chances

Predictions = dict[str, Guesses]  # by kind


def predict(summaries: Summaries, taggers: dict[str, Tagger], model: Model) -> Predictions:
    predictions: Predictions = {}
    if not summaries:
        return predictions
    if model.classes:
        confidence = chances(summaries["classes"], 1.0, -np.inf).max(axis=1)
        predictions[model.kind] = Guesses(
            model.classes, summaries["classes"].argmax(axis=1), confidence, confidence >= SURE
        )
    return predictions | {kind: tagger.guess(summaries) for kind, tagger in taggers.items()}


def tags_of(predictions: Predictions, row: int, labels: Iterable[Label] = ()) -> dict[str, Tag]:
    """The tags of one clip, given its user's labels."""
    tags = {}
    for kind, guesses in predictions.items():
        guess = guesses.classes[guesses.best[row]] if guesses.best[row] >= 0 else None
        tags[kind] = Tag(
            guess if guesses.sure[row] else None, round(float(guesses.confidence[row]), 3), guesses.source, guess
        )
    return tags | {
        each.kind: Tag(each.label, 1.0, "user", each.label) for each in labels if not each.end and each.kind != KEYWORD
    }
