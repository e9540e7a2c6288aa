"""Taggers from the labels in an index. Labels and poses are what is stored, so they refit after any model change."""

from collections import Counter
from collections.abc import Sequence

from mocapstyle.models.embed import Summaries, stack_summaries
from mocapstyle.store.catalog import LOST
from mocapstyle.store.labels import Label, read_labels, read_taught
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.tagger import Tagger, fit_tagger

MIN_EXAMPLES = 2  # of a label
MAX_CLASSES = 1000


def usable_labels(labels: Sequence[Label]) -> list[Label]:
    """The labels of one kind that a tagger can learn from; none unless two of them have enough examples."""
    counts = Counter(label.label for label in labels)
    usable = [label for label in labels if counts[label.label] >= MIN_EXAMPLES]
    return usable if 2 <= len({label.label for label in usable}) <= MAX_CLASSES else []


def _summaries(snapshot: Snapshot, labels: Sequence[Label]) -> Summaries:
    clips = [snapshot.by_id[label.clip] for label in labels]
    summaries = snapshot.summaries(clips)
    if rows := [row for row, label in enumerate(labels) if label.end]:
        cuts = [snapshot.motion(clips[row], slice(*clips[row].timing.from_source(*labels[row][3:]))) for row in rows]
        for name, values in stack_summaries([vectors.summaries for vectors in snapshot.embedder.embed(cuts)]).items():
            summaries[name][rows] = values
    return summaries


def fit_taught(snapshot: Snapshot) -> dict[str, Tagger]:
    if not snapshot.stored:
        return {}
    with snapshot.catalog.reading() as db:
        kinds, labels = read_taught(db), read_labels(db)
    clips = snapshot.by_id
    # In order of content, so that neither file names nor the order of indexing has any say.
    labels = sorted(
        (
            label
            for label in labels
            if label.clip in clips and label.start < clips[label.clip].frames and clips[label.clip].reader != LOST
        ),
        key=lambda label: (clips[label.clip].digest, clips[label.clip].character, label[1:]),
    )
    taggers = {}
    for kind in kinds:
        if own := usable_labels([label for label in labels if label.kind == kind]):
            names, recordings = [label.label for label in own], [clips[label.clip].digest for label in own]
            taggers[kind] = fit_tagger(_summaries(snapshot, own), names, recordings)
    return taggers
