"""Store labels, and fit taggers to them."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.loading import clip_name
from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import index_files, unindexed
from mocapstyle.operations.tables import (
    follow_take,
    locator_for,
    rows_to_labels,
    warn_of_takes_by_name,
    with_corrections,
)
from mocapstyle.operations.view import View
from mocapstyle.operations.writing import changing, editing
from mocapstyle.results import Skipped, TaughtKind, TeachReport
from mocapstyle.store.edits import Editor, read_moved, rivals
from mocapstyle.store.labels import KEYWORD, Label, add_taught, read_labels_in_force
from mocapstyle.store.paths import fold
from mocapstyle.store.state import new_generation
from mocapstyle.tagging.actions import ACTION
from mocapstyle.tagging.locate import Located, locate_rows
from mocapstyle.tagging.pattern import Pattern
from mocapstyle.tagging.rows import Row, Stated, tidy
from mocapstyle.tagging.table import read_table
from mocapstyle.tagging.takes import TakeFinder
from mocapstyle.tagging.taught import MAX_CLASSES, MIN_EXAMPLES

MAX_NAMED = 8  # labels in a note
TELLING_EXAMPLES = 20  # with fewer, a tagger that is right six times in seven can easily score 100 %


def _table_rows(context: Context, table: Path, kinds: list[str]) -> tuple[list[Row], list[Located]]:
    """All the rows, and the files of those that have labels."""
    locator = locator_for(context, table)
    view = context.view(required=False)
    rows = [with_corrections(row, view)._replace(predictions={}) for row in read_table(table, kinds, locator.find)]
    located = locate_rows(rows, locator)
    if not located:
        raise MocapError(f"{table} has no labels")
    if not any(each.path for each in located):
        raise MocapError(f"{located[0].reason}, and no other row fits; paths are absolute or start at the table")
    return rows, located


def _pattern_rows(context: Context, pattern: str, kinds: list[str], unmatched: list[Skipped]) -> list[Located]:
    """A row for every take that fits."""
    snapshot = context.view().snapshot
    matcher = Pattern(pattern)
    located = []
    for path in sorted({clip.path for clip in snapshot.clips}):
        takes = list(dict.fromkeys(clip.take for clip in snapshot.clips_at(path)))
        rows = {row.take: row for row in matcher.rows(path, takes)}
        others = [clip_name(path, take) for take in takes if take not in rows] if rows else [path]
        unmatched += [Skipped(path, f"{name} does not fit the pattern") for name in others]
        for row in rows.values():
            labels = {kind: label for kind, label in row.labels.items() if not kinds or kind in kinds}
            located.append(Located(row._replace(labels=labels), path))
    if not located:
        raise MocapError(f"no indexed file fits the pattern {pattern!r}; it is matched with the end of each path")
    return located


def _store(editor: Editor, stated: Sequence[Stated], unmatched: list[Skipped]) -> None:
    """A table or pattern replaces the labels of earlier ones, but none that was set on a clip."""
    labels = []
    for label, row in stated:
        pinned = [entry.label for entry in rivals(editor.db, label) if entry.pinned]
        if moved := read_moved(editor.db, label):
            unmatched.append(
                Skipped(row.file, f"{row.where}: {label} is from before the file was saved again; it is now {moved}")
            )
        elif not pinned:
            labels.append(label)
        elif fold(pinned[0].label) != fold(label.label):
            reason = f"{row.file} keeps the {label.kind} {pinned[0].label!r} that you set; `tag --unset` removes it"
            unmatched.append(Skipped(row.file, reason))
    editor.write(labels, pinned=False)


def teach(context: Context, table: Path | None, pattern: str | None, kinds: Sequence[str]) -> TeachReport:
    if table and pattern:
        raise UsageError("give a labels file or a pattern, not both")
    kinds = [tidy(kind).lower() for kind in kinds if tidy(kind)]
    unmatched: list[Skipped] = []
    rows: list[Row] = []
    located: list[Located] = []
    if table:
        rows, located = _table_rows(context, table, kinds)
    elif pattern:
        located = _pattern_rows(context, pattern, kinds, unmatched)
    with changing(context, "teach", create=bool(located)):
        unreadable = index_files(context, unindexed(context, [each.path for each in located if each.path]))
        snapshot = context.view().snapshot
        takes = TakeFinder(snapshot, rows)
        warn_of_takes_by_name(context, takes, located)
        stated = rows_to_labels(snapshot, [follow_take(takes, each) for each in located], unreadable, unmatched)
        if located and not stated:
            cause = unmatched[-1].reason if unmatched else "no label is of those kinds"
            raise MocapError(f"nothing could be taught: {cause}")
        with editing(context, f"teach {table.name if table else pattern}") as editor:
            _store(editor, stated, unmatched)
            stored = read_labels_in_force(editor.db)
            given = {label.kind for label in [each.label for each in stated] or stored} - {KEYWORD}
            taught = sorted(given.intersection(kinds or given))
            if not taught:
                raise MocapError(
                    "there are no such labels to learn from; give a labels file or a --pattern, or set tags first"
                )
            add_taught(editor.db, taught)
            new_generation(editor.db)
    if editor.removed:
        context.warn(f"This replaced {len(editor.removed)} labels from earlier tables; `mocapstyle undo` takes it back")
    return TeachReport([_outcome(context.view(), kind, stored) for kind in taught], unmatched)


def _count_answers(view: View, kind: str, labels: Sequence[Label]) -> tuple[int, int]:
    """Of the clips with no such label of the user's, how many the taught tagger labels, and how many it does not."""
    settled = {label.clip for label in labels if label.kind == kind and not label.is_range}
    rows = [row for row, clip in enumerate(view.snapshot.clips) if clip.id not in settled]
    if not rows:
        return 0, 0
    guesses = view.taggers.predictions.guesses[kind]
    labelled = sum(bool(guesses.sure[row]) and guesses.source_of(guesses.best[row]) == "taught" for row in rows)
    return labelled, len(rows) - labelled


def _each_rig_has_one_label(view: View, labels: Sequence[Label]) -> bool:
    clips = view.snapshot.by_id
    pairs = {(clips[label.clip].rig, label.label) for label in labels if label.clip in clips}
    return len(pairs) == len({rig for rig, _ in pairs})


def _outcome(view: View, kind: str, labels: Sequence[Label]) -> TaughtKind:
    examples = dict(sorted(Counter(label.label for label in labels if label.kind == kind).items()))
    if kind not in view.taggers.taught:
        note = f"stored, but a tagger needs 2 to {MAX_CLASSES} labels with at least {MIN_EXAMPLES} examples each"
        return TaughtKind(kind, examples, None, note)
    tagger = view.taggers.taught[kind].tagger
    rare = [label for label in examples if label not in tagger.classes]
    named = ", ".join(rare[:MAX_NAMED]) + ", ..." * (len(rare) > MAX_NAMED)
    notes = [f"too few examples to learn: {named}"] if rare else []
    accuracy = None if math.isnan(tagger.accuracy) else round(tagger.accuracy, 3)
    if accuracy is not None and tagger.examples < TELLING_EXAMPLES:
        notes.append(f"an accuracy on {tagger.examples} examples says little, so check the other clips' tags")
    learnt = [label for label in labels if label.kind == kind and label.label in tagger.classes]
    if kind != ACTION and _each_rig_has_one_label(view, learnt):
        notes.append("no rig has examples of two labels, so the tagger may go by the rig")
    return TaughtKind(kind, examples, accuracy, "; ".join(notes), *_count_answers(view, kind, labels))
