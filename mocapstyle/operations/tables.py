"""From the rows of a table or an export to labels on clips. `teach`, `import` and `export` all read rows this way."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mocapstyle.errors import MocapError
from mocapstyle.operations.context import Context
from mocapstyle.operations.editing import label_frames
from mocapstyle.operations.view import View
from mocapstyle.results import Skipped
from mocapstyle.store.clips import Clip, choose_clips
from mocapstyle.store.labels import KEYWORD, WHOLE, Label, Statement
from mocapstyle.store.paths import fold, shared_tail
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.locate import Located, Locator
from mocapstyle.tagging.predict import tags_of
from mocapstyle.tagging.rows import Row
from mocapstyle.tagging.table import TAKE


class Stated(NamedTuple):
    """A label, and the row that gives it."""

    label: Label
    row: Row


def locator_for(context: Context, table: Path) -> Locator:
    return Locator(table.resolve().parent, context.view(required=False).snapshot.clips, context.roots())


def row_frames(row: Row) -> tuple[int, int]:
    """As an export states them, which needs no clip."""
    return WHOLE if row.end is None else (row.start or 0, row.end)


def statement_of(row: Row, kind: str, label: str) -> Statement:
    return Statement(row.content, kind, fold(label), row_frames(row))


def with_corrections(row: Row, view: View) -> Row:
    """Sort the predictions of an export that does not show which were corrected, as those of 0.2.0 do not.

    One that the index would still make is dropped. One that differs from what the index says with the very same
    confidence has been corrected, and becomes a label. Nothing can be said of the others, which stay predictions.
    """
    if not row.predictions:
        return row
    rows = view.snapshot.rows
    place = next((rows[clip.id] for clip in view.snapshot.by_content.get(row.content, []) if clip.id in rows), None)
    present = {} if place is None else tags_of(view.taggers.predictions, place)
    corrected = {}
    unknown = {}
    for kind, prediction in row.predictions.items():
        tag = present.get(kind)
        if tag and fold(tag.guess or "") == fold(prediction.label):
            continue
        if tag and prediction.confidence.replace(",", ".") in (str(tag.confidence), f"{tag.confidence:g}"):
            corrected[kind] = prediction.label
        else:
            unknown[kind] = prediction
    is_edited = {**row.is_edited, **dict.fromkeys(corrected, True)}
    return row._replace(labels=row.labels | corrected, predictions=unknown, is_edited=is_edited)


def clip_of(snapshot: Snapshot, row: Row, path: str) -> tuple[Clip, Row]:
    """The clip of this file that a row means, and the row without any cell that only served to choose it."""
    clips = snapshot.clips_at(path)
    if not clips:
        raise MocapError("no such file")
    takes = list(dict.fromkeys(clip.take for clip in clips))
    if row.take is None and any(takes) and choose_clips(clips, row.labels.get(TAKE, ""), None):
        row = row._replace(
            take=row.labels[TAKE], labels={kind: row.labels[kind] for kind in row.labels if kind != TAKE}
        )
    if not row.take and len(takes) > 1:
        raise MocapError(f"it has {len(takes)} takes, such as {takes[0]!r}; name one in a column called 'take'")
    if not (chosen := choose_clips(clips, row.take or None, row.character)):
        raise MocapError(f"it has no character {row.character}" + f" in a take {row.take!r}" * bool(row.take))
    return chosen[0], row


def rows_to_labels(
    snapshot: Snapshot, located: Iterable[Located], unreadable: dict[str, str], unmatched: list[Skipped]
) -> list[Stated]:
    """The labels of rows whose files are indexed. The other rows are added to `unmatched`.

    `unreadable` says why files could not be indexed, by path.
    """
    stated = []
    for each in located:
        if not each.row.has_labels:
            continue
        if each.path is None:
            unmatched.append(Skipped(each.row.file, each.reason))
            continue
        try:
            if each.path in unreadable:
                raise MocapError(unreadable[each.path])
            clip, row = clip_of(snapshot, each.row, each.path)
            if each.is_other_content and row_frames(row) != WHOLE:
                raise MocapError("its file has changed since the export, so these may not be the same frames")
            frames = label_frames(clip, (row.start, row.end))
        except MocapError as error:
            unmatched.append(Skipped(each.path, f"{each.row.where}: {error}"))
            continue
        stated += [Stated(Label(clip.id, kind, text, *frames), row) for kind, text in row.pairs()]
    return list(_without_contradictions(snapshot, stated, unmatched))


def _without_contradictions(snapshot: Snapshot, stated: Sequence[Stated], unmatched: list[Skipped]) -> Iterator[Stated]:
    """Two rows about one file that disagree are an error. Of rows about two copies of it, the nearer in name counts."""

    def remoteness(each: Stated) -> tuple[bool, int]:
        path = snapshot.by_id[each.label.clip].path
        return each.row.is_gone, -shared_tail(each.row.file, path) if each.row.digest else 0

    first: dict[tuple[int, str, tuple[int, int], str], Stated] = {}
    for each in sorted(stated, key=remoteness):
        label = each.label
        place = label.clip, label.kind, label.frames, fold(label.label) if label.kind == KEYWORD else ""
        earlier = first.setdefault(place, each)
        if earlier is each:
            yield each
        elif fold(earlier.label.label) != fold(label.label):
            other = f"{earlier.row.where} says {earlier.label.label!r}"
            dispute = f"{each.row.where}: {label.kind} is {label.label!r}, but {other}"
            if not each.row.digest or (each.row.file, each.row.is_gone) == (earlier.row.file, earlier.row.is_gone):
                raise MocapError(f"{dispute}; keep one")
            unmatched.append(Skipped(each.row.file, f"{dispute} of an identical file"))
