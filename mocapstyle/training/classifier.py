"""Train the ResNet-50 to name one kind of label, from windows of labelled clips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from mocapstyle.choices import Form
from mocapstyle.images.forms import image_to_windows, window_columns
from mocapstyle.models.export import load_network, save_model
from mocapstyle.models.model import MIN_HOP, Model
from mocapstyle.models.resnet import FEATURES, Network
from mocapstyle.progress import Progress, silent
from mocapstyle.training.loop import History, Schedule, autocast, fit

BATCH = 96
WIDTH = 64  # of the embedding that the classes are read from
SCRATCH_RATE = 1.5e-3
TUNING_RATE = 5e-5
DROPOUT = 0.3
LABEL_SMOOTHING = 0.05
NORM_EPSILON = 1e-3
NORM_MOMENTUM = 0.3  # high, as a training may have only a few dozen steps
INFERENCE_BATCH = 256
PROBE_WINDOWS = 256  # on which the accuracy is followed
CALIBRATION_WINDOWS = 512  # from which the saved model's int8 ranges and motion embedding are taken
CALIBRATION_BATCH = 128
HISTORY_POINTS = 10


@dataclass(frozen=True, eq=False)
class Examples:
    images: Sequence[np.ndarray]  # one (joints, frames, channels) for each clip
    truth: np.ndarray  # (clips,) the numbers of their classes

    def pick(self, rows: np.ndarray) -> "Examples":
        return Examples([self.images[row] for row in rows], self.truth[rows])

    def draw(self, random: np.random.Generator, count: int, window: int) -> tuple[np.ndarray, np.ndarray]:
        """Random windows (count, channels, joints, window) and their classes, each class as likely as another."""
        weights = 1 / np.bincount(self.truth)[self.truth]
        clips = random.choice(len(weights), count, p=weights / weights.sum())
        windows = []
        for image in (self.images[clip] for clip in clips):
            start = random.integers(max(image.shape[1] - window, 0) + 1)
            windows.append(image_to_windows(image, np.minimum(start + np.arange(window), image.shape[1] - 1)[None]))
        return np.concatenate(windows), self.truth[clips]


class Classifier(nn.Module):
    def __init__(self, network: Network, classes: int, window: int) -> None:
        super().__init__()
        self.network = network
        self.window = window
        self.norm = nn.BatchNorm1d(FEATURES, eps=NORM_EPSILON, momentum=NORM_MOMENTUM, affine=False)
        network.head = nn.Linear(FEATURES, WIDTH)
        self.classes = nn.Linear(WIDTH, classes)

    def forward(self, windows: np.ndarray) -> torch.Tensor:
        images = torch.from_numpy(windows).to(self.classes.weight.device, memory_format=torch.channels_last)
        features = nn.functional.dropout(self.norm(self.network.features(images)), DROPOUT, self.training)
        return self.classes(self.network.head(features)).float()

    @torch.no_grad()
    def logits(self, windows: np.ndarray) -> np.ndarray:
        """(windows, classes) for `windows` (windows, channels, joints, frames)."""
        batches = np.array_split(windows, math.ceil(len(windows) / INFERENCE_BATCH))
        with autocast(str(self.classes.weight.device)):
            return torch.cat([self(batch) for batch in batches]).cpu().numpy()

    def window_logits(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """(windows, classes) for each clip, side by side along it."""
        windows = [
            image_to_windows(image, window_columns(image.shape[1], self.window, max(self.window, MIN_HOP)))
            for image in images
        ]
        return np.split(self.logits(np.concatenate(windows)), np.cumsum([len(each) for each in windows])[:-1])


def train_classifier(
    train: Examples,
    window: int,
    schedule: Schedule,
    base: Model | None = None,
    held_out: Examples | None = None,
    progress: Progress = silent,
) -> tuple[Classifier, History]:
    """From random weights, or fine-tuning `base`. The history has the share of windows named correctly."""
    torch.manual_seed(schedule.seed)
    samples = {"training": train} | ({"held out": held_out} if held_out else {})
    probes = {
        name: each.draw(np.random.default_rng(schedule.seed), PROBE_WINDOWS, window) for name, each in samples.items()
    }
    network = load_network(base) if base else Network(train.images[0].shape[-1], WIDTH)
    if not base:
        network.standardise_like(torch.from_numpy(probes["training"][0]))
    classifier = Classifier(network, int(train.truth.max()) + 1, window)

    def loss_at(random: np.random.Generator) -> torch.Tensor:
        windows, truth = train.draw(random, BATCH, window)
        return nn.functional.cross_entropy(
            classifier(windows), torch.from_numpy(truth).to(schedule.device), label_smoothing=LABEL_SMOOTHING
        )

    def measure() -> dict[str, float]:
        return {
            name: float((classifier.logits(x).argmax(axis=1) == y).mean())
            for name, (x, y) in probes.items()
            if held_out
        }

    return classifier, fit(classifier, loss_at, schedule, progress, measure, marks=HISTORY_POINTS)


@torch.no_grad()
def save_classifier(
    classifier: Classifier, train: Examples, form: Form, kind: str, classes: Sequence[str], path: Path
) -> Model:
    """Fold everything after the ResNet into its one linear head. Motion search gets the features' main directions."""
    classifier.cpu().eval()
    network = classifier.network
    norm = classifier.norm
    windows = train.draw(np.random.default_rng(0), CALIBRATION_WINDOWS, classifier.window)[0]
    mean = norm.get_buffer("running_mean")
    scale = (norm.get_buffer("running_var") + norm.eps).rsqrt()
    features = norm(torch.cat([network.features(part) for part in torch.from_numpy(windows).split(CALIBRATION_BATCH)]))
    motion = torch.linalg.svd(features, full_matrices=False).Vh[:WIDTH]
    embedding = network.head
    last = classifier.classes
    weight = torch.cat([motion, embedding.weight, embedding.weight, last.weight @ embedding.weight]) * scale
    bias = torch.cat([torch.zeros(WIDTH), embedding.bias, embedding.bias, last(embedding.bias)]) - weight @ mean
    network.head = nn.Linear(FEATURES, len(bias))
    network.head.load_state_dict({"weight": weight, "bias": bias})
    parts = {"motion": WIDTH, "style": WIDTH, "performer": WIDTH, "classes": len(classes)}
    return save_model(network, path, form, windows, parts, kind, tuple(classes))
