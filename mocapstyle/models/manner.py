"""The style and performer embeddings: what is left of a clip when its action is taken out.

A kernel ridge regression over the library predicts how each action is usually done there. The embedding is a clip's
residual from that prediction, drawn towards the residuals most like it. No labels are involved.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.models.scaling import (
    Recipe,
    Scaling,
    action_embedding,
    fit_scaling,
    join,
    squared_distances,
    squash,
    value_weights,
)
from mocapstyle.motion.vectors import TINY, norm, unit

_BODY: Recipe = {"range": 1, "rest": 1, "energy": 0.5, "sharpness": 0.5, "performer": 0.5}
RECIPES: dict[str, Recipe] = {"style": _BODY | {"style": 0.5, "action": 0.4, "meaning": 0.3}, "performer": _BODY}
ANCHOR_SUMMARIES = [*RECIPES["style"], "motion"]  # all that a space is fitted to
BANDWIDTH = 1.0  # the squared distance between action embeddings at which actions count as different
RIDGE = 0.03  # for each anchor: an action shown by fewer clips than this share is mostly left in
MIN_RIDGE = 1.5  # so that in a tiny library a clip is not explained away by itself
SPREAD_PRIOR = 0.5  # the weight of a value's variance over all actions, against 1 for that in the clip's own
SPREAD_EXPONENT = 0.75  # 0.5 would give a value the same spread in every action; more also distrusts a busy limb
RELEVANCE_EXPONENT = 0.25  # of the share of a value's variance that the action does not explain
SQUASH = 1.5  # standard deviations, to which a residual is softly limited
MIN_DEVIATION = 0.3  # of the residuals, in those of the values; copies of one clip have none
NEIGHBOUR_SHARE = 0.12  # of the anchors, which a clip is drawn towards
DIFFUSION_ROUNDS = 2  # in which the anchors are drawn towards each other
DIFFUSION_PULL = 1.5  # the weight of an anchor's neighbours in each round, against 1 for its own residual
SEARCH_PULL = 2.0  # likewise for a clip that is searched for
TIE_BREAK = 0.01  # an added value that gives a direction even to a clip that is exactly the library's average


class Anchors:
    """The clips that stand for a library. Its spaces share what is worked out from them."""

    def __init__(self, summaries: Summaries) -> None:
        """`summaries` are (anchors, values) for each of ANCHOR_SUMMARIES."""
        self.summaries = {name: summaries[name].astype(np.float32) for name in ANCHOR_SUMMARIES}
        self._actions = action_embedding(self.summaries)
        self._spaces: dict[str, Space] = {}

    def __len__(self) -> int:
        return len(self._actions)

    def similarity(self, summaries: Summaries) -> np.ndarray:
        """(clips, anchors): the RBF kernel between the actions of some clips and those of the anchors."""
        return np.exp(-squared_distances(action_embedding(summaries), self._actions) / BANDWIDTH)

    @cached_property
    def _kernel(self) -> np.ndarray:
        """(anchors, anchors)"""
        return self.similarity(self.summaries)

    @property
    def _ridge(self) -> float:
        """What is added to the kernel's diagonal."""
        return max(RIDGE * len(self), MIN_RIDGE)

    @cached_property
    def _inverse_kernel(self) -> np.ndarray:
        """(anchors, anchors): takes the anchors' values to the dual coefficients of their regression on the action."""
        return np.linalg.inv(self._kernel + self._ridge * np.eye(len(self), dtype=np.float32))

    def space(self, name: str) -> "Space":
        """That of one of RECIPES."""
        if name not in self._spaces:
            self._spaces[name] = self._fit_space(RECIPES[name])
        return self._spaces[name]

    def _fit_space(self, recipe: Recipe) -> "Space":
        scaling = fit_scaling(self.summaries, recipe)
        values = scaling(join(self.summaries, recipe))
        dual_coefficients = self._inverse_kernel @ values
        residuals = self._ridge * dual_coefficients  # as holds for the training points of any kernel ridge regression
        balance = _fit_balance(values, residuals, value_weights(self.summaries, recipe))
        directions = landmarks = balance(residuals, self._kernel)
        for _ in range(DIFFUSION_ROUNDS):
            landmarks = unit(directions + DIFFUSION_PULL * _neighbourhood(landmarks, landmarks))
        return Space(self, recipe, scaling, dual_coefficients, balance, landmarks)


@dataclass(frozen=True, eq=False)
class Balance:
    """Weighs a residual's values, so that those which the action throws about do not drown those that tell manner."""

    relative_squares: np.ndarray  # (anchors, values): the anchors' squared residuals, over their mean
    relevance: np.ndarray  # (values,)
    limits: np.ndarray  # (values,)

    def __call__(self, residuals: np.ndarray, similarity: np.ndarray) -> np.ndarray:
        """(clips, values + 1) of length 1, from `residuals` (clips, values) and `similarity` (clips, anchors)."""
        shares = similarity / (similarity.sum(axis=1, keepdims=True) + TINY)
        unclaimed = 1 - shares.sum(axis=1, keepdims=True)  # all of it, for an action that is like no anchor's
        spread = (shares @ self.relative_squares + unclaimed + SPREAD_PRIOR) / (1 + SPREAD_PRIOR)
        balanced = squash(residuals * self.relevance / spread**SPREAD_EXPONENT, self.limits)
        return unit(np.pad(balanced, ((0, 0), (0, 1)), constant_values=TIE_BREAK))


def _fit_balance(values: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> Balance:
    """From the anchors' `values` and `residuals` (anchors, values), and the recipe's `weights` (values,)."""
    variance = (residuals**2).mean(axis=0) + TINY
    unexplained = variance / (values.var(axis=0) + TINY)
    relevance = (unexplained / np.median(unexplained)) ** RELEVANCE_EXPONENT
    deviation = np.sqrt(variance @ relevance**2 / (weights @ weights))
    return Balance(residuals**2 / variance, relevance, SQUASH * max(deviation, MIN_DEVIATION) * weights)


def _neighbourhood(directions: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """For each of `directions` (clips, values), the mean direction of the nearest `landmarks` (anchors, values)."""
    cosines = directions @ landmarks.T
    rank = max(len(landmarks) - 1 - int(NEIGHBOUR_SHARE * len(landmarks)), 0)
    best_left_out = np.partition(cosines, rank, axis=1)[:, rank, None]
    return unit(np.sqrt(np.maximum(cosines - best_left_out, 0)) @ landmarks)


@dataclass(frozen=True, eq=False)
class Space:
    anchors: Anchors
    recipe: Recipe
    scaling: Scaling
    dual_coefficients: np.ndarray  # (anchors, values)
    balance: Balance
    landmarks: np.ndarray  # (anchors, values + 1) of length 1: the anchors' residuals, drawn towards each other

    def distances_from_average(self, summaries: Summaries) -> np.ndarray:
        """(clips,): from the anchors' mean, in the recipe's weights and with the action left in."""
        return norm(self.scaling(join(summaries, self.recipe)))

    def embed(self, summaries: Summaries, pull: float = SEARCH_PULL) -> np.ndarray:
        """(clips, values + 1), of length 1. `pull` is the weight of a clip's neighbours, against 1 for itself."""
        similarity = self.anchors.similarity(summaries)
        residuals = self.scaling(join(summaries, self.recipe)) - similarity @ self.dual_coefficients
        directions = self.balance(residuals, similarity)
        return unit(directions + pull * _neighbourhood(directions, self.landmarks))
