"""Which clips really fit a taught action.

A tagger chooses among the labels that it was taught, though most of a library may show none of them. So an action is
given only within the *reach* of one of its examples, in a space where distances mean the same in every library.
"""

from dataclasses import dataclass

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.models.scaling import action_embedding, squared_distances
from mocapstyle.motion.vectors import norm

REACH_SUMMARIES = ("action", "motion", "course")
REACH = 1.2  # most pairs of clips of one action are nearer than this, and most pairs of two actions further
SURE_REACH = 0.75  # of that, within which a taught action replaces one that the stock tagger is sure of
MIN_REACH = 1e-3


def _embed(summaries: Summaries) -> np.ndarray:
    """(clips, values): what the body does, and where it goes."""
    return np.hstack([action_embedding(summaries), summaries["course"]])


@dataclass(frozen=True, eq=False)
class Reach:
    examples: np.ndarray  # (examples, values)
    classes: np.ndarray  # (examples,): indices into the tagger's classes
    radii: np.ndarray  # (examples,)

    def remoteness(self, summaries: Summaries, classes: np.ndarray) -> np.ndarray:
        """(clips,): how far each clip is from the nearest example of its class; 1 at the edge of that one's reach."""
        distances = np.sqrt(squared_distances(_embed(summaries), self.examples)) / self.radii
        return np.where(classes[:, None] == self.classes, distances, np.inf).min(axis=1)


def fit_reach(examples: Summaries, classes: np.ndarray, wholes: Summaries, is_part: np.ndarray) -> Reach:
    """`wholes` are the clips that the examples come from, and `is_part` (examples,) marks those that are ranges.

    Whoever marks a part of a clip says that the clip as a whole is something else, so its reach stops short of that.
    """
    embedded = _embed(examples)
    to_whole = norm(embedded - _embed(wholes))
    return Reach(embedded, classes, np.where(is_part, np.clip(SURE_REACH * to_whole, MIN_REACH, REACH), REACH))
