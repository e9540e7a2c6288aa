"""Every tagger's guesses, and their order of precedence: the user, then what was taught, then the stock taggers."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.gait.facts import facts_of
from mocapstyle.models.embed import Summaries
from mocapstyle.models.model import Model
from mocapstyle.models.scaling import softmax
from mocapstyle.models.weights import stock_enabled
from mocapstyle.results import Tag
from mocapstyle.store.arrays import Records
from mocapstyle.store.labels import KEYWORD, Label
from mocapstyle.tagging.stock import shipped_stock
from mocapstyle.tagging.tagger import SURE, Guesses, Tagger


class Predictions(NamedTuple):
    """For many clips at once."""

    guesses: dict[str, Guesses]  # by kind
    measures: dict[str, np.ndarray]  # facts, valence and arousal; NaN where there is none


def predict(summaries: Summaries, taggers: dict[str, Tagger], model: Model) -> Predictions:
    if not summaries:
        return Predictions({}, {})
    guesses, measures = shipped_stock().predict(summaries) if stock_enabled() else ({}, {})
    if model.classes:
        confidence = softmax(summaries["classes"]).max(axis=1)
        guesses[model.kind] = Guesses(
            model.classes, summaries["classes"].argmax(axis=1), confidence, confidence >= SURE
        )
    guesses |= {kind: tagger.guess(summaries) for kind, tagger in taggers.items()}
    return Predictions(guesses, measures | facts_of(summaries))


def predictions_to_records(predictions: Predictions, keys: np.ndarray) -> Records:
    """`keys` tell the clips apart."""
    return {"": predictions.measures | {"keys": keys}} | {
        kind: each._asdict() for kind, each in predictions.guesses.items()
    }


def gather_predictions(parts: Sequence[Records], keys: np.ndarray) -> Predictions:
    """Those of the clips with these keys, from records in order of their own keys."""
    if not parts:
        return Predictions({}, {})
    rows = np.searchsorted(np.concatenate([part[""]["keys"] for part in parts]), keys)
    joined: Records = {
        kind: {
            name: np.concatenate([part[kind][name] for part in parts])[rows] if isinstance(value, np.ndarray) else value
            for name, value in fields.items()
            if name != "keys"
        }
        for kind, fields in parts[0].items()
    }
    return Predictions({kind: Guesses(**fields) for kind, fields in joined.items() if kind}, joined[""])


def measure_of(predictions: Predictions, name: str, row: int) -> float | None:
    value = float(predictions.measures[name][row]) if name in predictions.measures else math.nan
    return None if math.isnan(value) else round(value, 3)


def tags_of(predictions: Predictions, row: int, labels: Iterable[Label] = ()) -> dict[str, Tag]:
    """The tags of one clip, given its user's labels."""
    tags = {}
    for kind, guesses in predictions.guesses.items():
        guess = guesses.classes[guesses.best[row]] if guesses.best[row] >= 0 else None
        tags[kind] = Tag(
            guess if guesses.sure[row] else None, round(float(guesses.confidence[row]), 3), guesses.source, guess
        )
    return tags | {
        each.kind: Tag(each.label, 1.0, "user", each.label) for each in labels if not each.end and each.kind != KEYWORD
    }
