"""Read, embed and commit files in bounded batches, the three stages overlapping."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import groupby

from threadpoolctl import threadpool_limits

from mocapstyle.models.embed import Embedder, Vectors
from mocapstyle.motion.motion import Motion
from mocapstyle.parallel import groups
from mocapstyle.progress import Progress
from mocapstyle.results import IndexReport, Skipped
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.catalog import Catalog, advance, read_clips, read_settings, retire
from mocapstyle.store.layout import Layout
from mocapstyle.store.plan import Job
from mocapstyle.store.reading import Reading, read_files
from mocapstyle.store.record import Placer
from mocapstyle.store.shards import Shards, require_sound

BATCH_FRAMES = 108_000  # an hour of motion, or
BATCH_FILES = 200  # this many files, is the most that an interruption can lose

Done = tuple[Job, tuple[Reading, list[Vectors]]]


class Writer:
    """Changes to an index's shards. The caller holds the writer's lock."""

    def __init__(self, catalog: Catalog, embedder: Embedder, device: Callable[[], str], progress: Progress) -> None:
        """`device` is called only when there is something to embed, as finding a GPU takes seconds."""
        self.catalog, self.embedder, self.device, self.progress = catalog, embedder, device, progress
        self.model = embedder.model
        self.shards = Shards(Layout(catalog.folder))

    def ingest(self, jobs: Sequence[Job], corrections: Corrections, workers: int | None, report: IndexReport) -> None:
        total, done = sum(job.file.size for job in jobs), 0

        def weigh(item: Done) -> float:
            nonlocal done
            done += item[0].file.size
            self.progress("Indexing", done, total)
            return max(sum(len(each.motion) for each in item[1][0].characters) / BATCH_FRAMES, 1 / BATCH_FILES)

        self.progress("Indexing", 0, total)
        files, device = [job.file for job in jobs], self.device()
        with (
            threadpool_limits(1),  # the cores are already shared out
            closing(read_files(files, corrections, self.model, workers, device)) as readings,
            closing(self.embedder.stream(readings, device)) as embedded,
        ):
            for batch in groups(zip(jobs, embedded, strict=True), 1, weigh):
                self._commit(batch, corrections, report)

    def _write_shard(self, motions: Sequence[Motion], vectors: Sequence[Vectors]) -> int:
        """Write the files of the next shard. They count for nothing until `_add_shard` is committed."""
        with self.catalog.reading() as db:
            shard = int(read_settings(db)["shard_generation"]) + 1
        if motions:
            self.shards.write_motions(shard, motions)
            self.shards.write_vectors(shard, self.model.id, vectors)
        return shard

    @staticmethod
    def _add_shard(db: sqlite3.Connection, motions: Sequence[Motion]) -> None:
        if motions:
            db.execute("INSERT INTO shards VALUES (?, ?)", (advance(db, "shard_generation"), sum(map(len, motions))))
        advance(db)

    def _commit(self, batch: list[Done], corrections: Corrections, report: IndexReport) -> None:
        motions = [character.motion for _, (reading, _) in batch for character in reading.characters]
        shard = self._write_shard(motions, [each for _, (_, vectors) in batch for each in vectors])
        slots = iter(range(len(motions)))
        with self.catalog.writing() as db:
            self._add_shard(db, motions)
            placer = Placer(db)
            for job, (reading, _) in batch:
                if reading.reason:
                    report.skipped.append(Skipped(job.file.path, reading.reason))
                if reading.passing:
                    continue
                file = (
                    *placer.place(job.file.path),
                    job.file.size,
                    job.file.mtime,
                    reading.rig,
                    reader_stamp(reading.rig, corrections),
                )
                if reading.reason:
                    db.execute("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?, ?, ?, ?)", (*file, reading.reason))
                before = {clip.character: clip for clip in job.clips}
                for number, character in enumerate(reading.characters):
                    old, timing = before.pop(number, None), character.timing
                    place = (timing.fps, timing.frames, timing.first, timing.length, shard, next(slots))
                    row = (old and old.id, *file, reading.digest, number, *place, 0)
                    db.execute(f"INSERT OR REPLACE INTO clips VALUES ({', '.join('?' * len(row))})", row)
                    report.added += old is None
                    report.updated += old is not None
                    report.notes += [Skipped(job.file.path, note) for note in character.notes]
                retire(db, [clip.id for clip in before.values()])
                report.removed += sum(not clip.missing for clip in before.values())

    def embed_again(self, shards: Sequence[int]) -> None:
        """Give these shards vectors from this model, from their stored poses and beside any other model's."""
        require_sound(*map(self.shards.layout.poses, shards))
        drafts = ((shard, [self.embedder.draft(motion)]) for shard in shards for motion in self.shards.motions(shard))
        with threadpool_limits(1), closing(self.embedder.stream(drafts, self.device())) as embedded:
            for done, (shard, own) in enumerate(groupby(embedded, lambda item: item[0]), start=1):
                self.shards.write_vectors(shard, self.model.id, [vectors for _, (vectors,) in own])
                self.progress("Embedding", done, len(shards))

    def merge(self, shards: Sequence[int]) -> None:
        """Copy the clips that are still in use into one new shard."""
        with self.catalog.reading() as db:
            clips = [clip for shard in shards for clip in read_clips(db, "shard = ?", shard)]
        for shard in {clip.shard for clip in clips}:
            require_sound(self.shards.layout.poses(shard), self.shards.layout.vectors(shard, self.model.id))
        source = Shards(self.shards.layout)  # its maps end with this call
        motions = [source.packed(clip.shard, clip.slot).unpack() for clip in clips]
        shard = self._write_shard(motions, [source.vectors(clip.shard, clip.slot, self.model.id) for clip in clips])
        with self.catalog.writing() as db:
            self._add_shard(db, motions)
            db.executemany(
                "UPDATE clips SET shard = ?, slot = ? WHERE id = ?",
                [(shard, slot, clip.id) for slot, clip in enumerate(clips)],
            )
            db.executemany("DELETE FROM shards WHERE id = ?", [(old,) for old in shards])
            advance(db, "shard_generation")
