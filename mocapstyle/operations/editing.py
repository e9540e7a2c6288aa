"""Set, remove and import users' tags. None of this waits for a running `index`, unless a file is new to it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.export.tags import read_exported
from mocapstyle.motion.timing import Frames, check_frames
from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import changing
from mocapstyle.operations.tagging import expand
from mocapstyle.operations.teaching import not_indexed, rows_to_labels
from mocapstyle.results import ImportReport, Skipped
from mocapstyle.store.labels import remove_labels, write_labels
from mocapstyle.store.plan import resolve
from mocapstyle.tagging.locate import locate_rows
from mocapstyle.tagging.table import Row, tidy


def _indexing_if_needed(context: Context, job: str, files: Sequence[str]) -> AbstractContextManager[None]:
    return changing(context, job, create=True) if not_indexed(context, files) else nullcontext()


def edit_tags(
    context: Context,
    paths: Sequence[Path | str],
    labels: Mapping[str, str],
    add: Sequence[str],
    unset: Sequence[str],
    frames: Frames | None,
    character: int | None,
) -> None:
    """Everything is changed, or nothing."""
    if not paths:
        raise UsageError("name the files or folders whose tags are to change")
    labels = {tidy(kind).lower(): tidy(label) for kind, label in labels.items()}
    if "" in labels or "" in labels.values():
        raise UsageError("a tag needs a kind and a label, such as style=sneaky")
    named = [resolve(path) for path in paths]
    files = expand(context, named)
    with _indexing_if_needed(context, "tag", files):
        unmatched: list[Skipped] = []
        rows_to_labels(context, [Row(file, {}, where=file) for file in files], unmatched)
        for each in unmatched:
            if each.path in named:
                raise MocapError(each.reason)
            context.warn(f"skipped {each.reason}")
        snapshot = context.view().snapshot
        clips = [clip for file in files for clip in snapshot.clips_at(file) if character in (None, clip.character)]
        if not clips:
            raise MocapError("there is no such character or readable clip to tag")
        spans = [frames and check_frames(frames, clip.timing, clip.path) for clip in clips]
        spans = [(0, 0) if span == (0, clip.frames) else span for span, clip in zip(spans, clips, strict=True)]
        rows = [
            Row(clip.path, labels, *(frames or (None, None)), clip.character, clip.path, tuple(map(tidy, add)))
            for clip in clips
        ]
        new = rows_to_labels(context, rows, [])
        with context.catalog.writing() as db:
            for word in unset:
                if not sum(
                    remove_labels(db, clip.id, tidy(word), span) for clip, span in zip(clips, spans, strict=True)
                ):
                    context.warn(
                        f"there was no tag {word!r} of yours to remove{' on exactly those frames' if frames else ''}"
                    )
            write_labels(db, new, pinned=True)


def import_tags(context: Context, source: Path) -> ImportReport:
    rows = read_exported(source)
    if not rows:
        return ImportReport(0, [])
    rows, unmatched = locate_rows(rows, source, context.view(required=False).snapshot.clips)
    with _indexing_if_needed(context, "import", [row.file for row in rows]):
        labels = rows_to_labels(context, rows, unmatched)
        with context.catalog.writing() as db:
            write_labels(db, labels, pinned=True)
    return ImportReport(len(labels), unmatched)
