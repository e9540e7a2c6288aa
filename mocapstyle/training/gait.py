"""Fit gait LSTMs and forests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from mocapstyle.models.forest import CLIP, Forest
from mocapstyle.models.lstm import GaitLstm


@dataclass(frozen=True)
class LstmRecipe:
    epochs: int
    batch: int
    rate: float


PUBLISHED = LstmRecipe(500, 8, 0.1)
GENTLE = LstmRecipe(60, 32, 0.01)


def fit_lstms(
    cycles: np.ndarray, truth: np.ndarray, trains: Sequence[np.ndarray], recipe: LstmRecipe = GENTLE
) -> GaitLstm:
    """One LSTM for each list of rows in `trains`; none sees any other row of `cycles` (n, phases, 48)."""
    torch.manual_seed(0)
    random, lstm = np.random.default_rng(0), GaitLstm(len(trains))
    x, y = torch.from_numpy(cycles).float(), torch.from_numpy(truth)
    for member, rows in enumerate(trains):
        lstm.low[member] = x[rows].amin((0, 1))
        lstm.span[member] = x[rows].amax((0, 1)) - lstm.low[member] + 1e-3
    optimiser = torch.optim.Adam(lstm.parameters(), recipe.rate, weight_decay=5e-4, fused=True)
    cuts = torch.optim.lr_scheduler.MultiStepLR(
        optimiser, [round(recipe.epochs * share) for share in (0.5, 0.75, 0.876)]
    )
    most = max(map(len, trains))
    for _ in range(recipe.epochs):
        order = torch.from_numpy(np.stack([np.resize(random.permutation(rows), most) for rows in trains]))
        for batch in order.split(recipe.batch, dim=1):
            optimiser.zero_grad()
            (
                len(trains) * torch.nn.functional.cross_entropy(lstm.logits(x[batch]).flatten(0, 1), y[batch].flatten())
            ).backward()
            optimiser.step()
        cuts.step()
    return lstm


@torch.no_grad()
def deep_features(lstm: GaitLstm, cycles: np.ndarray) -> np.ndarray:
    """(members, n, 32)"""
    return lstm(torch.from_numpy(cycles).float().expand(len(lstm.low), -1, -1, -1)).numpy()


def fit_forest(features: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, trees: int = 100) -> Forest:
    mean, scale = features.mean(axis=0), 1 / (features.std(axis=0) + 1e-4)
    x = np.clip((features - mean) * scale, -CLIP, CLIP).astype(np.float32)
    line = LogisticRegression(C=0.03, max_iter=500).fit(x, labels, weights)
    forest = ExtraTreesClassifier(trees, min_samples_leaf=2, max_depth=24, random_state=0).fit(x, labels, weights)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown)])[:-1]
    return Forest(
        forest.classes_.tolist(),
        mean.astype(np.float32),
        scale.astype(np.float32),
        roots.astype(np.int32),
        np.concatenate([np.maximum(tree.feature, -1) for tree in grown]).astype(np.int16),
        np.concatenate([tree.threshold for tree in grown]).astype(np.float32),
        np.concatenate([tree.children_right + root for tree, root in zip(grown, roots, strict=True)]).astype(np.int32),
        np.round(255 * np.concatenate([tree.value[:, 0] for tree in grown])).astype(np.uint8),
        line.coef_.T.astype(np.float32),
        line.intercept_.astype(np.float32),
    )
