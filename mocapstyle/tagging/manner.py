"""Manner tags: words for how a clip's carriage differs from the usual one for its action.

They are measured, not learnt. What is usual comes from open data, so they do not depend on the library.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from mocapstyle.features.carriage import CARRIAGE, footfall_speed
from mocapstyle.features.declare import Summaries
from mocapstyle.models.weights import WEIGHTS
from mocapstyle.store.arrays import read_records
from mocapstyle.tagging.actions import lineage
from mocapstyle.tagging.tagger import Guesses

MANNER = "manner"  # the field in a query
NORMS = WEIGHTS / "manner.safetensors"
ANY_ACTION = ""  # whose norms serve for a clip whose action is unknown or rare
MARKED = 1.5  # standard deviations from the usual, beyond which a word is given
LIMPING = 0.15  # the measure `limp` beyond which that word is given, whatever the action
MAX_LEAN = math.radians(60)  # a body that leans further lies, crawls or swims, and is neither upright nor stooped
MIN_FOOTFALL = 0.2  # m/s; feet that come down no faster are not stepping
LIMPING_ACTIONS = ("walk", "run", ANY_ACTION)  # in others, such as a dance, uneven steps are meant
ENERGETIC = ("pace", "footfall", "looseness")  # the measures that make up `energy`
ENERGY_ACTION = "walk"  # which has an energy of 0
ENERGY_DEVIATIONS = 2.0  # over which the energy levels off


class Word(NamedTuple):
    measure: str  # of CARRIAGE
    sign: int  # 1 if the word is for more of it than usual, else -1
    subject: str  # what is measured, in a sentence


WORDS = {
    "slow": Word("pace", -1, "the pace"),
    "fast": Word("pace", 1, "the pace"),
    "upright": Word("stoop", -1, "the trunk's lean"),
    "stooped": Word("stoop", 1, "the trunk's lean"),
    "narrow": Word("width", -1, "the distance between the limbs"),
    "wide": Word("width", 1, "the distance between the limbs"),
    "light": Word("footfall", -1, "the speed of the footfalls"),
    "heavy": Word("footfall", 1, "the speed of the footfalls"),
    "stiff": Word("looseness", -1, "the play of the joints"),
    "loose": Word("looseness", 1, "the play of the joints"),
    "limping": Word("limp", 1, "the two legs' steps"),
}


def families(actions: Guesses) -> np.ndarray:
    """(clips,): the broadest action of each, as `sneak` would hide a walk's manner; ANY_ACTION where it is unknown."""
    return np.where(actions.sure, np.array([lineage(label)[-1] for label in actions.classes])[actions.best], ANY_ACTION)


@dataclass(frozen=True, eq=False)
class Norms:
    """How each action is usually done."""

    actions: list[str]  # ANY_ACTION comes first
    usual: np.ndarray  # (actions, CARRIAGE.width)
    deviation: np.ndarray  # (actions, CARRIAGE.width)

    def rows(self, actions: np.ndarray) -> np.ndarray:
        """(clips,): the row for each of the `actions` (clips,)."""
        return (actions[:, None] == np.array(self.actions)).argmax(axis=1)

    def standardise(self, carriage: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """`carriage` (clips, CARRIAGE.width) in standard deviations of each clip's action (clips,)."""
        rows = self.rows(actions)
        return (carriage - self.usual[rows]) / self.deviation[rows]


@cache
def shipped_norms() -> Norms:
    return Norms(**read_records(NORMS)[""])


def _key(measure: str) -> str:
    return f"{MANNER}.{measure}"


def _applies(summaries: Summaries, actions: np.ndarray) -> dict[str, np.ndarray]:
    """For the measures that mean nothing of some clips, (clips,): whether they do of each, given its action."""
    return {
        "stoop": np.abs(CARRIAGE.read(summaries, "stoop")) < MAX_LEAN,
        "footfall": footfall_speed(summaries) > MIN_FOOTFALL,
        "limp": np.isin(actions, LIMPING_ACTIONS),
    }


def manner_measures(summaries: Summaries, actions: Guesses) -> dict[str, np.ndarray]:
    """Each (clips,): every measure in standard deviations of the clip's action, and `energy` from -1 to 1."""
    norms = shipped_norms()
    carriage = summaries[CARRIAGE.name]
    broadest = families(actions)
    deviations = norms.standardise(carriage, broadest).astype(np.float32)
    for measure, applies in _applies(summaries, broadest).items():
        deviations[:, CARRIAGE.columns(measure)] *= applies[:, None]
    against_a_walk = norms.standardise(carriage, np.full(len(carriage), ENERGY_ACTION))
    energy = np.tanh(against_a_walk[:, CARRIAGE.columns(*ENERGETIC)].mean(axis=1) / ENERGY_DEVIATIONS)
    return {_key(name): CARRIAGE.select(deviations, name) for name in CARRIAGE.features} | {"energy": energy}


def _towards(measures: Mapping[str, np.ndarray], word: str, rows: int | slice = slice(None)) -> np.ndarray:
    """By how many standard deviations these clips are on the side of one of WORDS."""
    measure, sign, _ = WORDS[word]
    return sign * measures[_key(measure)][rows]


def strength(measures: Mapping[str, np.ndarray], word: str) -> np.ndarray:
    """(clips,): 0 for a clip that does not have one of WORDS; else from 0.5 towards 1, the more marked it is."""
    deviations = _towards(measures, word)
    return np.where(deviations > MARKED, 1 - MARKED / 2 / np.maximum(deviations, MARKED), 0)


def manner_of(measures: Mapping[str, np.ndarray], row: int) -> list[str]:
    """The words of one clip, the most marked first."""
    deviations = {word: float(_towards(measures, word, row)) for word in WORDS}
    return sorted((word for word in WORDS if deviations[word] > MARKED), key=lambda word: -deviations[word])


def explain_manner(summaries: Summaries, actions: Guesses, words: list[str]) -> list[str]:
    """For one clip's `summaries` (1, values): what was measured for each of its `words`."""
    norms = shipped_norms()
    (row,) = norms.rows(families(actions))
    reference = f"for the action {norms.actions[row]}" if norms.actions[row] else "for any action"
    reasons = []
    for word in words:
        measure, _, subject = WORDS[word]
        value = float(CARRIAGE.read(summaries, measure)[0])
        usual = float(CARRIAGE.select(norms.usual[row], measure))
        reasons.append(f"{word}: {subject} {_compared(value, usual, CARRIAGE.features[measure].unit, reference)}")
    return reasons


def _lean(radians: float) -> str:
    degrees = round(math.degrees(radians))
    return f"{abs(degrees)} degrees {'backwards' if degrees < 0 else 'forwards'}"


def _compared(value: float, usual: float, unit: str, reference: str) -> str:
    if unit.startswith("log"):
        return f"is {math.exp(value - usual):.1f} times the usual {reference}"
    if unit == "rad":
        return f"is {_lean(value)}, where {_lean(usual)} is usual {reference}"
    if unit == "m":
        return f"is {value:.2f} m, where {usual:.2f} is usual {reference}"
    return f"differ by {value:.0%} of their sum"
