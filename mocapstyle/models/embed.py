"""From motions to vectors: hand-made features joined with the ResNet-50's."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.matching import WINDOW, Windows
from mocapstyle.features.summaries import Measured, pick, stack_summaries
from mocapstyle.images.forms import pose_to_image, window_columns
from mocapstyle.models.device import TORCH_APART, cores
from mocapstyle.models.model import Model
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import to_float16, unit
from mocapstyle.parallel import groups, process_pool, submit_ahead

if TYPE_CHECKING:
    from mocapstyle.models.cpu import CpuEncoder

T = TypeVar("T")
# From an image (joints, frames, channels) and the columns of its windows (windows, frames) to (windows, outputs).
RunNetwork = Callable[[np.ndarray, np.ndarray], np.ndarray]
LEARNED_WEIGHT = 0.5  # of the network's motion embedding, which has length 1, in a window's vector
CPU_BATCH_WINDOWS = 128
GPU_BATCH_WINDOWS = 4096
GPU_THREADS = 2  # one prepares a batch while the other's runs


@dataclass(frozen=True, eq=False)
class Vectors:
    """What an index stores of one clip, in float16."""

    windows: np.ndarray  # (windows, values): those of WINDOW, then the learned ones
    summaries: Summaries  # each (values,)


@dataclass(frozen=True, eq=False)
class Draft:
    """All that needs no network, so that any thread or process can make it."""

    image: np.ndarray  # (joints, frames, channels)
    columns: np.ndarray  # (windows, frames in each)
    windows: np.ndarray  # (windows, WINDOW.width)
    summaries: Summaries


def motion_to_draft(motion: Motion, model: Model) -> Draft:
    measured = Measured(motion)
    columns = window_columns(len(motion), model.window, model.hop)
    image = pose_to_image(motion.pose, model.form, measured.quaternions)
    return Draft(image, columns, WINDOW(Windows(measured.frames, columns)), measured.summaries())


def motion_summary(windows: np.ndarray) -> np.ndarray:
    """(values,): the learned `motion` summary of the stretch that `windows` (windows, values) cover."""
    return windows[:, WINDOW.width :].mean(axis=0, dtype=np.float32) / LEARNED_WEIGHT


def _embeddings(outputs: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    """The network's `outputs` (windows, outputs) by the name of each part, with `motion` scaled to length 1."""
    parts = model.split(outputs)
    return parts | {"motion": unit(parts["motion"])}


def _run_together(drafts: Sequence[Draft], run: RunNetwork) -> np.ndarray:
    """(windows of all the drafts, outputs), from one run of the network on their images laid end to end."""
    first_columns = np.cumsum([0, *(draft.image.shape[1] for draft in drafts[:-1])])
    columns = np.concatenate([draft.columns + first for draft, first in zip(drafts, first_columns, strict=True)])
    return run(np.concatenate([draft.image for draft in drafts], axis=1), columns)


def _finish(drafts: Sequence[Draft], model: Model, run: RunNetwork) -> list[Vectors]:
    """Add the learned values to each window, and their means over the windows to each clip's summaries."""
    if not drafts:
        return []
    learned = _embeddings(_run_together(drafts, run), model)
    hand_made_windows = np.concatenate([draft.windows for draft in drafts])
    windows = to_float16(np.hstack([hand_made_windows, LEARNED_WEIGHT * learned["motion"]]))

    counts = np.array([len(draft.columns) for draft in drafts])
    starts = counts.cumsum() - counts
    summaries = stack_summaries([draft.summaries for draft in drafts])
    for name, values in learned.items():
        if values.size:
            summaries[name] = np.add.reduceat(values, starts) / counts[:, None].astype(np.float32)
    stored = {name: to_float16(values) for name, values in summaries.items()}
    return [Vectors(own, pick(stored, clip)) for clip, own in enumerate(np.split(windows, starts[1:]))]


def _run_on_gpu(path: Path, digest: str, device: str, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
    from mocapstyle.models.gpu import encoder_for

    return encoder_for(path, digest, device).run(image, columns)


class Embedder:
    """Runs one model. Its network is loaded when it is first needed, and then kept."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._cpu: CpuEncoder | None = None
        self._loading = threading.Lock()

    def _cpu_encoder(self) -> "CpuEncoder":
        from mocapstyle.models.cpu import CpuEncoder

        with self._loading:
            self._cpu = self._cpu or CpuEncoder(self.model)
            return self._cpu

    def _run_on_cpu(self, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._cpu_encoder().run(image, columns)

    @contextmanager
    def _network(self, device: str) -> Iterator[RunNetwork]:
        on_gpu = partial(_run_on_gpu, self.model.path, self.model.digest, device)
        if device == "cpu":
            yield self._run_on_cpu
        elif TORCH_APART:
            with process_pool(1) as pool:
                yield lambda image, columns: pool.submit(on_gpu, image, columns).result()
        else:
            yield on_gpu

    def draft(self, motion: Motion) -> Draft:
        return motion_to_draft(motion, self.model)

    def embed(self, motions: Sequence[Motion]) -> list[Vectors]:
        """A few motions, on the CPU: a GPU would take longer to start than this takes."""
        return _finish([self.draft(motion) for motion in motions], self.model, self._run_on_cpu)

    def learned_windows(self, motion: Motion, columns: np.ndarray) -> np.ndarray:
        """(windows, values): the learned values of just the windows at `columns` (windows, frames), weighted."""
        side_by_side = np.concatenate(pose_to_image(motion.pose[columns], self.model.form), axis=1)
        outputs = self._run_on_cpu(side_by_side, np.arange(columns.size).reshape(columns.shape))
        return LEARNED_WEIGHT * _embeddings(outputs, self.model)["motion"]

    def stream(
        self, items: Iterable[tuple[T, list[Draft]]], device: str = "cpu"
    ) -> Generator[tuple[T, list[Vectors]], None, None]:
        """Finish the drafts of each item, in order, in batches that span items."""
        threads = cores() if device == "cpu" else GPU_THREADS
        batch_windows = CPU_BATCH_WINDOWS if device == "cpu" else GPU_BATCH_WINDOWS
        batches = groups(items, batch_windows, lambda pair: 1 + sum(len(draft.columns) for draft in pair[1]))

        def finish(batch: list[tuple[T, list[Draft]]]) -> list[tuple[T, list[Vectors]]]:
            vectors = iter(_finish([draft for _, drafts in batch for draft in drafts], self.model, run))
            return [(item, [next(vectors) for _ in drafts]) for item, drafts in batch]

        with self._network(device) as run, ThreadPoolExecutor(threads) as pool:
            if device == "cpu":
                pool.submit(self._cpu_encoder)  # it loads while the first items are read
            for _, future in submit_ahead(pool, finish, batches, threads + 1):
                yield from future.result()
