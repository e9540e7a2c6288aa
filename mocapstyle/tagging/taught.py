"""Taggers from the labels in an index. Labels and poses are what is stored, so they refit after any model change."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import stack_summaries
from mocapstyle.models.manner import ANCHOR_SUMMARIES
from mocapstyle.motion.vectors import to_float16
from mocapstyle.store.arrays import Records
from mocapstyle.store.clips import Clip
from mocapstyle.store.labels import Label, read_labels_in_force, read_taught
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.actions import ACTION
from mocapstyle.tagging.background import Background, choose_anchors
from mocapstyle.tagging.home import MAX_OUTSIDERS, Home, make_home
from mocapstyle.tagging.reach import REACH_SUMMARIES, Reach, fit_reach
from mocapstyle.tagging.tagger import Tagger, fit_tagger

MIN_EXAMPLES = 2  # of a label
MAX_CLASSES = 1000
MIN_ON_RIGS = 10  # unlabelled clips; fewer do not show what is usual on the examples' rigs
PART = 0.8  # of a clip; a longer range is as good as the whole
_SUMMARIES = sorted({*REACH_SUMMARIES, *ANCHOR_SUMMARIES})
# The names of records, which no kind can have.
_REACH = "#reach"
_BACKGROUND = "#background"


class Taught(NamedTuple):
    tagger: Tagger
    reach: Reach | None = None  # of an action


def usable_labels(labels: Sequence[Label]) -> list[Label]:
    """The labels of one kind that a tagger can learn from; none unless two of them have enough examples."""
    counts = Counter(label.label for label in labels)
    usable = [label for label in labels if counts[label.label] >= MIN_EXAMPLES]
    return usable if 2 <= len({label.label for label in usable}) <= MAX_CLASSES else []


def _example_summaries(snapshot: Snapshot, labels: Sequence[Label], wholes: Summaries) -> Summaries:
    """Those of the whole clips, except where a label is on a range."""
    summaries = {name: values.copy() for name, values in wholes.items()}
    if rows := [row for row, label in enumerate(labels) if label.is_range]:
        clips = [snapshot.by_id[labels[row].clip] for row in rows]
        frames = [clip.timing.from_source(*labels[row].frames) for clip, row in zip(clips, rows, strict=True)]
        cuts = [snapshot.motion(clip, slice(*own)) for clip, own in zip(clips, frames, strict=True)]
        embedded = stack_summaries([vectors.summaries for vectors in snapshot.embedder.embed(cuts)])
        for name, values in summaries.items():
            values[rows] = embedded[name]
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


class _Company(NamedTuple):
    """The clips that a tagger's examples are set against."""

    anchors: list[Clip]  # of the whole library
    on_rigs: list[Clip]  # the anchors of the examples' rigs
    outsiders: list[Clip]  # on other rigs; like `on_rigs`, it is empty if the whole library is to be used


def _choose_company(snapshot: Snapshot, anchors: list[Clip], kind: str, examples: Sequence[Clip]) -> _Company:
    """`anchors` are those of the whole library."""
    anchors = anchors or list(examples)  # which still count when all the files are gone
    if kind == ACTION:
        return _Company(anchors, [], [])
    rigs = {clip.rig for clip in examples}
    outsiders = choose_anchors(clip for clip in snapshot.clips if clip.rig not in rigs)[:MAX_OUTSIDERS]
    on_rigs = choose_anchors(clip for clip in snapshot.clips if clip.rig in rigs) if outsiders else []
    if len(_unlabelled(on_rigs, examples)) < MIN_ON_RIGS:
        return _Company(anchors, [], [])
    return _Company(anchors, on_rigs, outsiders)


def _unlabelled(anchors: Sequence[Clip], examples: Sequence[Clip]) -> list[int]:
    labelled = {clip.motion_id for clip in examples}
    return [number for number, clip in enumerate(anchors) if clip.motion_id not in labelled]


def _read_home(snapshot: Snapshot, anchors: Sequence[Clip], examples: Sequence[Clip]) -> Home:
    return make_home(Background(snapshot.summaries(anchors, ANCHOR_SUMMARIES)), _unlabelled(anchors, examples))


def lesson_digests(snapshot: Snapshot, lessons: dict[str, list[Label]]) -> dict[str, str]:
    """For each kind, a text that changes when its tagger would."""
    anchors = choose_anchors(snapshot.clips) if lessons else []
    digests = {}
    for kind, labels in lessons.items():
        clips = [snapshot.by_id[label.clip] for label in labels]
        company = [[clip.motion_id for clip in part] for part in _choose_company(snapshot, anchors, kind, clips)]
        examples = [(clip.motion_id, label[1:]) for clip, label in zip(clips, labels, strict=True)]
        digests[kind] = xxhash.xxh3_64_hexdigest(repr((company, examples)).encode())
    return digests


def fit_taught(snapshot: Snapshot, kind: str, labels: Sequence[Label]) -> Taught:
    clips = [snapshot.by_id[label.clip] for label in labels]
    wholes = snapshot.summaries(clips, _SUMMARIES)
    examples = _example_summaries(snapshot, labels, wholes)
    names = [label.label for label in labels]
    recordings = [clip.digest + clip.take for clip in clips]
    company = _choose_company(snapshot, choose_anchors(snapshot.clips), kind, clips)
    library = on_rigs = _read_home(snapshot, company.anchors, clips)
    if company.outsiders:
        outsiders = snapshot.summaries(company.outsiders, ANCHOR_SUMMARIES)
        on_rigs = _read_home(snapshot, company.on_rigs, clips)._replace(outsiders=outsiders)
    # An action is the same on any rig.
    tagger = fit_tagger(examples, names, recordings, library, None if kind == ACTION else on_rigs)
    if kind != ACTION:
        return Taught(tagger)
    is_part = [
        label.is_range and label.end - label.start < PART * clip.frames
        for label, clip in zip(labels, clips, strict=True)
    ]
    return Taught(tagger, fit_reach(examples, np.searchsorted(tagger.classes, names), wholes, np.array(is_part)))


def taught_to_records(kind: str, taught: Taught) -> Records:
    fields = vars(taught.tagger).copy()
    background = {name: to_float16(values) for name, values in fields.pop("background").summaries.items()}
    return {kind: fields, _BACKGROUND: background} | ({_REACH: vars(taught.reach)} if taught.reach else {})


def records_to_taught(kind: str, records: Records) -> Taught:
    tagger = Tagger(background=Background(records[_BACKGROUND]), **records[kind])
    return Taught(tagger, Reach(**records[_REACH]) if _REACH in records else None)
