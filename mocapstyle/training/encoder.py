"""Train the encoder without labels, by performing the same windows in random manners.

One part of its output learns to know a window in any manner (motion), one to know a manner in any window (style), and
one to know a person in another clip (performer). Two regressions, of the edit and of how each joint moves, give the
dense signal that lets a short training get anywhere.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from mocapstyle.choices import Form
from mocapstyle.images.forms import pose_to_image
from mocapstyle.models.resnet import Network
from mocapstyle.motion.skeleton import pose_to_directions
from mocapstyle.motion.vectors import norm
from mocapstyle.progress import Progress, silent
from mocapstyle.training.loop import Schedule, fit
from mocapstyle.training.quartets import Quartets

WIDTH = 64  # of each of the three embeddings
QUARTETS = 48  # in a batch
STANDARDISING_BATCHES = 8  # on which the inputs' and the targets' means and deviations are measured
TEMPERATURE = 0.15  # of InfoNCE
SELF_COSINE = -9  # in place of a window's cosine with itself, which puts it out of the running
CONTRAST_WEIGHT = 0.5
REGRESSION_WEIGHT = 4
DAMPING = 0.2  # the head sums thousands of positive features, and would otherwise overshoot
MIN_TARGET_DEVIATION = 0.05
# Sizes of a bone's range, speed and acceleration, per frame, below which their logarithms level off.
STILL_RANGE = 0.02
STILL_SPEED = 0.003
STILL_ACCELERATION = 0.002


def _movement(poses: np.ndarray) -> np.ndarray:
    """(n, values) for `poses` (n, frames, joints, 3): each bone's mean direction, range, speed and acceleration."""
    directions = pose_to_directions(poses)[:, :, 1:]
    velocity = np.diff(directions, axis=1)
    parts = [
        directions.mean(axis=1),
        np.log(directions.std(axis=1) + STILL_RANGE),
        np.log(norm(velocity).mean(axis=1) + STILL_SPEED),
        np.log(norm(np.diff(velocity, axis=1)).mean(axis=1) + STILL_ACCELERATION),
    ]
    return np.concatenate([part.reshape(len(poses), -1) for part in parts], axis=1)


def _contrast(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """InfoNCE: row i of each must pick out row i of the other."""
    both = functional.normalize(torch.cat([first.flatten(0, -2), second.flatten(0, -2)]), dim=1)
    logits = (both @ both.T).float().fill_diagonal_(SELF_COSINE) / TEMPERATURE
    return functional.cross_entropy(logits, torch.arange(len(both), device=both.device).roll(len(both) // 2))


def train_encoder(
    poses: Sequence[np.ndarray],
    performers: Sequence[str],
    form: Form,
    window: int,
    schedule: Schedule,
    progress: Progress = silent,
) -> Network:
    """From random weights, on clips whose `poses` are (frames, joints, 3) in metres."""
    quartets = Quartets(poses, performers, window)

    def draw(random: np.random.Generator, count: int) -> list[torch.Tensor]:
        windows, edits = quartets.draw(random, count)
        windows = windows.reshape(-1, *windows.shape[3:])
        arrays = np.ascontiguousarray(pose_to_image(windows, form)), edits, _movement(windows)
        images, *targets = (torch.from_numpy(array).float().to(schedule.device) for array in arrays)
        return [images.permute(0, 3, 1, 2), *targets]

    torch.manual_seed(schedule.seed)
    images, edits, movement = draw(np.random.default_rng(schedule.seed), STANDARDISING_BATCHES * QUARTETS)
    mean = movement.mean(0)
    spread = movement.std(0) + MIN_TARGET_DEVIATION
    sizes = [WIDTH, WIDTH, WIDTH, edits.shape[-1], movement.shape[-1]]
    network = Network(form.channels, sum(sizes)).to(schedule.device)
    network.standardise_like(images)

    def loss_at(random: np.random.Generator) -> torch.Tensor:
        images, edits, movement = draw(random, QUARTETS)
        features = network.features(images)
        outputs = network.head(DAMPING * (features - features.mean(0))).float().view(QUARTETS, 2, 2, -1)
        motion, style, performer, edit, moves = outputs.split(sizes, dim=-1)
        half = QUARTETS // 2
        return (
            CONTRAST_WEIGHT * _contrast(motion[:, :, 0], motion[:, :, 1])
            + CONTRAST_WEIGHT * _contrast(style[half:, 0], style[half:, 1])
            + CONTRAST_WEIGHT * _contrast(performer[:half, 0], performer[:half, 1])
            + REGRESSION_WEIGHT * functional.mse_loss(edit, edits)
            + REGRESSION_WEIGHT * functional.mse_loss(moves.flatten(0, 2), (movement - mean) / spread)
        )

    fit(network, loss_at, schedule, progress)
    with torch.no_grad():
        network.head.weight *= DAMPING
        network.head.bias.sub_(network.head.weight @ network.features(images).mean(0))
    return network
