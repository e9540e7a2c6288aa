"""All that is derived from one generation of an index.

It comes in files that each cover some shards and are named after all that decides them, so a change to the library
leaves most of them as they are. A reader builds in memory any that it does not find.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from heapq import nsmallest
from itertools import starmap
from pathlib import Path
from typing import Any, Generic, TypeVar

import faiss
import numpy as np

from mocapstyle.choices import By
from mocapstyle.errors import DamagedIndexError
from mocapstyle.gait.traits import trait_vectors
from mocapstyle.models.embed import Summaries
from mocapstyle.models.weights import stock_enabled, tagging_id
from mocapstyle.motion.halves import narrow, widen
from mocapstyle.motion.vectors import unit
from mocapstyle.parallel import groups
from mocapstyle.search.manner import MAX_ANCHORS, NAMES, Space, fit_space
from mocapstyle.search.shortlist import Shortlister
from mocapstyle.search.table import TagTable
from mocapstyle.store.arrays import Records, read_records, write_records
from mocapstyle.store.catalog import Clip
from mocapstyle.store.labels import Label, labels_by_clip, read_labels
from mocapstyle.store.snapshot import SLOT_BITS, Snapshot
from mocapstyle.store.vectors import exact_index, padded, read_index, write_index
from mocapstyle.store.windows import KINDS, Section, plan_sections, window_index
from mocapstyle.tagging.predict import Predictions, gather_predictions, predict, predictions_to_records
from mocapstyle.tagging.stock import shipped_stock
from mocapstyle.tagging.tagger import Tagger
from mocapstyle.tagging.taught import fit_taught, lesson_digests, read_lessons

T = TypeVar("T")
TAUGHT_SHARE = 0.5  # of the embedding that a taught tagger takes over
RUN = 16  # shards whose clips share a file of tags, or of vectors
CLIP_INDEXES = [by for by in By if by is not By.MOTION]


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
        self.snapshot, self.tagging_id = snapshot, tagging_id()
        noted = json.loads(str(snapshot.settings.get("derivation", "{}")))
        earlier = [Section(*each) for each in noted["sections"]] if noted.get("model") == snapshot.model.id else []
        self.sections = plan_sections(snapshot.shard_frames, earlier, cluster=writing)
        self._last_taught = noted["taught"] if noted.get("generation") == snapshot.generation and not writing else None
        self._runs = list(groups(snapshot.shard_frames, RUN, lambda shard: 1))
        self.label_revision = 0  # the latest seen; labels change without a new generation
        self._labelled: tuple[int, set[int]] = (-1, set())
        self._table: tuple[int, TagTable] | None = None
        self._spaces: dict[By, Space] = {}
        self._indexes: dict[str, list[faiss.Index]] = {}
        self._last_run: tuple[list[int], np.ndarray, Summaries] | None = None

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

    def _run_summaries(self, run: list[int]) -> tuple[np.ndarray, Summaries]:
        """The keys and summaries of all the slots of these shards."""
        last = self._last_run
        if last is None or last[0] != run:
            tables = {shard: self.snapshot.shard_summaries(shard) for shard in run}
            keys = [shard << SLOT_BITS | np.arange(len(table["action"])) for shard, table in tables.items()]
            joined = {name: widen(np.concatenate([each[name] for each in tables.values()])) for name in tables[run[0]]}
            last = self._last_run = run, np.concatenate(keys), joined
        return last[1:]

    def _windows_file(self, name: str, section: Section) -> Derived[faiss.Index]:
        path = self._path(f"{name}.faiss", section.shards, section.clustered)
        return Derived(path, read_index, write_index, partial(window_index, self.snapshot, section, name))

    def window_indexes(self, name: str) -> list[faiss.Index]:
        if name not in self._indexes:
            self._indexes[name] = [self._windows_file(name, section).get() for section in self.sections]
        return self._indexes[name]

    @cached_property
    def shortlister(self) -> Shortlister:
        return Shortlister(self.snapshot, self.window_indexes)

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
            keys, summaries = self._run_summaries(run)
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
            return {"": {name: narrow(values) for name, values in self.snapshot.summaries(anchors, NAMES).items()}}

        return self._records("anchors", [], [clip.content for clip in anchors], build)

    def embed(self, by: By, summaries: Summaries) -> np.ndarray:
        if by is By.GAIT:
            return shipped_stock().gait_vectors(summaries) if stock_enabled() else trait_vectors(summaries)
        if by not in self._spaces:
            anchors = self._anchors_file.get()[""]
            self._spaces[by] = fit_space({name: widen(values) for name, values in anchors.items()}, by)
        vectors = self._spaces[by].embed(summaries, by)
        if by in self.taggers:
            taught = unit(self.taggers[by].judge(summaries)[0])
            return np.hstack([(1 - TAUGHT_SHARE) ** 0.5 * vectors, TAUGHT_SHARE**0.5 * taught])
        return vectors

    def _clips_file(self, by: By, run: list[int]) -> Derived[faiss.Index]:
        def build() -> faiss.Index:
            keys, summaries = self._run_summaries(run)
            vectors = padded(self.embed(by, summaries))
            index = exact_index(vectors.shape[1], faiss.METRIC_INNER_PRODUCT)
            index.add_with_ids(vectors, keys)
            return index

        space = () if by is By.GAIT else (self._anchors_file.path.name, self.taught.get(by))
        return Derived(self._path(f"{by}.faiss", run, self.tagging_id, *space), read_index, write_index, build)

    def clip_indexes(self, by: By) -> list[faiss.Index]:
        """Their ids are the clips' keys."""
        if by not in self._indexes:
            self._indexes[by] = [self._clips_file(by, run).get() for run in self._runs]
        return self._indexes[by]

    def files(self) -> Iterator[Derived[Any]]:
        """All that the writer keeps on disk, each after those that it is made from."""
        yield from starmap(self._tagger_file, self.taught.items())
        if not self.snapshot.clips:
            return
        if len(self._runs) > 1:  # from fewer shards they are gathered at once
            yield self._anchors_file
        for run in self._runs:
            yield from (self._tags_file(run), *(self._clips_file(by, run) for by in CLIP_INDEXES))
        yield from (self._windows_file(name, section) for section in self.sections for name in KINDS)
