"""Tag files, indexed or not. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.models.device import choose_device
from mocapstyle.models.embed import stack_summaries
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing
from mocapstyle.operations.context import Context
from mocapstyle.operations.view import View
from mocapstyle.parallel import groups
from mocapstyle.results import Span, TaggedClip
from mocapstyle.store.catalog import Clip
from mocapstyle.store.labels import KEYWORD, Label, labels_by_clip
from mocapstyle.store.plan import resolve
from mocapstyle.store.reading import read_files
from mocapstyle.store.walk import Found, Listing, walk
from mocapstyle.tagging.predict import Predictions, tags_of
from mocapstyle.tagging.timeline import timeline

GPU_FILES = 200  # fewer are done on the CPU before a GPU has started


@dataclass(frozen=True, eq=False)
class Subject:
    """One character of one file, with its row in some predictions."""

    path: str
    character: int
    timing: Timing
    clip: Clip | None  # whose labels apply
    motion: Motion | None  # None if it is that clip's stored motion
    predictions: Predictions
    row: int


def expand(context: Context, paths: Sequence[str]) -> list[str]:
    """Folders replaced by the BVH files in them."""
    files = []
    for path in paths:
        listing = Listing()
        if Path(path).is_dir():
            walk(path, listing)
            if not listing.files:
                raise MocapError(f"{path} holds no BVH files; check the path")
        for unreadable, reason in listing.unreadable.items():
            context.warn(f"skipped {unreadable}: {reason or 'a broken link'}")
        files += sorted(file.path for file in listing.files) or [path]
    return files


def _outside(context: Context, view: View, paths: Sequence[str], named: set[str]) -> Iterator[Subject]:
    """Read and embed files that the index does not hold as they are now."""
    snapshot, files = view.snapshot, []
    for path in paths:
        if not Path(path).is_file():
            raise MocapError(f"{path}: no such file or folder; check the path")
        files.append(Found(path, (status := Path(path).stat()).st_size, status.st_mtime_ns))
    readings = read_files(files, context.corrections(), snapshot.model, context.workers)
    device = choose_device(context.device) if len(files) >= GPU_FILES or context.device != "auto" else "cpu"
    done = 0
    for batch in groups(snapshot.embedder.stream(readings, device), 64, lambda item: 1):
        predictions = view.predict(stack_summaries([each.summaries for _, vectors in batch for each in vectors]))
        row = 0
        for reading, _ in batch:
            path = reading.file.path
            if reading.reason and path in named and len(named) == 1:
                raise MocapError(f"{path}: {reading.reason}")
            if reading.reason:
                context.warn(f"skipped {path}: {reading.reason}")
            known = (
                {clip.character: clip for clip in snapshot.clips_at(path) or snapshot.copies_of(path)}
                if reading.characters
                else {}
            )
            for number, character in enumerate(reading.characters):
                yield Subject(path, number, character.timing, known.get(number), character.motion, predictions, row)
                row += 1
        done += len(batch)
        context.progress("Tagging", done, len(files))


def subjects(context: Context, view: View, paths: Sequence[Path | str]) -> Iterator[Subject]:
    """For each file in turn; with no paths, for every indexed clip."""
    snapshot, corrections = view.snapshot, context.corrections()
    named = [resolve(path) for path in paths]
    files = expand(context, named) if paths else sorted({clip.path for clip in snapshot.clips})
    held = {path: snapshot.current(path, corrections) if paths else snapshot.clips_at(path) for path in files}
    outside = _outside(context, view, [path for path in files if not held[path]], set(named))
    waiting = next(outside, None) if not all(held.values()) else None
    for path in files:
        for clip in held[path]:
            yield Subject(path, clip.character, clip.timing, clip, None, view.predictions, snapshot.rows[clip.id])
        character = 0
        while waiting and (waiting.path, waiting.character) == (path, character):
            yield waiting
            waiting, character = next(outside, None), character + 1


def describe(subject: Subject, labels: Sequence[Label]) -> TaggedClip:
    return TaggedClip(
        subject.path,
        tags_of(subject.predictions, subject.row, labels),
        character=subject.character,
        fps=subject.timing.fps,
        frames=subject.timing.frames,
        keywords=[each.label for each in labels if each.kind == KEYWORD and not each.end],
        ranges=[Span(*each[1:]) for each in labels if each.end],
    )


def tag(context: Context, view: View, paths: Sequence[Path | str], over_time: bool) -> list[TaggedClip]:
    labels: dict[int, list[Label]] = {}
    if view.snapshot.stored:
        with context.catalog.reading() as db:
            labels = labels_by_clip(db)
    tagged = []
    for subject in subjects(context, view, paths):
        clip = describe(subject, labels.get(subject.clip.id, []) if subject.clip else [])
        if over_time:
            motion = subject.motion or view.snapshot.motion(subject.clip)  # type: ignore[arg-type]
            clip = replace(clip, timeline=timeline(motion, subject.timing, view.snapshot.embedder, view.predict))
        tagged.append(clip)
    return tagged
