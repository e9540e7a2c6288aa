"""Taggers from the labels in an index. Labels and poses are what is stored, so they refit after any model change."""

from collections import Counter
from collections.abc import Sequence

import xxhash

from mocapstyle.models.embed import Summaries, stack_summaries
from mocapstyle.store.labels import Label, read_labels_in_force, read_taught
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.tagger import RECIPES, Tagger, fit_tagger

MIN_EXAMPLES = 2  # of a label
MAX_CLASSES = 1000
_NAMES = sorted({name for recipe in RECIPES for name in recipe})


def usable_labels(labels: Sequence[Label]) -> list[Label]:
    """The labels of one kind that a tagger can learn from; none unless two of them have enough examples."""
    counts = Counter(label.label for label in labels)
    usable = [label for label in labels if counts[label.label] >= MIN_EXAMPLES]
    return usable if 2 <= len({label.label for label in usable}) <= MAX_CLASSES else []


def _summaries(snapshot: Snapshot, labels: Sequence[Label]) -> Summaries:
    clips = [snapshot.by_id[label.clip] for label in labels]
    summaries = snapshot.summaries(clips, _NAMES)
    if rows := [row for row, label in enumerate(labels) if label.end]:
        cuts = [snapshot.motion(clips[row], slice(*clips[row].timing.from_source(*labels[row][3:]))) for row in rows]
        own = stack_summaries([vectors.summaries for vectors in snapshot.embedder.embed(cuts)])
        for name, values in summaries.items():
            values[rows] = own[name]
    return summaries


def read_lessons(snapshot: Snapshot) -> dict[str, list[Label]]:
    """For each kind that was taught and can be learnt, its examples."""
    if not snapshot.stored:
        return {}
    with snapshot.catalog.reading() as db:
        kinds = read_taught(db)
        labels = read_labels_in_force(db) if kinds else []
    clips = snapshot.by_id
    with_poses = [label for label in labels if label.clip in clips and clips[label.clip].shard]
    # In order of content, so that neither file names nor the order of indexing has any say.
    labels = sorted(with_poses, key=lambda label: (clips[label.clip].content, label[1:]))
    return {kind: own for kind in kinds if (own := usable_labels([label for label in labels if label.kind == kind]))}


def lesson_digests(snapshot: Snapshot, lessons: dict[str, list[Label]]) -> dict[str, str]:
    """For each kind, a text that changes when its tagger would."""
    return {
        kind: xxhash.xxh3_64_hexdigest(
            repr([(snapshot.by_id[each.clip].motion_id, each[1:]) for each in labels]).encode()
        )
        for kind, labels in lessons.items()
    }


def fit_taught(snapshot: Snapshot, labels: Sequence[Label]) -> Tagger:
    recordings = [snapshot.by_id[label.clip].digest for label in labels]
    return fit_tagger(_summaries(snapshot, labels), [label.label for label in labels], recordings)
