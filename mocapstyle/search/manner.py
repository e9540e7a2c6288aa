"""The style and performer embeddings: what is left of a clip when its action is taken out.

A kernel ridge regression over the library predicts how each action is usually done there. The embedding is a clip's
residual from that prediction, drawn towards the residuals most like it. No labels are involved.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.models.scaling import Recipe, Scaling, action_embedding, fit_scaling, join, squared_distances
from mocapstyle.motion.vectors import unit
from mocapstyle.store.arrays import Records
from mocapstyle.store.derived import Derived

RECIPES: dict[str, Recipe] = {
    "style": {"range": 1, "rest": 1, "energy": 0.5, "sharpness": 0.5, "style": 0.5, "performer": 0.5},
    "performer": {"range": 1, "rest": 1, "energy": 0.5, "sharpness": 0.5, "performer": 0.5},
}
ANCHOR_SUMMARIES = [*RECIPES["style"], "action", "motion"]  # all that a space is fitted to
MAX_ANCHORS = 768
BANDWIDTH = 1.0  # the squared distance between action embeddings at which actions count as different
RIDGE = 0.03  # for each anchor: an action shown by fewer clips than this share is mostly left in
MIN_RIDGE = 1.5  # so that in a tiny library a clip is not explained away by itself
NEIGHBOUR_SHARE = 0.12  # of the anchors, which a clip is drawn towards
NEIGHBOUR_WEIGHT = 2.5  # against 1 for the clip's own residual
TIE_BREAK = 0.01  # an added value that gives a direction even to a clip that is exactly the library's average


class Anchors:
    """The clips that stand for the library. The style and performer spaces share what is worked out from them."""

    def __init__(self, file: Derived[Records]) -> None:
        self.file = file

    @cached_property
    def summaries(self) -> Summaries:
        """(anchors, values) for each of ANCHOR_SUMMARIES."""
        return {name: values.astype(np.float32) for name, values in self.file.get()[""].items()}

    @cached_property
    def actions(self) -> np.ndarray:
        """(anchors, values): their action embeddings."""
        return action_embedding(self.summaries)

    def similarity(self, actions: np.ndarray) -> np.ndarray:
        """(clips, anchors): the RBF kernel between `actions` (clips, values) and those of the anchors."""
        return np.exp(-squared_distances(actions, self.actions) / BANDWIDTH)

    @property
    def ridge(self) -> float:
        """What is added to the kernel's diagonal."""
        return max(RIDGE * len(self.actions), MIN_RIDGE)

    @cached_property
    def inverse_kernel(self) -> np.ndarray:
        """(anchors, anchors): takes the anchors' values to the dual coefficients of their regression on the action."""
        kernel = self.similarity(self.actions)
        kernel[np.diag_indices_from(kernel)] += self.ridge
        return np.linalg.inv(kernel)


@dataclass(frozen=True, eq=False)
class Space:
    anchors: Anchors
    recipe: Recipe
    scaling: Scaling
    dual_coefficients: np.ndarray  # (anchors, values)
    anchor_residuals: np.ndarray  # (anchors, values + 1), of length 1

    def embed(self, summaries: Summaries) -> np.ndarray:
        """(clips, values + 1), of length 1."""
        usual = self.anchors.similarity(action_embedding(summaries)) @ self.dual_coefficients
        residuals = _direction(self.scaling(join(summaries, self.recipe)) - usual)
        return unit(residuals + NEIGHBOUR_WEIGHT * self._neighbourhood(residuals))

    def _neighbourhood(self, residuals: np.ndarray) -> np.ndarray:
        """For each of `residuals` (clips, values), the mean direction of the anchors' that are most like it."""
        cosines = residuals @ self.anchor_residuals.T
        count = len(self.anchor_residuals)
        rank = max(count - 1 - int(NEIGHBOUR_SHARE * count), 0)
        best_left_out = np.partition(cosines, rank, axis=1)[:, rank, None]
        weights = np.sqrt(np.maximum(cosines - best_left_out, 0))
        return unit(weights @ self.anchor_residuals)


def _direction(residuals: np.ndarray) -> np.ndarray:
    """`residuals` (clips, values) as (clips, values + 1), of length 1."""
    return unit(np.pad(residuals, ((0, 0), (0, 1)), constant_values=TIE_BREAK))


def fit_space(anchors: Anchors, recipe: Recipe) -> Space:
    """Regress the anchors' summaries in `recipe` on their actions."""
    scaling = fit_scaling(anchors.summaries, recipe)
    dual_coefficients = anchors.inverse_kernel @ scaling(join(anchors.summaries, recipe))
    # In kernel ridge regression, a training point's residual is its dual coefficient times the ridge.
    return Space(anchors, recipe, scaling, dual_coefficients, _direction(anchors.ridge * dual_coefficients))
