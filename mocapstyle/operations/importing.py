"""Restore users' tags from an export. A tag whose file cannot be found waits in the index for it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.export.tags import read_exported
from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import ensure_indexed
from mocapstyle.operations.tables import (
    Stated,
    clip_of,
    locator_for,
    row_frames,
    rows_to_labels,
    statement_of,
    with_corrections,
)
from mocapstyle.operations.writing import catch_up, changing, editing
from mocapstyle.results import ImportReport, Skipped
from mocapstyle.store.clips import Clip, Content, Presence
from mocapstyle.store.edits import Editor, contradiction, read_entry
from mocapstyle.store.labels import Label, read_statements
from mocapstyle.store.paths import is_unicode
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.succession import add_absent_clip, mark_replaced
from mocapstyle.tagging.locate import Located, locate_rows
from mocapstyle.tagging.rows import Row


class _Import:
    """One import, within its transaction."""

    def __init__(self, editor: Editor, snapshot: Snapshot, unmatched: list[Skipped]) -> None:
        self.editor = editor
        self.snapshot = snapshot
        self.unmatched = unmatched
        self.known = read_statements(editor.db)
        self.restored = 0

    def _gives_way(self, each: Stated) -> bool:
        """A cell that is as it was exported does not replace what has been set since."""
        label, row = each
        standing = contradiction(self.editor.db, label)
        is_edited = row.is_edited.get(label.kind, statement_of(row, label.kind, label.label) not in self.known)
        if standing and not is_edited:
            self._report_later(row, standing, label)
        return bool(standing) and not is_edited

    def _report_later(self, row: Row, standing: Label, label: Label) -> None:
        reason = f"{row.where}: {row.file} keeps {standing}, which the index has in place of {label.label!r}"
        self.unmatched.append(Skipped(row.file, reason))

    def _is_loan(self, each: Stated) -> bool:
        """Whether the clip only had this label on loan. It must not become its own, and is restored as a loan."""
        label, row = each
        id = self.known.get(statement_of(row, label.kind, label.label))
        entry = None if id is None or row.is_edited.get(label.kind) else read_entry(self.editor.db, id)
        return entry is not None and bool(entry.lender or entry.recalled) and self._restore_known(row, label)

    def write(self, stated: Sequence[Stated], lender: int | None = None) -> int:
        """Returns how many were written."""
        labels = [each.label for each in stated if not self._is_loan(each) and not self._gives_way(each)]
        self.editor.write(labels, pinned=True, lender=lender)
        return len(labels)

    def write_for_absent(self, content: Content, located: Sequence[Located]) -> None:
        """Rows about content that no file has: it has been saved again, overwritten or lost."""
        former = next(reversed(self.snapshot.by_content.get(content, [])), None)
        heir = self._heir(former, located[0])
        is_same_recording = former is not None and former.presence != Presence.REPLACED
        waiting = []
        for row in (each.row for each in located):
            for kind, text in row.pairs():
                label = Label(0, kind, text, *row_frames(row))
                if self._restore_known(row, label):
                    continue
                if heir and is_same_recording and not label.is_range:
                    self.restored += self.write([Stated(label._replace(clip=heir.id), row)])
                else:
                    waiting.append(Stated(label, row))
        if waiting:
            self._keep_waiting(content, waiting, former, None if is_same_recording else heir)

    def _heir(self, former: Clip | None, located: Located) -> Clip | None:
        """The clip that has taken the place of the one that was exported."""
        if former and not former.missing:
            return former  # its file has moved, and `index` will find it
        if former:
            heir = self.snapshot.by_id.get(former.heir or 0)
            return None if heir is None or heir.missing else heir
        try:
            return clip_of(self.snapshot, located.row, located.path)[0] if located.path else None
        except MocapError:
            return None

    def _restore_known(self, row: Row, label: Label) -> bool:
        """If the index has had this very label, it knows where it is now, and on which frames."""
        id = self.known.get(statement_of(row, label.kind, label.label))
        if id is None or row.is_edited.get(label.kind):
            return False
        entry = read_entry(self.editor.db, id)
        if entry.recalled:
            return True
        if standing := self.editor.restore(entry):
            self._report_later(row, standing, label)
        elif entry.label.clip not in self.snapshot.rows:
            self._report_waiting(row, label)
        else:
            self.restored += 1
        return True

    def _report_waiting(self, row: Row, label: Label) -> None:
        reason = f"{row.where}: the file that was '{row.file}' is gone or has changed; {label} is kept until it returns"
        self.unmatched.append(Skipped(row.file, reason))

    def _keep_waiting(
        self, content: Content, waiting: list[Stated], former: Clip | None, borrower: Clip | None
    ) -> None:
        db = self.editor.db
        frames = max(1, *(each.label.end for each in waiting))
        clip = former.id if former else add_absent_clip(db, _as_path(waiting[0].row.file), content, frames)
        self.write([Stated(label._replace(clip=clip), row) for label, row in waiting])
        lent = [each for each in waiting if borrower and not each.label.is_range]
        if borrower:
            mark_replaced(db, clip, borrower.id)
            self.restored += self.write([Stated(label._replace(clip=borrower.id), row) for label, row in lent], clip)
        for label, row in waiting:
            if not borrower or label.is_range:
                self._report_waiting(row, label)


def _as_path(written: str) -> str:
    """A path of this system for a name that may be from another."""
    text = written if is_unicode(written) else ascii(written)
    return os.path.abspath(text.replace("\\", "/").replace("\0", "") or "unnamed")  # noqa: PTH100  (links stay unread)


def _is_absent(located: Located) -> bool:
    """Whether a row is about a clip whose content no file has."""
    return located.is_other_content or (located.path is None and bool(located.row.digest or located.row.is_gone))


def import_tags(context: Context, source: Path) -> ImportReport:
    locator = locator_for(context, source)
    located = locate_rows(read_exported(source, locator.find), locator)
    if not located:
        return ImportReport(0, [])
    if not any(each.path or _is_absent(each) for each in located):
        raise MocapError(f"{located[0].reason}, and no other row fits; paths are absolute or start at the table")
    unreadable = ensure_indexed(context, "import", [each.path for each in located if each.path])
    if not context.catalog.exists():
        with changing(context, "import", create=True):
            pass
    view = context.view()
    located = [each._replace(row=with_corrections(each.row, view)) for each in located]
    if doubtful := sum(len(each.row.predictions) for each in located):
        context.warn(
            f"{source} is from an earlier release, and {doubtful} of its predictions are not what this index predicts; "
            "they were passed over. If you corrected any, clear its #source cell and import again"
        )
    unmatched: list[Skipped] = []
    stated = rows_to_labels(view.snapshot, [each for each in located if not _is_absent(each)], unreadable, unmatched)
    absent = defaultdict(list)
    for each in filter(_is_absent, located):
        absent[each.row.content].append(each)
    before = context.state()
    with editing(context, f"import {source.name}") as editor:
        work = _Import(editor, view.snapshot, unmatched)
        written = work.write(stated)
        for content, rows in absent.items():
            work.write_for_absent(content, rows)
    catch_up(context, before)
    return ImportReport(written + work.restored, unmatched)
