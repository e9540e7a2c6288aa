"""Ridge regression with weighted samples."""

import numpy as np


def fit_ridge(inputs: np.ndarray, targets: np.ndarray, sample_weight: np.ndarray, ridge: float) -> np.ndarray:
    """Weights (values, classes), with no bias, from `inputs` (clips, values) and `targets` (clips, classes)."""
    roots = np.sqrt(sample_weight, dtype=np.float32)[:, None]
    x = inputs * roots
    y = targets * roots
    penalty = ridge * np.eye(min(x.shape), dtype=np.float32)
    if len(x) < x.shape[1]:  # the dual form is then the smaller
        return x.T @ np.linalg.solve(x @ x.T + penalty, y)
    return np.linalg.solve(x.T @ x + penalty, x.T @ y)
