"""Search by a quality of the whole clip, such as its style."""

from collections.abc import Callable, Sequence

import faiss
import numpy as np

from mocapstyle.models.embed import Summaries, stack_summaries
from mocapstyle.search.example import Example, Found
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.vectors import nearest


def search_whole(
    snapshot: Snapshot,
    indexes: list[faiss.Index],
    embed: Callable[[Summaries], np.ndarray],
    like: Sequence[Sequence[Example]],
    unlike: Sequence[Sequence[Example]],
    allowed: np.ndarray,
    k: int,
) -> list[list[Found]]:
    """As `search_motion`. The score is the cosine between embeddings, moved to run from 0 to 1."""
    best: dict[int, Found] = {}
    keys = snapshot.keys[allowed]
    for variant in range(len(like[0])) if len(keys) else ():
        examples = [variants[variant] for variants in (*like, *unlike)]
        vectors = embed(stack_summaries([example.vectors.summaries for example in examples]))
        query = vectors[: len(like)].mean(axis=0) - (vectors[len(like) :].mean(axis=0) if unlike else 0)
        scores, found = nearest(indexes, query[None] / (1 + bool(unlike)), k, keys)
        rows = snapshot.rows_of(found)
        for score, row in zip(np.clip((1 + scores[0]) / 2, 0, 1).tolist(), rows[0].tolist(), strict=True):
            if row not in best or score > best[row].score:
                best[row] = Found(score, row, 0, snapshot.clips[row].length, examples[0].mirrored)
    return [[found] for found in best.values()]
