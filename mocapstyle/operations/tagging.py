"""Tag files, indexed or not. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.models.device import choose_device
from mocapstyle.models.embed import Summaries, stack_summaries
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing
from mocapstyle.operations.context import Context
from mocapstyle.operations.loading import load_named
from mocapstyle.operations.view import View
from mocapstyle.parallel import groups
from mocapstyle.results import Span, TaggedClip
from mocapstyle.store.catalog import Clip
from mocapstyle.store.files import unused_path
from mocapstyle.store.labels import KEYWORD, Label, labels_by_clip
from mocapstyle.store.plan import resolve
from mocapstyle.store.reading import read_files
from mocapstyle.store.walk import Found, Listing, walk
from mocapstyle.tagging.predict import Predictions, measure_of, tags_of
from mocapstyle.tagging.timeline import timeline
from mocapstyle.video import is_video

NO_GAIT = "no gait cycle (two steps in a row, upright) was found, so there is no gait emotion, valence or arousal"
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
    summaries: Summaries | None = None  # None if they are that clip's stored ones


def expand(context: Context, paths: Sequence[str]) -> list[str]:
    """Folders replaced by the BVH files in them."""
    files = []
    for path in paths:
        listing = Listing()
        if Path(path).is_dir():
            listing = walk(path)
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
    if not files:
        return
    device = choose_device(context.device) if len(files) >= GPU_FILES or context.device != "auto" else "cpu"
    readings = read_files(files, context.corrections(), snapshot.model, context.workers, device)
    done = 0
    for batch in groups(snapshot.embedder.stream(readings, device), 64, lambda item: 1):
        predictions = view.predict(stack_summaries([each.summaries for _, vectors in batch for each in vectors]))
        row = 0
        for reading, vectors in batch:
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
                yield Subject(
                    path,
                    number,
                    character.timing,
                    known.get(number),
                    character.motion,
                    predictions,
                    row,
                    vectors[number].summaries,
                )
                row += 1
        done += len(batch)
        context.progress("Tagging", done, len(files))


def subjects(context: Context, view: View, paths: Sequence[Path | str], only: int | None) -> Iterator[Subject]:
    """For each file in turn; with no paths, for every indexed clip."""
    snapshot, corrections = view.snapshot, context.corrections()
    named = [resolve(path) for path in paths]
    files = expand(context, named) if paths else sorted({clip.path for clip in snapshot.clips})
    held = {path: snapshot.current(path, corrections) if paths else snapshot.clips_at(path) for path in files}
    outside = _outside(context, view, [path for path in files if not held[path] and not is_video(path)], set(named))
    waiting = next(outside, None)
    for path in files:
        if is_video(path):
            person = load_named(context, path, character=only or 0)
            summaries = snapshot.embedder.embed([person.motion])[0].summaries
            yield Subject(
                path,
                only or 0,
                person.timing,
                None,
                person.motion,
                view.predict(stack_summaries([summaries])),
                0,
                summaries,
            )
        for clip in held[path]:
            yield Subject(path, clip.character, clip.timing, clip, None, view.predictions, snapshot.rows[clip.id])
        character = 0
        while waiting and (waiting.path, waiting.character) == (path, character):
            yield waiting
            waiting, character = next(outside, None), character + 1


def describe(subject: Subject, labels: Sequence[Label]) -> TaggedClip:
    measure = partial(measure_of, subject.predictions, row=subject.row)
    facts = {
        "duration": round(subject.timing.frames / subject.timing.fps, 3),
        "speed": measure("speed"),
        "cadence": measure("cadence"),
        "in_place": bool(measure("in_place")),
        "loops": bool(measure("loops")),
        "turns": {1.0: "left", -1.0: "right"}.get(measure("turns") or 0.0),
    }
    return TaggedClip(
        subject.path,
        tags_of(subject.predictions, subject.row, labels),
        measure("valence"),
        measure("arousal"),
        facts=facts,
        digest=subject.clip.digest if subject.clip else "",
        notes=[] if facts["cadence"] else [NO_GAIT],
        character=subject.character,
        fps=subject.timing.fps,
        frames=subject.timing.frames,
        keywords=[each.label for each in labels if each.kind == KEYWORD and not each.end],
        ranges=[Span(*each[1:]) for each in labels if each.end],
    )


def _with_labels(context: Context, all_subjects: Iterator[Subject]) -> Iterator[tuple[Subject, list[Label]]]:
    for batch in groups(all_subjects, 400, lambda subject: max(1, len(subject.motion or ()) / 300)):
        labels: dict[int, list[Label]] = {}
        if ids := [subject.clip.id for subject in batch if subject.clip]:
            with context.catalog.reading() as db:
                labels = labels_by_clip(db, ids)
        yield from ((subject, labels.get(subject.clip.id, []) if subject.clip else []) for subject in batch)


def tag(
    context: Context,
    view: View,
    paths: Sequence[Path | str],
    over_time: bool = False,
    explain: bool = False,
    pictures: Path | None = None,
    character: int | None = None,
) -> list[TaggedClip]:
    tagged = []
    for subject, labels in _with_labels(context, subjects(context, view, paths, character)):
        if character not in (None, subject.character):
            continue
        clip = describe(subject, labels)
        if over_time:
            motion = subject.motion or view.snapshot.motion(subject.clip)  # type: ignore[arg-type]
            clip = replace(clip, timeline=timeline(motion, subject.timing, view.snapshot.embedder, view.predict))
        if explain and clip.valence is not None:
            from mocapstyle.tagging.explain import explain_emotion

            summaries = subject.summaries or view.snapshot.vectors(subject.clip).summaries  # type: ignore[arg-type]
            picture = pictures and unused_path(pictures / f"{Path(subject.path).stem}-saliency.png")
            reasons = explain_emotion(stack_summaries([summaries]), Path(subject.path).name, picture)
            clip = replace(clip, explanation=reasons, saliency=str(picture.resolve()) if picture else None)
        tagged.append(clip)
    return tagged
