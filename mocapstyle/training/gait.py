"""Fit gait LSTMs and forests."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from mocapstyle.models.forest import LEAF, VOTE_SCALE, Forest, standardise
from mocapstyle.models.lstm import GaitLstm

WEIGHT_DECAY = 5e-4
RATE_CUTS = (0.5, 0.75, 0.876)  # shares of the epochs after which the learning rate falls to a tenth
MIN_SPAN = 1e-3  # metres, for a coordinate that never moves
MIN_DEVIATION = 1e-4  # for a feature that never varies
MIN_LEAF_CLIPS = 2
MAX_DEPTH = 24
INVERSE_REGULARISATION = 0.03  # scikit-learn's C
MAX_ITERATIONS = 500


@dataclass(frozen=True)
class LstmRecipe:
    epochs: int
    batch: int
    rate: float


PUBLISHED = LstmRecipe(epochs=500, batch=8, rate=0.1)
GENTLE = LstmRecipe(epochs=60, batch=32, rate=0.01)


def fit_lstm(cycles: np.ndarray, truth: np.ndarray, recipe: LstmRecipe = GENTLE) -> GaitLstm:
    """Train on `cycles` (n, phases, 48) in metres, whose classes are `truth` (n,)."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    inputs = torch.from_numpy(cycles).float()
    targets = torch.from_numpy(truth)
    lstm = GaitLstm()
    lstm.low.copy_(inputs.amin((0, 1)))
    lstm.span.copy_(inputs.amax((0, 1)) - lstm.low + MIN_SPAN)
    optimiser = torch.optim.Adam(lstm.parameters(), recipe.rate, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [round(recipe.epochs * share) for share in RATE_CUTS])
    for _ in range(recipe.epochs):
        for batch in torch.from_numpy(random.permutation(len(inputs))).split(recipe.batch):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(lstm.logits(inputs[batch]), targets[batch]).backward()
            optimiser.step()
        schedule.step()
    return lstm


@torch.no_grad()
def deep_features(lstm: GaitLstm, cycles: np.ndarray) -> np.ndarray:
    """(n, 32) for `cycles` (n, phases, 48) in metres."""
    return lstm(torch.from_numpy(cycles).float()).numpy()


def fit_forest(features: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, trees: int = 100) -> Forest:
    """Extra trees and a logistic regression on `features` (clips, values). `labels` and `weights` are (clips,)."""
    mean = features.mean(axis=0)
    scale = 1 / (features.std(axis=0) + MIN_DEVIATION)
    x = standardise(features, mean, scale)
    regression = LogisticRegression(C=INVERSE_REGULARISATION, max_iter=MAX_ITERATIONS).fit(x, labels, weights)
    forest = ExtraTreesClassifier(trees, min_samples_leaf=MIN_LEAF_CLIPS, max_depth=MAX_DEPTH, random_state=0)
    grown = [estimator.tree_ for estimator in forest.fit(x, labels, weights).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    right = np.concatenate([tree.children_right + root for tree, root in zip(grown, roots, strict=True)])
    return Forest(
        classes=forest.classes_.tolist(),
        mean=mean.astype(np.float32),
        scale=scale.astype(np.float32),
        roots=roots.astype(np.int32),
        feature=np.concatenate([np.maximum(tree.feature, LEAF) for tree in grown]).astype(np.int16),
        threshold=np.concatenate([tree.threshold for tree in grown]).astype(np.float32),
        right=right.astype(np.int32),
        votes=np.round(VOTE_SCALE * np.concatenate([tree.value[:, 0] for tree in grown])).astype(np.uint8),
        weights=regression.coef_.T.astype(np.float32),
        bias=regression.intercept_.astype(np.float32),
    )
