"""From motions to vectors: hand-made features joined with the ResNet-50's."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from mocapstyle.gait.cycles import gait_cycles
from mocapstyle.gait.facts import fact_summary
from mocapstyle.gait.typical import gait_summaries
from mocapstyle.images.extremes import extreme_summary
from mocapstyle.images.forms import pose_to_image, window_columns
from mocapstyle.images.frames import motion_to_frames
from mocapstyle.images.statistics import doing_summaries, manner_summaries, window_summaries
from mocapstyle.models.device import TORCH_APART, cores
from mocapstyle.models.model import Model
from mocapstyle.motion.halves import narrow
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.rotations import directions_to_quaternions
from mocapstyle.motion.skeleton import pose_to_directions
from mocapstyle.motion.vectors import unit
from mocapstyle.parallel import aside, groups, process_pool, submit_ahead

if TYPE_CHECKING:
    from mocapstyle.models.cpu import CpuEncoder

T = TypeVar("T")
Summaries = dict[str, np.ndarray]  # by name: (values,) for one clip, or (clips, values)
_LEARNED_SHARE = 0.5  # of the motion embedding in a window's vector


@dataclass(frozen=True, eq=False)
class Vectors:
    windows: np.ndarray  # (windows, values): hand-made, then learned
    summaries: Summaries


@dataclass(frozen=True, eq=False)
class Draft:
    """All that needs no network, so that any thread or process can make it."""

    image: np.ndarray
    columns: np.ndarray
    windows: np.ndarray
    summaries: Summaries


def hand_made(motion: Motion) -> Summaries:
    return _describe(motion, motion_to_frames(motion))[0]


def _describe(motion: Motion, frames: np.ndarray) -> tuple[Summaries, np.ndarray]:
    """The hand-made summaries, and the joint rotations that they needed."""
    directions = pose_to_directions(motion.pose)
    quaternions = directions_to_quaternions(directions)
    summaries = manner_summaries(directions, quaternions) | doing_summaries(frames)
    summaries |= gait_summaries(gait_cycles(motion.pose))
    summaries["facts"] = fact_summary(motion, frames, summaries["affective"][-1])
    return summaries | {"extremes": extreme_summary(motion, frames)}, quaternions


def motion_to_draft(motion: Motion, model: Model) -> Draft:
    frames, columns = motion_to_frames(motion), window_columns(len(motion), model.window, model.hop)
    summaries, quaternions = _describe(motion, frames)
    return Draft(
        pose_to_image(motion.pose, model.form, quaternions), columns, window_summaries(frames, columns), summaries
    )


def stack_summaries(clips: Sequence[Summaries]) -> Summaries:
    return {name: np.array([clip[name] for clip in clips], np.float32) for name in (clips[0] if clips else ())}


def pick(summaries: Summaries, rows: np.ndarray | slice) -> Summaries:
    return {name: values[rows] for name, values in summaries.items()}


def window_gist(windows: np.ndarray, model: Model) -> np.ndarray:
    """The `motion` summary of the stretch that these windows cover."""
    return np.add.reduce(windows[:, -model.parts["motion"] :], dtype=np.float32) / (len(windows) * _LEARNED_SHARE)


def _cpu_encoder(model: Model) -> "CpuEncoder":
    from mocapstyle.models.cpu import CpuEncoder

    return CpuEncoder(model)


def _run_on_gpu(model: Model, device: str, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
    from mocapstyle.models.gpu import encoder_for

    return encoder_for(model.path, model.digest, device).run(image, columns)


def _learned(outputs: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    parts = model.split(outputs)
    return parts | {"motion": unit(parts["motion"])}


def _finish(
    drafts: Sequence[Draft], model: Model, run: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> list[Vectors]:
    if not drafts:
        return []
    starts = np.cumsum([0, *(draft.image.shape[1] for draft in drafts)])
    columns = np.concatenate([draft.columns + start for draft, start in zip(drafts, starts, strict=False)])
    outputs = run(np.concatenate([draft.image for draft in drafts], axis=1), columns)
    vectors = []
    for draft, own in zip(drafts, np.split(outputs, np.cumsum([len(draft.columns) for draft in drafts])), strict=False):
        learned = _learned(own, model)
        summaries = draft.summaries | {name: values.mean(axis=0) for name, values in learned.items() if values.size}
        windows = np.concatenate([draft.windows, _LEARNED_SHARE * learned["motion"]], axis=1)
        vectors.append(Vectors(narrow(windows), {name: narrow(values) for name, values in summaries.items()}))
    return vectors


class Embedder:
    def __init__(self, model: Model) -> None:
        self.model, self._lock = model, threading.Lock()
        self._cpu: Future[CpuEncoder] | None = None

    def prepare(self) -> Future["CpuEncoder"]:
        """Load the network for the CPU on another thread, once, while the caller reads what it is to run on."""
        with self._lock:
            self._cpu = self._cpu or aside(_cpu_encoder, self.model)
            return self._cpu

    def _run_on_cpu(self, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.prepare().result().run(image, columns)

    def draft(self, motion: Motion) -> Draft:
        return motion_to_draft(motion, self.model)

    def embed(self, motions: Sequence[Motion]) -> list[Vectors]:
        """A few motions, on the CPU: a GPU would take longer to start than this takes."""
        return _finish([self.draft(motion) for motion in motions], self.model, self._run_on_cpu)

    def start_learned(self, motion: Motion, columns: np.ndarray) -> Future[np.ndarray]:
        """The learned values of just these windows, made on another thread."""
        self.prepare()  # before this job, which waits for it
        image = np.concatenate(pose_to_image(motion.pose[columns], self.model.form), axis=1)

        def run() -> np.ndarray:
            outputs = self._run_on_cpu(image, np.arange(columns.size).reshape(columns.shape))
            return _LEARNED_SHARE * _learned(outputs, self.model)["motion"]

        return aside(run)

    def stream(
        self, items: Iterable[tuple[T, list[Draft]]], device: str = "cpu"
    ) -> Generator[tuple[T, list[Vectors]], None, None]:
        """Finish the drafts of each item, in order, in batches that span items."""
        threads, windows = (cores(), 128) if device == "cpu" else (2, 4096)
        if device == "cpu":
            self.prepare()
        apart = process_pool(1) if device != "cpu" and TORCH_APART else None
        on_gpu = partial(_run_on_gpu, self.model, device)

        def run(image: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if device == "cpu":
                return self._run_on_cpu(image, columns)
            return apart.submit(on_gpu, image, columns).result() if apart else on_gpu(image, columns)

        def finish(batch: list[tuple[T, list[Draft]]]) -> list[tuple[T, list[Vectors]]]:
            vectors = iter(_finish([draft for _, drafts in batch for draft in drafts], self.model, run))
            return [(item, [next(vectors) for _ in drafts]) for item, drafts in batch]

        batches = groups(items, windows, lambda pair: 1 + sum(len(draft.columns) for draft in pair[1]))
        try:
            with ThreadPoolExecutor(threads) as pool:
                for _, future in submit_ahead(pool, finish, batches, threads + 1):
                    yield from future.result()
        finally:
            if apart:
                apart.shutdown()
