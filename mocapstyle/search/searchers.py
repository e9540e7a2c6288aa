"""The searcher of each `--by` for one snapshot. A new kind of search is added here."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import faiss

from mocapstyle.choices import By
from mocapstyle.models.manner import ANCHOR_SUMMARIES
from mocapstyle.motion.vectors import to_float16
from mocapstyle.search.example import Found
from mocapstyle.search.manner import Anchors
from mocapstyle.search.motion import MotionSearcher
from mocapstyle.search.retrieve import Retriever
from mocapstyle.search.searcher import Indexes, Question, Searcher, VectorSet
from mocapstyle.search.whole import GaitSearcher, MannerSearcher
from mocapstyle.search.words import WordSearcher
from mocapstyle.store.arrays import Records
from mocapstyle.store.derived import Derived, DerivedFiles
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.windows import Section
from mocapstyle.tagging.background import choose_anchors
from mocapstyle.tagging.taggers import Taggers


class Searchers:
    def __init__(self, snapshot: Snapshot, derived: DerivedFiles, sections: list[Section], taggers: Taggers) -> None:
        self.snapshot = snapshot
        self.derived = derived
        self.sections = sections
        self.taggers = taggers
        self._searchers: dict[By, Searcher] = {}
        self._indexes: dict[By, Indexes] = {}

    def _new_searcher(self, by: By) -> Searcher:
        match by:
            case By.MOTION:
                return MotionSearcher(self.snapshot, self.sections)
            case By.STYLE | By.PERFORMER:
                return MannerSearcher(self.snapshot, self.derived.runs, by, self._anchors, self.taggers.file(by))
            case By.GAIT:
                return GaitSearcher(self.snapshot, self.derived.runs)

    def searcher(self, by: By) -> Searcher:
        if by not in self._searchers:
            self._searchers[by] = self._new_searcher(by)
        return self._searchers[by]

    def indexes(self, by: By) -> Indexes:
        """The vector sets of that searcher, each read or built when it is first asked for."""
        if by not in self._indexes:
            sets = self.searcher(by).vector_sets()
            self._indexes[by] = cache(
                lambda name: [self._vectors_file(each).get() for each in sets if each.name == name]
            )
        return self._indexes[by]

    @cached_property
    def words(self) -> WordSearcher:
        """It shares the spans with the search by motion."""
        return WordSearcher(self.snapshot, self.indexes(By.MOTION), Retriever(self.snapshot))

    def search(self, by: By, question: Question) -> list[list[Found]]:
        return self.searcher(by).search(self.indexes(by), question)

    def _vectors_file(self, vectors: VectorSet) -> Derived[faiss.Index]:
        return self.derived.vectors(vectors.name, vectors.shards, vectors.sources, vectors.build)

    @cached_property
    def _anchors_file(self) -> Derived[Records]:
        anchors = choose_anchors(self.snapshot.clips)

        def build() -> Records:
            summaries = self.snapshot.summaries(anchors, ANCHOR_SUMMARIES)
            return {"": {name: to_float16(values) for name, values in summaries.items()}}

        return self.derived.records("anchors", [], (self.taggers.id, [clip.motion_id for clip in anchors]), build)

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self._anchors_file)

    def files(self) -> Iterator[Derived[Any]]:
        """What a writer keeps on disk, each after those that it is made from."""
        if not self.snapshot.clips:
            return
        if len(self.derived.runs) > 1:  # from fewer shards they are gathered at once
            yield self._anchors_file
        for by in By:
            yield from map(self._vectors_file, self.searcher(by).vector_sets())
