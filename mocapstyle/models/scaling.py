"""Join summaries into one vector in which each has a set share, whatever its width and units."""

from dataclasses import dataclass

import numpy as np

from mocapstyle.models.embed import Summaries

Recipe = dict[str, float]  # the weight of each summary
_PRIOR_CLIPS = 6  # a spread measured on few clips leans on that of the whole summary


def join(summaries: Summaries, recipe: Recipe) -> np.ndarray:
    return np.hstack([summaries[name] for name in recipe], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Scaling:
    mean: np.ndarray
    scale: np.ndarray

    def __call__(self, joined: np.ndarray) -> np.ndarray:
        return (joined - self.mean) * self.scale


def fit_scaling(summaries: Summaries, recipe: Recipe) -> Scaling:
    scales = []
    for name, weight in recipe.items():
        count, width = summaries[name].shape
        variance = summaries[name].var(axis=0)
        lean = _PRIOR_CLIPS / (count + _PRIOR_CLIPS)
        typical = np.median(variance) + 1e-4
        scales.append(weight / np.sqrt(width * ((1 - lean) * variance + (lean + 0.01) * typical)))
    return Scaling(join(summaries, recipe).mean(axis=0), np.concatenate(scales).astype(np.float32))


def gist(summaries: Summaries) -> np.ndarray:
    """(..., values): what action a clip shows, blind to its manner, in units that need no scaling."""
    return np.concatenate([summaries["action"], 0.4 * summaries["motion"]], axis=-1, dtype=np.float32)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T), 0)


def softmax(logits: np.ndarray) -> np.ndarray:
    """(clips, classes) logits to probabilities."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
