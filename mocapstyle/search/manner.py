"""The style and performer embeddings: what is left of a clip when its action is taken out.

A kernel regression over the library predicts how this action is usually done there, and the embedding is the clip's
departure from that, drawn towards the departures most like it. No labels are involved.
"""

from dataclasses import dataclass

import numpy as np

from mocapstyle.models.embed import Summaries
from mocapstyle.models.scaling import Recipe, Scaling, fit_scaling, gist, join, squared_distances
from mocapstyle.motion.vectors import unit

RECIPES: dict[str, Recipe] = {
    "style": {"range": 1, "rest": 1, "energy": 0.5, "sharpness": 0.5, "style": 0.5, "performer": 0.5},
    "performer": {"range": 1, "rest": 1, "energy": 0.5, "sharpness": 0.5, "performer": 0.5},
}
NAMES = [*RECIPES["style"], "action", "motion"]  # all the summaries that a space is fitted to
MAX_ANCHORS = 768  # clips that stand for the library
BANDWIDTH = 1.0  # squared distance between gists at which actions count as different
RIDGE = 0.03  # for each anchor: an action shown by fewer clips than this share is mostly left in
NEIGHBOURS = 0.12  # as a share of the anchors
PULL = 2.5


@dataclass(frozen=True, eq=False)
class Space:
    mean: np.ndarray
    scale: np.ndarray
    gists: np.ndarray  # (anchors, values)
    usual: np.ndarray  # (anchors, values): the regression's coefficients
    departures: np.ndarray  # (anchors, values), of length 1

    def embed(self, summaries: Summaries, by: str) -> np.ndarray:
        """(clips, values), of length 1."""
        scaled = Scaling(self.mean, self.scale)(join(summaries, RECIPES[by]))
        own = _direction(scaled - _kernel(gist(summaries), self.gists) @ self.usual)
        likeness = own @ self.departures.T
        beyond = max(len(self.departures) - 1 - int(NEIGHBOURS * len(self.departures)), 0)
        weights = np.sqrt(np.maximum(likeness - np.partition(likeness, beyond, axis=1)[:, beyond, None], 0))
        return unit(own + PULL * unit(weights @ self.departures))


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(-squared_distances(a, b) / BANDWIDTH)


def _direction(departures: np.ndarray) -> np.ndarray:
    """Of length 1. The added value gives a direction even to a clip that is exactly the library's average."""
    return unit(np.pad(departures, ((0, 0), (0, 1)), constant_values=0.01))


def fit_space(anchors: Summaries, by: str) -> Space:
    scaling = fit_scaling(anchors, RECIPES[by])
    scaled, gists = scaling(join(anchors, RECIPES[by])), gist(anchors)
    kernel = _kernel(gists, gists)
    usual = np.linalg.solve(kernel + np.eye(len(gists), dtype=np.float32) * max(RIDGE * len(gists), 1.5), scaled)
    return Space(scaling.mean, scaling.scale, gists, np.ascontiguousarray(usual), _direction(scaled - kernel @ usual))
