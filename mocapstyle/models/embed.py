"""From motions to vectors: hand-made features, the manner encoder's outputs, and the meaning of each span."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.matching import WINDOW, WINDOW_FRAMES, WINDOW_HOP, Windows
from mocapstyle.features.summaries import Measured, pick, stack_summaries
from mocapstyle.images.forms import pose_to_image, window_columns
from mocapstyle.images.spans import clip_spans, motion_to_track, span_images
from mocapstyle.models.device import TORCH_APART, cores
from mocapstyle.models.meaning import shipped_meaning
from mocapstyle.models.model import Model
from mocapstyle.models.spans import Spans
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import to_float16, unit
from mocapstyle.parallel import groups, process_pool, submit_ahead

if TYPE_CHECKING:
    from mocapstyle.models.cpu import CpuEncoder

CPU_BATCH_WINDOWS = 128
GPU_BATCH_WINDOWS = 4096
GPU_THREADS = 2  # one prepares a batch while the other's runs


@dataclass(frozen=True, eq=False)
class Vectors:
    """What an index stores of one clip, in float16."""

    windows: np.ndarray  # (windows, WINDOW.width)
    spans: Spans
    summaries: Summaries  # each (values,)


class Pictures(NamedTuple):
    """What the two encoders read, of one clip or of several laid end to end."""

    image: np.ndarray  # (joints, frames, channels)
    columns: np.ndarray  # (images, frames in each) that the manner encoder cuts from it
    spans: np.ndarray  # (spans, channels, rows, columns) for the meaning encoder


# To the manner encoder's (images, outputs) and the meaning encoder's (spans, values).
RunEncoders = Callable[[Pictures], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Draft:
    """All that needs no network, so that any thread or process can make it."""

    pictures: Pictures
    span_frames: np.ndarray  # (spans, 2)
    windows: np.ndarray  # (windows, WINDOW.width)
    summaries: Summaries


def motion_to_draft(motion: Motion, model: Model) -> Draft:
    measured = Measured(motion)
    spans = clip_spans(len(motion))
    pictures = Pictures(
        pose_to_image(motion.pose, model.form, measured.quaternions),
        model.columns(len(motion)),
        span_images(motion_to_track(motion, measured.frames), spans, shipped_meaning().form),
    )
    windows = WINDOW(Windows(measured.frames, window_columns(len(motion), WINDOW_FRAMES, WINDOW_HOP)))
    return Draft(pictures, spans, to_float16(windows), measured.summaries())


def motion_to_spans(motion: Motion) -> Spans:
    """On the CPU, for when nothing else of a motion's `Vectors` is needed."""
    meaning = shipped_meaning()
    frames = clip_spans(len(motion))
    return Spans(frames, to_float16(meaning.embed_spans(span_images(motion_to_track(motion), frames, meaning.form))))


def _end_to_end(clips: Sequence[Pictures]) -> Pictures:
    first_columns = np.cumsum([0, *(clip.image.shape[1] for clip in clips[:-1])])
    return Pictures(
        np.concatenate([clip.image for clip in clips], axis=1),
        np.concatenate([clip.columns + first for clip, first in zip(clips, first_columns, strict=True)]),
        np.concatenate([clip.spans for clip in clips]),
    )


def _manner_summaries(outputs: np.ndarray, counts: np.ndarray, model: Model) -> Summaries:
    """Each part of the `outputs` (images, outputs), averaged over each clip's images, of which it has `counts`."""
    parts = model.split(outputs)
    parts["motion"] = unit(parts["motion"])
    starts = counts.cumsum() - counts
    divisors = counts[:, None].astype(np.float32)
    return {name: np.add.reduceat(values, starts) / divisors for name, values in parts.items() if values.size}


def _finish(drafts: Sequence[Draft], model: Model, run: RunEncoders) -> list[Vectors]:
    """Run each encoder once on the pictures of all the drafts, and give each clip its share of the results."""
    if not drafts:
        return []
    outputs, meanings = run(_end_to_end([draft.pictures for draft in drafts]))
    shares = np.split(to_float16(meanings), np.cumsum([len(draft.span_frames) for draft in drafts[:-1]]))
    spans = [Spans(draft.span_frames, vectors) for draft, vectors in zip(drafts, shares, strict=True)]

    summaries = stack_summaries([draft.summaries for draft in drafts])
    summaries |= _manner_summaries(outputs, np.array([len(draft.pictures.columns) for draft in drafts]), model)
    summaries["meaning"] = np.array([each.mean() for each in spans])
    stored = {name: to_float16(values) for name, values in summaries.items()}
    return [Vectors(draft.windows, spans[clip], pick(stored, clip)) for clip, draft in enumerate(drafts)]


def _run_on_gpu(path: Path, digest: str, device: str, pictures: Pictures) -> tuple[np.ndarray, np.ndarray]:
    from mocapstyle.models.gpu import encoders_for

    encoder, span_encoder = encoders_for(path, digest, device)
    return encoder.run(pictures.image, pictures.columns), span_encoder.run(pictures.spans)


class Embedder:
    """Runs one manner encoder and the meaning encoder. Each is loaded when it is first needed, and then kept."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._cpu: CpuEncoder | None = None
        self._loading = threading.Lock()

    def _cpu_encoder(self) -> "CpuEncoder":
        from mocapstyle.models.cpu import CpuEncoder

        with self._loading:
            self._cpu = self._cpu or CpuEncoder(self.model)
            return self._cpu

    def _run_on_cpu(self, pictures: Pictures) -> tuple[np.ndarray, np.ndarray]:
        return self._cpu_encoder().run(pictures.image, pictures.columns), shipped_meaning().embed_spans(pictures.spans)

    @contextmanager
    def _network(self, device: str) -> Iterator[RunEncoders]:
        on_gpu = partial(_run_on_gpu, self.model.path, self.model.digest, device)
        if device == "cpu":
            yield self._run_on_cpu
        elif TORCH_APART:
            with process_pool(1) as pool:
                yield lambda pictures: pool.submit(on_gpu, pictures).result()
        else:
            yield on_gpu

    def draft(self, motion: Motion) -> Draft:
        return motion_to_draft(motion, self.model)

    def embed(self, motions: Sequence[Motion]) -> list[Vectors]:
        """A few motions, on the CPU: a GPU would take longer to start than this takes."""
        return _finish([self.draft(motion) for motion in motions], self.model, self._run_on_cpu)

    def stream[T](
        self, items: Iterable[tuple[T, list[Draft]]], device: str = "cpu"
    ) -> Generator[tuple[T, list[Vectors]]]:
        """Finish the drafts of each item, in order, in batches that span items."""
        threads = cores() if device == "cpu" else GPU_THREADS
        batch_windows = CPU_BATCH_WINDOWS if device == "cpu" else GPU_BATCH_WINDOWS
        batches = groups(items, batch_windows, lambda pair: 1 + sum(len(draft.windows) for draft in pair[1]))

        def finish(batch: list[tuple[T, list[Draft]]]) -> list[tuple[T, list[Vectors]]]:
            vectors = iter(_finish([draft for _, drafts in batch for draft in drafts], self.model, run))
            return [(item, [next(vectors) for _ in drafts]) for item, drafts in batch]

        with self._network(device) as run, ThreadPoolExecutor(threads) as pool:
            if device == "cpu":
                pool.submit(self._cpu_encoder)  # it loads while the first items are read
            for _, future in submit_ahead(pool, finish, batches, threads + 1):
                yield from future.result()
