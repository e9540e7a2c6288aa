"""FAISS indexes: how they are made, kept and asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import faiss
import numpy as np

from mocapstyle.errors import DamagedIndexError
from mocapstyle.models.device import cores
from mocapstyle.parallel import aside, running_aside
from mocapstyle.store.files import publishing

PROBES = 88  # clusters searched
TRAINING_VECTORS = 32  # for each cluster
_WORTH_SHARING = 20_000  # vectors, above which the queries are shared with a core that is free
_LANES = 16  # FAISS is ten times slower on a width that is not a multiple of this


def read_index(path: Path) -> faiss.Index:
    try:
        if not str(path).isascii():  # FAISS cannot open such a path on Windows
            return faiss.deserialize_index(np.fromfile(path, np.uint8))
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
    except (RuntimeError, OSError, MemoryError) as error:
        raise DamagedIndexError(path) from error


def write_index(path: Path, index: faiss.Index) -> None:
    with publishing(path) as part, part.open("wb") as stream:  # in pieces, so that the index is not in memory twice
        faiss.write_index(index, faiss.PyCallbackIOWriter(stream.write))


def padded(vectors: np.ndarray) -> np.ndarray:
    """As every index here takes them."""
    out = np.zeros((len(vectors), -(-vectors.shape[1] // _LANES) * _LANES), np.float32)
    out[:, : vectors.shape[1]] = vectors
    return out


def exact_index(width: int, metric: int = faiss.METRIC_L2) -> faiss.Index:
    return faiss.index_factory(width, "IDMap,SQfp16", metric)


def clustered_index(sample: np.ndarray) -> faiss.Index:
    """An empty index, with a cluster for every TRAINING_VECTORS of the sample."""
    width, clusters = sample.shape[1], max(len(sample) // TRAINING_VECTORS, 1)
    means = faiss.Kmeans(width, clusters, niter=8, seed=0, min_points_per_centroid=1, gpu=faiss.get_num_gpus() > 0)
    means.train(sample)
    centres = faiss.IndexFlatL2(width)
    centres.add(means.centroids)
    # Whole vectors, and not their offsets from a centre, so that distances are just those of the exact index.
    index = faiss.IndexIVFScalarQuantizer(
        centres, width, clusters, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_L2, False
    )
    index.train(sample)
    return index


@contextmanager
def _one_thread() -> Iterator[None]:
    """For this thread only. OpenMP's threads would go on spinning after a search, on cores that the next step needs."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def nearest(
    indexes: list[faiss.Index], queries: np.ndarray, count: int, ids: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The best `count` of all the indexes for each query, among `ids` if given; -1 where there are too few. Always on
    the CPU, as a GPU ignores the selection."""
    total = sum(index.ntotal for index in indexes)
    among = total if ids is None else len(ids)
    count, selector = min(count, among), None if ids is None else faiss.IDSelectorBatch(ids)

    def search(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = []
        with _one_thread():
            for index in indexes:
                if isinstance(index, faiss.IndexIVF):
                    probes = max(PROBES, 3 * count * index.nlist / index.ntotal) * total / among
                    parameters = faiss.SearchParametersIVF(sel=selector, nprobe=int(min(probes, index.nlist)))
                else:
                    parameters = faiss.SearchParameters(sel=selector)
                found.append(index.search(padded(own), count, params=parameters))
            distances, numbers = (np.array(part) for part in zip(*found, strict=True))
            return faiss.merge_knn_results(distances, numbers, indexes[0].metric_type == faiss.METRIC_INNER_PRODUCT)

    if not (half := len(queries) // 2) or total < _WORTH_SHARING or running_aside() + 2 > cores():
        return search(queries)
    others = aside(search, queries[:half])
    own = search(queries[half:])
    distances, numbers = map(np.concatenate, zip(others.result(), own, strict=True))
    return distances, numbers


def match_all(vectors: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest vectors to many queries, through clusters when there are many, and on a GPU if there is one."""
    vectors = padded(vectors)
    if len(vectors) <= 20_000:
        index = faiss.IndexFlatL2(vectors.shape[1])
    else:
        index = clustered_index(vectors[:: int(len(vectors) ** 0.5 / TRAINING_VECTORS)].copy())
        index.nprobe = 4
        index = faiss.index_cpu_to_all_gpus(index) if faiss.get_num_gpus() else index
    index.add(vectors)
    return index.search(padded(queries), count)
