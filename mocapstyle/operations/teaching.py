"""Store labels, and fit taggers to them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.motion.timing import check_frames
from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import changing, update
from mocapstyle.results import Skipped, TaughtKind, TeachReport
from mocapstyle.store.catalog import advance, read_clips
from mocapstyle.store.labels import KEYWORD, Label, read_labels, write_labels
from mocapstyle.tagging.locate import locate_rows
from mocapstyle.tagging.table import Row, pattern_rows, read_table, tidy
from mocapstyle.tagging.tagger import Tagger
from mocapstyle.tagging.taught import MAX_CLASSES, MIN_EXAMPLES


def not_indexed(context: Context, files: Iterable[str]) -> list[str]:
    """Those of the files that the index does not hold as they are now."""
    snapshot, corrections = context.view(required=False).snapshot, context.corrections()
    return sorted(file for file in files if not snapshot.current(file, corrections) and Path(file).is_file())


def rows_to_labels(context: Context, rows: Sequence[Row], unmatched: list[Skipped]) -> list[Label]:
    """Index the rows' files where need be, as a label is stored with its poses. That needs the writer's lock."""
    absent = not_indexed(context, {row.file for row in rows})
    reasons = {each.path: each.reason for each in update(context, absent).skipped} if absent else {}
    snapshot = context.view().snapshot
    labels: dict[tuple[int, str, int, int, str], tuple[Label, Row]] = {}
    for row in rows:
        clips = snapshot.clips_at(row.file)
        try:
            if row.file in reasons or row.character >= len(clips):
                raise MocapError(
                    reasons.get(row.file, f"it has no character {row.character}" if clips else "no such file")
                )
            clip = clips[row.character]
            start, end = check_frames((row.start, row.end), clip.timing, row.file)
        except MocapError as error:
            unmatched.append(Skipped(row.file, f"{row.where}: {error}"))
            continue
        for kind, text in (*row.labels.items(), *((KEYWORD, word) for word in row.keywords)):
            label = Label(clip.id, kind, text, *((start, end) if (start, end) != (0, clip.frames) else (0, 0)))
            other, earlier = labels.setdefault(
                (clip.id, kind, start, end, text if kind == KEYWORD else ""), (label, row)
            )
            if other.label.casefold() != text.casefold():
                raise MocapError(f"{row.where}: {kind} is {text!r}, but {earlier.where} says {other.label!r}; keep one")
    return [label for label, _ in labels.values()]


def _read_rows(
    context: Context, table: Path | None, pattern: str | None, kinds: list[str]
) -> tuple[list[Row], list[Skipped]]:
    if table and pattern:
        raise UsageError("give a labels file or a pattern, not both")
    if table:
        rows = read_table(table, kinds)
        rows, unmatched = locate_rows(rows, table, context.view(required=False).snapshot.clips)
    elif pattern:
        rows, others = pattern_rows(pattern, sorted({clip.path for clip in context.view().snapshot.clips}))
        if not rows:
            raise MocapError(f"no indexed file fits the pattern {pattern!r}; it is matched with the end of each path")
        rows = [
            row._replace(labels={kind: row.labels[kind] for kind in row.labels if not kinds or kind in kinds})
            for row in rows
        ]
        unmatched = [Skipped(path, f"{path} does not fit the pattern") for path in others]
    else:
        return [], []
    return rows, unmatched


def teach(context: Context, table: Path | None, pattern: str | None, kinds: Sequence[str]) -> TeachReport:
    kinds = [tidy(kind).lower() for kind in kinds if tidy(kind)]
    rows, unmatched = _read_rows(context, table, pattern, kinds)
    with changing(context, "teach", create=bool(rows)):
        labels = rows_to_labels(context, rows, unmatched)
        if rows and not labels:
            raise MocapError(
                f"nothing could be taught: {unmatched[-1].reason if unmatched else 'no label is of those kinds'}"
            )
        with context.catalog.writing() as db:
            for kept in write_labels(db, labels, pinned=False):
                path = read_clips(db, "clips.id = ?", kept.clip)[0].path
                unmatched.append(
                    Skipped(path, f"{path} keeps the {kept.kind} {kept.label!r} that you set; `tag --unset` removes it")
                )
            stored = [label for label in read_labels(db) if label.kind != KEYWORD]
            taught = sorted(
                {
                    label.kind
                    for label in labels or stored
                    if label.kind != KEYWORD and (not kinds or label.kind in kinds)
                }
            )
            if not taught:
                raise MocapError(
                    "there are no such labels to learn from; give a labels file or a --pattern, or set tags first"
                )
            db.executemany("INSERT OR IGNORE INTO taught VALUES (?)", [(kind,) for kind in taught])
            advance(db)
    taggers = context.view().taggers
    return TeachReport([_outcome(kind, stored, taggers.get(kind)) for kind in taught], unmatched)


def _outcome(kind: str, labels: Sequence[Label], tagger: Tagger | None) -> TaughtKind:
    examples = dict(sorted(Counter(label.label for label in labels if label.kind == kind).items()))
    if tagger is None:
        note = f"stored, but a tagger needs 2 to {MAX_CLASSES} labels with at least {MIN_EXAMPLES} examples each"
        return TaughtKind(kind, examples, None, note)
    rare = [label for label in examples if label not in tagger.classes]
    note = f"too few examples to learn: {', '.join(rare[:8])}{', ...' * (len(rare) > 8)}" if rare else ""
    return TaughtKind(kind, examples, None if math.isnan(tagger.accuracy) else round(tagger.accuracy, 3), note)
