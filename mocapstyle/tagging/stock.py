"""The stock taggers: emotion from gait, style and action. They use no encoder output, so they suit any encoder."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from mocapstyle.gait.traits import gait_traits
from mocapstyle.gait.typical import PHASES, has_gait, whole_cycles
from mocapstyle.images.extremes import HIGH, LOW, extreme
from mocapstyle.images.statistics import FREE
from mocapstyle.models.embed import Summaries, pick
from mocapstyle.models.forest import Forest
from mocapstyle.models.weights import WEIGHTS
from mocapstyle.motion.skeleton import NAMES
from mocapstyle.motion.vectors import unit
from mocapstyle.store.arrays import read_records
from mocapstyle.tagging.tagger import Guesses

STOCK = WEIGHTS / "stock.safetensors"
OTHER = "other"  # learnt so that it can be refused; never given as a tag
EMOTIONS = ("angry", "happy", "neutral", "sad")
VALENCE, AROUSAL = np.array([-0.04, 0.67, 0, -0.74]), np.array([0.86, -0.35, 0, -0.37])
# Below these confidences a label is withheld. Style carries over badly to other studios, so it must be near certain;
# and any lively walk looks somewhat happy.
SURE = {"emotion": 0.52, "style": 0.85, "action": 0.6}
SURE_HAPPY = 0.75
MIN_GAIT_SHARE = 0.2  # of a clip; a few steps within a dance do not show its emotion
_STEADY = [place for place, joint in enumerate(FREE) if not NAMES[joint].endswith(("hand", "toe", "shoulder"))]


def emotion_features(summaries: Summaries, deep: np.ndarray) -> np.ndarray:
    return np.hstack([gait_traits(summaries), summaries["affective"][:, :-1], deep])


def style_features(summaries: Summaries) -> np.ndarray:
    """Resting directions and energy of the bones that rigs agree on, and the walk's traits if there is one."""
    count = len(summaries["rest"])
    rest = summaries["rest"].reshape(count, 2, -1, 3)[:, 1, _STEADY].reshape(count, -1)
    energy = summaries["energy"].reshape(count, 4, 2, -1)[:, :3, 1, _STEADY].reshape(count, -1)
    return np.hstack([rest, energy, gait_traits(summaries) * has_gait(summaries)[:, None]])


def action_features(summaries: Summaries) -> np.ndarray:
    return np.hstack(
        [summaries["extremes"], summaries["course"][:, -3:], summaries["facts"][:, -1:], summaries["energy"][:, :72:2]]
    )


def _possible_actions(summaries: Summaries) -> dict[str, np.ndarray]:
    """What an action needs by its very meaning, which a few hundred examples teach only roughly."""
    values = summaries["extremes"]
    return {
        "jump": extreme(values, "flight", HIGH) > 0.04,
        "kick": extreme(values, "feet apart", HIGH) > 0.4,
        "crouch": extreme(values, "pelvis", LOW) < 0.68,
        "lie": extreme(values, "head", LOW) < 0.35,
        "crawl": extreme(values, "head", LOW) < 0.8,
    }


def _guesses(kind: str, classes: list[str], chances: np.ndarray, applies: np.ndarray | bool = True) -> Guesses:
    chances = chances * (np.array(classes) != OTHER)
    confidence = chances.max(axis=1)
    best = np.where(confidence > 0, chances.argmax(axis=1), -1)
    needed = np.array([max(SURE[kind], SURE_HAPPY * (label == "happy")) for label in classes])
    return Guesses(classes, best, confidence, (confidence >= needed[best]) & applies, "stock")


@dataclass(frozen=True, eq=False)
class Stock:
    lstm: dict[str, np.ndarray]  # its weights, and the ONNX `graph` exported from them
    emotion: Forest
    style: Forest
    action: Forest

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.lstm["graph"].tobytes(), options, ["CPUExecutionProvider"])

    def gait_features(self, summaries: Summaries) -> np.ndarray:
        """(clips, values): the traits, the 29 affective features and the 32 deep ones."""
        cycles = whole_cycles(summaries).reshape(1, -1, PHASES, 48).astype(np.float32)
        batches = np.array_split(cycles, -(-cycles.shape[1] // 512), axis=1)
        return emotion_features(
            summaries, np.concatenate([self._session.run(None, {"cycles": each})[0][0] for each in batches])
        )

    def gait_vectors(self, summaries: Summaries) -> np.ndarray:
        return unit(self.emotion.standardise(self.gait_features(summaries)))

    def predict(self, summaries: Summaries) -> tuple[dict[str, Guesses], dict[str, np.ndarray]]:
        """The guesses by kind, then valence and arousal, which are NaN without a gait cycle."""
        walks = has_gait(summaries)
        emotions = np.zeros((len(walks), len(EMOTIONS)), np.float32)
        if walks.any():
            emotions[walks] = self.emotion.chances(self.gait_features(pick(summaries, walks)))
        actions = self.action.chances(action_features(summaries))
        for action, possible in _possible_actions(summaries).items():
            if action in self.action.classes:
                actions[~possible, self.action.classes.index(action)] = 0
        guesses = {
            "action": _guesses("action", self.action.classes, actions / (actions.sum(axis=1, keepdims=True) + 0.02)),
            "style": _guesses("style", self.style.classes, self.style.chances(style_features(summaries))),
            "emotion": _guesses("emotion", list(EMOTIONS), emotions, summaries["facts"][:, -1] >= MIN_GAIT_SHARE),
        }
        axes = {"valence": VALENCE, "arousal": AROUSAL}
        return guesses, {name: np.where(walks, emotions @ axis, np.nan) for name, axis in axes.items()}


@cache
def shipped_stock() -> Stock:
    records = read_records(STOCK)
    return Stock(records.pop("lstm"), **{kind: Forest(**fields) for kind, fields in records.items()})
