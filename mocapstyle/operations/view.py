"""All that is derived from one generation of an index.

It comes in files that each cover some shards and are named after all that decides them, so a change to the library
leaves most of them as they are. A reader builds in memory any that it does not find.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from itertools import starmap
from pathlib import Path
from typing import Any, Generic, TypeVar

import faiss

from mocapstyle.choices import By
from mocapstyle.errors import DamagedIndexError
from mocapstyle.features.declare import Summaries
from mocapstyle.models.weights import tagging_id
from mocapstyle.motion.vectors import to_float16
from mocapstyle.parallel import groups
from mocapstyle.search.manner import ANCHOR_SUMMARIES, MAX_ANCHORS, Anchors
from mocapstyle.search.motion import MotionSearcher
from mocapstyle.search.searcher import Indexes, Searcher, VectorSet
from mocapstyle.search.table import TagTable
from mocapstyle.search.whole import GaitSearcher, MannerSearcher
from mocapstyle.store.arrays import Records, read_records, write_records
from mocapstyle.store.catalog import Clip
from mocapstyle.store.labels import Label, labels_by_clip, read_labels
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.vectors import read_index, slot_summaries, write_index
from mocapstyle.store.windows import Section, plan_sections
from mocapstyle.tagging.predict import Predictions, gather_predictions, predict, predictions_to_records
from mocapstyle.tagging.tagger import Tagger
from mocapstyle.tagging.taught import fit_taught, lesson_digests, read_lessons

T = TypeVar("T")
RUN = 16  # shards whose clips share a file of tags, or of vectors


@dataclass(frozen=True)
class Derived(Generic[T]):
    path: Path
    read: Callable[[Path], T]
    write: Callable[[Path, T], None]
    build: Callable[[], T]

    def get(self) -> T:
        try:
            return self.read(self.path)
        except DamagedIndexError:
            return self.build()


class View:
    def __init__(self, snapshot: Snapshot, writing: bool = False) -> None:
        """A reader takes the sections and taggers that the last writer chose; one that is `writing` chooses anew."""
        self.snapshot = snapshot
        self.tagging_id = tagging_id()
        noted = json.loads(str(snapshot.settings.get("derivation", "{}")))
        earlier = [Section(*each) for each in noted["sections"]] if noted.get("model") == snapshot.model.id else []
        self.sections = plan_sections(snapshot.shard_frames, earlier, cluster=writing)
        self._last_taught = noted["taught"] if noted.get("generation") == snapshot.generation and not writing else None
        self._runs = list(groups(snapshot.shard_frames, RUN, lambda shard: 1))
        self.label_revision = 0  # the latest seen; labels change without a new generation
        self._labelled: tuple[int, set[int]] = (-1, set())
        self._table: tuple[int, TagTable] | None = None
        self._searchers: dict[By, Searcher] = {}
        self._indexes: dict[By, Indexes] = {}

    @property
    def derivation(self) -> str:
        """For the writer to note in the catalog."""
        snapshot = self.snapshot
        choices = {"sections": self.sections, "taught": self.taught}
        return json.dumps(choices | {"model": snapshot.model.id, "generation": snapshot.generation})

    def _path(self, name: str, shards: Sequence[int], *sources: object) -> Path:
        return self.snapshot.layout.derived(name, min(shards, default=0), (self.snapshot.model.id, shards, sources))

    def _records(
        self, name: str, shards: Sequence[int], source: object, build: Callable[[], Records]
    ) -> Derived[Records]:
        return Derived(
            self._path(f"{name}.safetensors", shards, self.tagging_id, source), read_records, write_records, build
        )

    @cached_property
    def _lessons(self) -> dict[str, list[Label]]:
        return read_lessons(self.snapshot)

    @cached_property
    def taught(self) -> dict[str, str]:
        """The digest of each kind's examples. Tags that were set by hand join them when the index next changes."""
        last = self._last_taught
        if last is not None and all(self._tagger_file(*each).path.exists() for each in last.items()):
            return last
        return lesson_digests(self.snapshot, self._lessons)

    def _tagger_file(self, kind: str, digest: str) -> Derived[Records]:
        return self._records("tagger", [], digest, lambda: {kind: vars(fit_taught(self.snapshot, self._lessons[kind]))})

    @cached_property
    def taggers(self) -> dict[str, Tagger]:
        files = starmap(self._tagger_file, self.taught.items())
        return {kind: Tagger(**fields) for file in files for kind, fields in file.get().items()}

    def predict(self, summaries: Summaries) -> Predictions:
        return predict(summaries, self.taggers, self.snapshot.model)

    def _tags_file(self, run: list[int]) -> Derived[Records]:
        def build() -> Records:
            keys, summaries = slot_summaries(self.snapshot, run)
            return predictions_to_records(self.predict(summaries), keys)

        return self._records("tags", run, self.taught, build)

    @cached_property
    def predictions(self) -> Predictions:
        """For every clip of the snapshot."""
        runs = self._runs if self.snapshot.clips else []
        return gather_predictions([self._tags_file(run).get() for run in runs], self.snapshot.keys)

    def labels(self, clips: Sequence[Clip]) -> dict[int, list[Label]]:
        """By clip id. Most clips have none, and then the catalog need not be opened."""
        revision, ids = self.label_revision, [clip.id for clip in clips]
        if self._labelled[0] == revision and self._labelled[1].isdisjoint(ids):
            return {}
        with self.snapshot.catalog.reading() as db:
            if self._labelled[0] != revision:
                self._labelled = revision, {clip for (clip,) in db.execute("SELECT DISTINCT clip FROM labels")}
            return labels_by_clip(db, ids)

    def table(self) -> TagTable:
        """Predictions joined with users' labels."""
        revision, table = self.label_revision, self._table
        if table is None or table[0] != revision:
            with self.snapshot.catalog.reading() as db:
                labels = read_labels(db)
            table = self._table = revision, TagTable(self.snapshot, self.predictions, labels)
        return table[1]

    @cached_property
    def _anchors_file(self) -> Derived[Records]:
        # Chosen by content, so that the same clips give the same space whatever their names and history.
        anchors = nsmallest(MAX_ANCHORS, self.snapshot.clips, key=lambda clip: clip.content)

        def build() -> Records:
            summaries = self.snapshot.summaries(anchors, ANCHOR_SUMMARIES)
            return {"": {name: to_float16(values) for name, values in summaries.items()}}

        return self._records("anchors", [], [clip.content for clip in anchors], build)

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self._anchors_file)

    def _new_searcher(self, by: By) -> Searcher:
        match by:
            case By.MOTION:
                return MotionSearcher(self.snapshot, self.sections)
            case By.STYLE | By.PERFORMER:
                tagger = self._tagger_file(by, self.taught[by]) if by in self.taught else None
                return MannerSearcher(self.snapshot, self._runs, by, self._anchors, tagger)
            case By.GAIT:
                return GaitSearcher(self.snapshot, self._runs)

    def searcher(self, by: By) -> Searcher:
        if by not in self._searchers:
            self._searchers[by] = self._new_searcher(by)
        return self._searchers[by]

    def _vectors_file(self, vectors: VectorSet) -> Derived[faiss.Index]:
        path = self._path(f"{vectors.name}.faiss", vectors.shards, *vectors.sources)
        return Derived(path, read_index, write_index, vectors.build)

    def indexes(self, by: By) -> Indexes:
        """The vector sets of that searcher, read or built."""
        if by not in self._indexes:
            indexes: dict[str, list[faiss.Index]] = {}
            for vectors in self.searcher(by).vector_sets():
                indexes.setdefault(vectors.name, []).append(self._vectors_file(vectors).get())
            self._indexes[by] = indexes
        return self._indexes[by]

    def files(self) -> Iterator[Derived[Any]]:
        """All that the writer keeps on disk, each after those that it is made from."""
        yield from starmap(self._tagger_file, self.taught.items())
        if not self.snapshot.clips:
            return
        if len(self._runs) > 1:  # from fewer shards they are gathered at once
            yield self._anchors_file
        yield from map(self._tags_file, self._runs)
        for by in By:
            yield from map(self._vectors_file, self.searcher(by).vector_sets())
