"""The taggers of one snapshot, and what they say of its clips."""

from collections.abc import Iterator
from functools import cached_property

from mocapstyle.features.declare import Summaries
from mocapstyle.models.weights import tagging_id
from mocapstyle.store.arrays import Records
from mocapstyle.store.derived import Derived, DerivedFiles
from mocapstyle.store.labels import Label
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.vectors import slot_summaries
from mocapstyle.tagging.predict import Predictions, gather_predictions, predict, predictions_to_records
from mocapstyle.tagging.taught import (
    Taught,
    fit_taught,
    lesson_digests,
    read_lessons,
    records_to_taught,
    taught_to_records,
)


class Taggers:
    def __init__(self, snapshot: Snapshot, derived: DerivedFiles, last_lessons: dict[str, str] | None) -> None:
        """`last_lessons` are the `lessons` that a writer fitted taggers to, if they are still to be used."""
        self.snapshot = snapshot
        self.derived = derived
        self.id = tagging_id()
        self._last_lessons = last_lessons

    @cached_property
    def _examples(self) -> dict[str, list[Label]]:
        return read_lessons(self.snapshot)

    @cached_property
    def lessons(self) -> dict[str, str]:
        """The digest of each taught kind's examples. Tags that were added by hand join them when the index changes."""
        last = self._last_lessons
        if last is not None and all(self._file(kind, digest).path.exists() for kind, digest in last.items()):
            return last
        return lesson_digests(self.snapshot, self._examples)

    def _file(self, kind: str, digest: str) -> Derived[Records]:
        def build() -> Records:
            return taught_to_records(kind, fit_taught(self.snapshot, kind, self._examples[kind]))

        return self.derived.records("tagger", [], (self.id, digest), build)

    def file(self, kind: str) -> Derived[Records] | None:
        """That of a kind's tagger, if it has been taught."""
        return self._file(kind, self.lessons[kind]) if kind in self.lessons else None

    @cached_property
    def taught(self) -> dict[str, Taught]:
        return {kind: records_to_taught(kind, self._file(kind, digest).get()) for kind, digest in self.lessons.items()}

    def predict(self, summaries: Summaries) -> Predictions:
        return predict(summaries, self.taught, self.snapshot.model)

    def _tags_file(self, run: list[int]) -> Derived[Records]:
        def build() -> Records:
            keys, summaries = slot_summaries(self.snapshot, run)
            return predictions_to_records(self.predict(summaries), keys)

        return self.derived.records("tags", run, (self.id, self.lessons), build)

    @cached_property
    def predictions(self) -> Predictions:
        """For every row of the snapshot."""
        runs = self.derived.runs if self.snapshot.clips else []
        return gather_predictions([self._tags_file(run).get() for run in runs], self.snapshot.keys)

    def files(self) -> Iterator[Derived[Records]]:
        """What a writer keeps on disk, each after those that it is made from."""
        yield from (self._file(kind, digest) for kind, digest in self.lessons.items())
        yield from map(self._tags_file, self.derived.runs if self.snapshot.clips else [])
