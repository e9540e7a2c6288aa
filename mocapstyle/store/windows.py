"""The windows of all clips in FAISS, in sections that are built once and never changed.

The newest few hours are searched exactly. When they outgrow that they are clustered, together with the earlier sections
that are not much larger. So a change costs about as much as its own size, and no more than one section is in memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import faiss
import numpy as np

from mocapstyle.images.forms import window_counts
from mocapstyle.images.frames import PART, motion_to_frames
from mocapstyle.images.statistics import WINDOW_WIDTH
from mocapstyle.models.model import Model
from mocapstyle.motion.halves import widen
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS
from mocapstyle.parallel import groups
from mocapstyle.store.snapshot import SLOT_BITS, Snapshot
from mocapstyle.store.vectors import TRAINING_VECTORS, clustered_index, exact_index, padded

EXACT_FRAMES = 4 * 3600 * FPS
SECTION_FRAMES = 200 * 3600 * FPS
GROWTH = 4  # a section this many times larger than what is new is left alone
MAX_WASTE = 0.25  # of a section's shards, before it is built again
WINDOW_BITS = 20  # a window's id is its clip's key, then its number within the clip
POSE_HOP = 8  # frames between the poses that are indexed, for examples too brief to compare with a window
KINDS = ("windows", "poses")
_POSE_VALUES = np.r_[PART["pose"], PART["ends"]][:48]  # all but the head's place


class Section(NamedTuple):
    shards: list[int]  # some may since have been replaced
    clustered: bool


def plan_sections(frames: dict[int, int], earlier: Sequence[Section], cluster: bool = True) -> list[Section]:
    """Sections for all the shards, whose `frames` are given by id. Unless `cluster`, no new one is clustered."""

    def size(shards: Sequence[int]) -> int:
        return sum(frames.get(shard, 0) for shard in shards)

    kept = [
        section
        for section in earlier
        if section.clustered and sum(shard not in frames for shard in section.shards) <= MAX_WASTE * len(section.shards)
    ]
    rest = sorted(set(frames).difference(*(section.shards for section in kept)))
    if size(rest) <= EXACT_FRAMES or not cluster:
        return kept + [Section(rest, False)] * bool(rest)
    while kept and size(kept[-1].shards) < min(GROWTH * size(rest), SECTION_FRAMES - size(rest)):
        rest = [shard for shard in kept.pop().shards if shard in frames] + rest
    return kept + [
        Section(each, size(each) > EXACT_FRAMES) for each in groups(rest, SECTION_FRAMES, frames.__getitem__)
    ]


def window_ids(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ids of all the windows of the clips with these keys."""
    return np.repeat((keys << WINDOW_BITS) - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def pose_vectors(motion: Motion, at: np.ndarray) -> np.ndarray:
    return motion_to_frames(motion, at).take(_POSE_VALUES, axis=1)


def vector_counts(lengths: np.ndarray, kind: str, model: Model) -> np.ndarray:
    """For clips of these lengths."""
    return window_counts(lengths, model.window, model.hop) if kind == "windows" else -(-lengths // POSE_HOP)


def _vectors(snapshot: Snapshot, shard: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """A shard's vectors, and how many each slot has. Of a window FAISS holds the hand-made values, which a search
    has at once, while the network is still running."""
    if kind == "windows":
        windows, bounds = snapshot.windows(shard)
        return padded(widen(windows[:, :WINDOW_WIDTH])), np.diff(bounds)
    poses = [pose_vectors(each, np.arange(0, len(each), POSE_HOP)) for each in snapshot.shards.motions(shard)]
    return padded(np.concatenate(poses)), np.array(list(map(len, poses)))


def window_index(snapshot: Snapshot, section: Section, kind: str) -> faiss.Index:
    shards, index = [shard for shard in section.shards if shard in snapshot.shard_frames], None
    if section.clustered:  # into about three times the root of their number
        total = vector_counts(np.array([snapshot.shard_frames[shard] for shard in shards]), kind, snapshot.model).sum()
        step = max(int(total**0.5 / (3 * TRAINING_VECTORS)), 1)
        index = clustered_index(np.concatenate([_vectors(snapshot, shard, kind)[0][::step].copy() for shard in shards]))
    for shard in shards:
        vectors, counts = _vectors(snapshot, shard, kind)
        index = exact_index(vectors.shape[1]) if index is None else index
        index.add_with_ids(vectors, window_ids(shard << SLOT_BITS | np.arange(len(counts)), counts))
    return index
