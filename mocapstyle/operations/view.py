"""All that is derived from one generation of an index. Each part is read from its file, or else built in memory."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from mocapstyle.choices import By
from mocapstyle.errors import DamagedIndexError
from mocapstyle.gait.traits import trait_vectors
from mocapstyle.models.embed import Summaries, pick
from mocapstyle.models.weights import stock_enabled, tagging_id
from mocapstyle.motion.vectors import unit
from mocapstyle.search.manner import MAX_ANCHORS, Space, fit_space
from mocapstyle.search.shortlist import Shortlister
from mocapstyle.search.table import TagTable
from mocapstyle.store.arrays import read_records, write_records
from mocapstyle.store.catalog import read_settings
from mocapstyle.store.labels import read_labels
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.vectors import clip_index, read_index, window_index, write_index
from mocapstyle.tagging.predict import Predictions, predict
from mocapstyle.tagging.stock import shipped_stock
from mocapstyle.tagging.tagger import Guesses, Tagger
from mocapstyle.tagging.taught import fit_taught

if TYPE_CHECKING:
    import faiss

T = TypeVar("T")
TAUGHT_SHARE = 0.5  # of the embedding that a taught tagger takes over
_CHUNK = 4096  # clips at a time
CLIP_INDEXES = [by for by in By if by is not By.MOTION]


class View:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.tagging_id = snapshot, tagging_id()
        self._table: tuple[int, TagTable] | None = None
        self._spaces: dict[By, Space] = {}
        self._clip_indexes: dict[By, faiss.Index] = {}

    def path(self, name: str) -> Path:
        snapshot = self.snapshot
        if name.startswith("windows"):
            return snapshot.layout.derived(name, snapshot.shard_generation, snapshot.model.id)
        return snapshot.layout.derived(name, snapshot.generation, f"{snapshot.model.id}-{self.tagging_id}")

    def _stored(self, name: str, read: Callable[[Path], T], build: Callable[[], T]) -> T:
        with suppress(DamagedIndexError):
            return read(self.path(name))
        return build()

    def _chunks(self) -> list[Summaries]:
        return [
            pick(self.summaries, slice(start, start + _CHUNK)) for start in range(0, len(self.snapshot.clips), _CHUNK)
        ]

    @cached_property
    def summaries(self) -> Summaries:
        return self.snapshot.summaries(self.snapshot.clips)

    @cached_property
    def windows(self) -> "faiss.Index":
        return self._stored("windows.faiss", read_index, lambda: window_index(self.snapshot, exact=True))

    @cached_property
    def shortlister(self) -> Shortlister:
        return Shortlister(self.snapshot, lambda: self.windows)

    @cached_property
    def taggers(self) -> dict[str, Tagger]:
        def read(path: Path) -> dict[str, Tagger]:
            return {kind: Tagger(**fields) for kind, fields in read_records(path).items()}

        return self._stored("taggers.safetensors", read, lambda: fit_taught(self.snapshot))

    def predict(self, summaries: Summaries) -> Predictions:
        return predict(summaries, self.taggers, self.snapshot.model)

    @cached_property
    def predictions(self) -> Predictions:
        """For every clip of the snapshot."""

        def read(path: Path) -> Predictions:
            records = read_records(path)
            measures = records.pop("")
            return Predictions({kind: Guesses(**fields) for kind, fields in records.items()}, measures)

        return self._stored("tags.safetensors", read, lambda: self.predict(self.summaries))

    def table(self) -> TagTable:
        """Predictions joined with users' labels, which change without a new generation."""
        with self.snapshot.catalog.reading() as db:
            revision = int(read_settings(db)["label_revision"])
            labels = None if self._table and self._table[0] == revision else read_labels(db)
        if labels is not None or self._table is None:
            self._table = revision, TagTable(self.snapshot, self.predictions, labels or [])
        return self._table[1]

    def embed(self, by: By, summaries: Summaries) -> np.ndarray:
        if by is By.GAIT:
            return shipped_stock().gait_vectors(summaries) if stock_enabled() else trait_vectors(summaries)
        if by not in self._spaces:
            # Chosen by content, so that the same clips give the same space whatever their names and history.
            anchors = sorted(self.snapshot.clips, key=lambda clip: (clip.digest, clip.character))[:MAX_ANCHORS]
            self._spaces[by] = fit_space(self.snapshot.summaries(anchors), by)
        vectors = self._spaces[by].embed(summaries, by)
        if by in self.taggers:
            taught = unit(self.taggers[by].judge(summaries)[0])
            return np.hstack([(1 - TAUGHT_SHARE) ** 0.5 * vectors, TAUGHT_SHARE**0.5 * taught])
        return vectors

    def clip_index(self, by: By) -> "faiss.Index":
        def build() -> "faiss.Index":
            return clip_index(np.concatenate([self.embed(by, chunk) for chunk in self._chunks()]))

        if by not in self._clip_indexes:
            self._clip_indexes[by] = self._stored(f"{by}.faiss", read_index, build)
        return self._clip_indexes[by]

    def files(self) -> list[Path]:
        names = ["taggers.safetensors", "tags.safetensors", *(f"{by}.faiss" for by in CLIP_INDEXES)]
        return (
            [self.path(name) for name in [*names, "windows.safetensors", "windows.faiss"]]
            if self.snapshot.clips
            else []
        )

    def publish(self) -> None:
        """Write the parts that have no file yet. For the holder of the writer's lock."""
        writers: dict[str, Callable[[Path], None]] = {
            "taggers.safetensors": lambda path: write_records(
                path, {kind: vars(each) for kind, each in self.taggers.items()}
            ),
            "tags.safetensors": lambda path: write_records(
                path,
                {"": self.predictions.measures}
                | {kind: each._asdict() for kind, each in self.predictions.guesses.items()},
            ),
            "windows.safetensors": lambda path: write_records(path, {"windows": {"shards": self.snapshot.shard_ids}}),
            "windows.faiss": lambda path: write_index(
                window_index(self.snapshot, earlier=self._earlier_windows()), path
            ),
        }
        for by in CLIP_INDEXES:
            writers[f"{by}.faiss"] = lambda path, by=by: write_index(self.clip_index(by), path)  # type: ignore[misc]
        for name, write in writers.items():
            if self.snapshot.clips and not self.path(name).exists():
                write(self.path(name))

    def _earlier_windows(self) -> "tuple[faiss.Index, Sequence[int]] | None":
        own = self.path("windows.faiss")
        for path in sorted(own.parent.glob("*." + own.name.partition(".")[2]), reverse=True):
            with suppress(DamagedIndexError):
                return read_index(path, mapped=False), read_records(path.with_suffix(".safetensors"))["windows"][
                    "shards"
                ]
        return None
