"""The obvious pipeline, run as fast as torch allows: a torchvision ResNet-50 in batches, and a flat FAISS index.

It borrows mocapstyle's reader to make the same images. It stores nothing and computes no other feature, all of which
is in its favour.
"""

from functools import partial
from pathlib import Path

import faiss
import numpy as np
import torch

from benchmarks.timing import seconds
from mocapstyle.images.forms import image_to_windows, pose_to_image, window_columns
from mocapstyle.loading import load_clip
from mocapstyle.models.device import cores
from mocapstyle.models.model import read_model
from mocapstyle.models.resnet import Network
from mocapstyle.motion.skeleton import NAMES
from mocapstyle.parallel import groups

CPU_BATCH = 256  # windows
GPU_BATCH = 4096
EMBEDDING = 2048


class PlainPipeline:
    """Channels-last, with batch norms folded, in bfloat16 unless this device is quicker in float32."""

    def __init__(self, device: str = "cpu") -> None:
        torch.set_num_threads(cores())
        self.model = read_model()
        self.device = device
        self.batch = CPU_BATCH if device == "cpu" else GPU_BATCH
        self.resnet = Network(self.model.form.channels, 1).fold_batch_norms().resnet
        self._use(min((torch.bfloat16, torch.float32), key=self._trial_seconds))

    def _use(self, precision: torch.dtype) -> None:
        self.precision = precision
        self.resnet.to(self.device, precision, memory_format=torch.channels_last)

    def _trial_seconds(self, precision: torch.dtype) -> float:
        self._use(precision)
        shape = (self.batch, self.model.form.channels, len(NAMES), self.model.window)
        return seconds(partial(self._embed, np.random.default_rng(0).random(shape, np.float32)), repeats=2)

    @torch.inference_mode()
    def _embed(self, windows: np.ndarray) -> np.ndarray:
        images = torch.from_numpy(windows).to(self.device, self.precision, memory_format=torch.channels_last)
        return self.resnet(images).float().cpu().numpy()

    def _windows(self, path: Path) -> np.ndarray:
        pose = load_clip(path, {}).motion.pose
        columns = window_columns(len(pose), self.model.window, self.model.hop)
        return image_to_windows(pose_to_image(pose, self.model.form), columns)

    def index(self, folder: Path) -> faiss.Index:
        index = faiss.IndexFlatL2(EMBEDDING)
        for batch in groups(map(self._windows, sorted(folder.rglob("*.bvh"))), self.batch, len):
            index.add(self._embed(np.concatenate(batch)))
        return index

    def __str__(self) -> str:
        return f"the plain pipeline, in {str(self.precision).removeprefix('torch.')} and channels-last"
