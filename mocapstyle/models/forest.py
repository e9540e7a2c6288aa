"""A random forest as plain arrays, blended with a logistic regression, which carries over better to other studios."""

from dataclasses import dataclass

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.models.scaling import softmax

CLIP = 4.0  # standard deviations


@compiled()
def _descend(
    x: np.ndarray, roots: np.ndarray, feature: np.ndarray, threshold: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """(clips, trees): the leaf that each clip reaches. A left child follows its parent; a leaf's feature is -1."""
    leaves = np.empty((len(x), len(roots)), np.int32)
    for tree in range(len(roots)):
        for clip in range(len(x)):
            node = roots[tree]
            while feature[node] >= 0:
                node = node + 1 if x[clip, feature[node]] <= threshold[node] else right[node]
            leaves[clip, tree] = node
    return leaves


@dataclass(frozen=True, eq=False)
class Forest:
    classes: list[str]
    mean: np.ndarray
    scale: np.ndarray
    roots: np.ndarray  # (trees,)
    feature: np.ndarray  # (nodes,)
    threshold: np.ndarray
    right: np.ndarray
    votes: np.ndarray  # (nodes, classes) uint8: each class's share, out of 255
    weights: np.ndarray  # (values, classes) of the regression
    bias: np.ndarray

    def standardise(self, features: np.ndarray) -> np.ndarray:
        return np.clip((features - self.mean) * self.scale, -CLIP, CLIP).astype(np.float32)

    def chances(self, features: np.ndarray) -> np.ndarray:
        """(clips, classes)"""
        x = self.standardise(features)
        votes = np.zeros((len(x), len(self.classes)), np.float32)
        for leaves in _descend(x, self.roots, self.feature, self.threshold, self.right).T:
            votes += self.votes[leaves]
        return (votes / votes.sum(axis=1, keepdims=True) + softmax(x @ self.weights + self.bias)) / 2
