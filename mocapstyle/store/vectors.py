"""FAISS indexes of windows and of clips. They are derived from the shards and can always be rebuilt."""

from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np

from mocapstyle.errors import DamagedIndexError
from mocapstyle.store.files import publishing
from mocapstyle.store.snapshot import Snapshot

EXACT_WINDOWS = 40_000  # about six hours of motion; above it, windows are clustered and only near clusters searched
PROBES = 56
_TRAINING_WINDOWS = 48  # for each cluster
SLOT_BITS = WINDOW_BITS = 20  # a window's id is its shard, its slot and its number within the clip


def read_index(path: Path, mapped: bool = True) -> faiss.Index:
    try:
        if not str(path).isascii():  # FAISS cannot open such a path on Windows
            return faiss.deserialize_index(np.fromfile(path, np.uint8))
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC if mapped else 0)
    except (RuntimeError, OSError, MemoryError) as error:
        raise DamagedIndexError(path) from error


def write_index(index: faiss.Index, path: Path) -> None:
    with publishing(path) as part, part.open("wb") as stream:  # in pieces, so that the index is not in memory twice
        faiss.write_index(index, faiss.PyCallbackIOWriter(stream.write))


def clip_index(vectors: np.ndarray) -> faiss.Index:
    """Inner-product search; ids are row numbers."""
    index = faiss.IndexScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
    index.add(vectors)
    return index


def nearest(
    index: faiss.Index, queries: np.ndarray, count: int, ids: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The best `count` for each query, among `ids` if given; -1 where there are too few. Always on the CPU, as a GPU
    ignores the selection."""
    count = min(count, index.ntotal if ids is None else len(ids))
    selector = None if ids is None else faiss.IDSelectorBatch(ids)
    if isinstance(index, faiss.IndexIVF):
        share = (index.ntotal if ids is None else len(ids)) / index.ntotal
        probes = max(PROBES, 3 * count * index.nlist / index.ntotal) / share
        parameters = faiss.SearchParametersIVF(sel=selector, nprobe=int(min(probes, index.nlist)))
    else:
        parameters = faiss.SearchParameters(sel=selector)
    return index.search(np.ascontiguousarray(queries, np.float32), count, params=parameters)


def window_ids(shards: np.ndarray | int, slots: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ids of all the windows of these clips."""
    first = (shards << SLOT_BITS | slots) << WINDOW_BITS
    return np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def window_index(
    snapshot: Snapshot, exact: bool = False, earlier: tuple[faiss.Index, Sequence[int]] | None = None
) -> faiss.Index:
    """Index every shard's windows. `earlier` is an index and its shards, which is brought up to date if it fits."""
    sizes = [snapshot.windows(shard)[0].shape for shard in snapshot.shard_ids]
    total, width = sum(size[0] for size in sizes), sizes[0][1]
    clusters = 0 if exact or total <= EXACT_WINDOWS else 2 ** round(np.log2(total) / 2)
    if earlier and clusters and getattr(earlier[0], "nlist", 0) == clusters:
        index, held = earlier[0], set(earlier[1])
        for shard in held.difference(snapshot.shard_ids):
            index.remove_ids(
                faiss.IDSelectorRange(shard << SLOT_BITS + WINDOW_BITS, shard + 1 << SLOT_BITS + WINDOW_BITS)
            )
    elif clusters:
        index, held = faiss.index_factory(width, f"IVF{clusters},SQ8"), set()
        step = max(total // (_TRAINING_WINDOWS * clusters), 1)
        _train(
            index,
            np.concatenate([snapshot.windows(shard)[0][::step].astype(np.float32) for shard in snapshot.shard_ids]),
        )
    else:
        index, held = faiss.index_factory(width, "IDMap,SQfp16"), set()
    for shard in snapshot.shard_ids:
        if shard not in held:
            windows, bounds = snapshot.windows(shard)
            index.add_with_ids(
                windows.astype(np.float32), window_ids(shard, np.arange(len(bounds) - 1), np.diff(bounds))
            )
    return index


def _train(index: faiss.IndexIVF, sample: np.ndarray) -> None:
    means = faiss.Kmeans(index.d, index.nlist, niter=8, seed=0, min_points_per_centroid=1, gpu=faiss.get_num_gpus() > 0)
    means.train(sample)
    index.quantizer.add(means.centroids)
    index.train(sample)


def match_all(vectors: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest vectors to many queries, through clusters when there are many, and on a GPU if there is one."""
    clusters = 0 if len(vectors) <= 20_000 else 2 ** round(np.log2(len(vectors)) / 2)
    index = faiss.index_factory(vectors.shape[1], f"IVF{clusters},Flat" if clusters else "Flat")
    if clusters:
        _train(index, vectors[:: max(len(vectors) // (_TRAINING_WINDOWS * clusters), 1)].copy())
        index.nprobe = 4
        index = faiss.index_cpu_to_all_gpus(index) if faiss.get_num_gpus() else index
    index.add(vectors)
    return index.search(queries, count)
