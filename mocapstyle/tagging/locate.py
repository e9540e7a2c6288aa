"""Find the file that a row of a table means."""

import os
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath

from mocapstyle.errors import MocapError
from mocapstyle.results import Skipped
from mocapstyle.store.catalog import Clip
from mocapstyle.store.plan import resolve
from mocapstyle.tagging.table import Row


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().removesuffix(".bvh")


class Locator:
    """Tables get typed, and written on other systems: slashes, letter case and drive letters may all differ."""

    def __init__(self, base: Path, clips: Sequence[Clip] = ()) -> None:
        self.base, self.clips = base, clips
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, written: str) -> str | None:
        """The one file that fits, or None."""
        path = PureWindowsPath(written)  # which knows both kinds of slash
        parts = path.parts[bool(path.anchor) :]
        if not parts or "\0" in written or len(written) > 4096:
            return None
        own = (
            Path(written.replace("\\", "/")).expanduser()
            if written.startswith("~/")
            else Path(written.replace("\\", "/"))
        )
        found = self._descend(Path(own.anchor), own.parts[1:]) if own.is_absolute() else None
        if found or not path.anchor:
            return found or self._descend(self.base, parts) or self._indexed(parts, whole=False)
        if own.is_absolute() and os.path.isdir(own.parent):  # noqa: PTH112  (Path.is_dir raises on a name too long)
            return None  # a folder of this machine, and the file is not in it
        # Another machine's path: its end may lie beside the table, or in an indexed folder.
        tails = (parts[skip:] for skip in range(len(parts)))
        return next(
            filter(None, (self._descend(self.base, tail) or self._indexed(tail, whole=True) for tail in tails)), None
        )

    def _descend(self, folder: Path, parts: Sequence[str]) -> str | None:
        for part in parts:
            if folder not in self._listings:
                self._listings[folder] = {}
                for name in next((dirs + files for _, dirs, files in os.walk(folder)), []):
                    self._listings[folder].setdefault(_fold(name), []).append(name)
            names = self._listings[folder].get(_fold(part), [])
            folder /= names[0] if len(names) == 1 else part
        return resolve(folder) if os.path.isfile(folder) else None  # noqa: PTH113

    @cached_property
    def _by_name(self) -> dict[str, list[Clip]]:
        by_name: dict[str, list[Clip]] = {}
        for clip in self.clips:
            by_name.setdefault(_fold(clip.relative.rpartition("/")[2]), []).append(clip)
        return by_name

    def _indexed(self, parts: Sequence[str], whole: bool) -> str | None:
        """The only indexed file whose path ends so; with `whole`, the parts must cover its path within its folder."""
        tail = _fold("/" + "/".join(parts))
        paths = {
            clip.path
            for clip in self._by_name.get(_fold(parts[-1]), [])
            if _fold(Path(clip.path).as_posix()).endswith(tail) and (not whole or len(parts) > clip.relative.count("/"))
        }
        return paths.pop() if len(paths) == 1 else None


def locate_rows(rows: Sequence[Row], table: Path, clips: Sequence[Clip] = ()) -> tuple[list[Row], list[Skipped]]:
    """The rows with their files' true paths, and the rows that match no file."""
    locator, located, unmatched = Locator(table.resolve().parent, clips), [], []
    copies: dict[str, list[str]] = {}
    for clip in clips:
        copies.setdefault(clip.digest, []).append(clip.path)
    for row in rows:
        path, same = locator.find(row.file), copies.get(row.digest.removeprefix("x"), [])
        if path := same[0] if same and path not in same else path:
            located.append(row._replace(file=path))
        else:
            unmatched.append(Skipped(row.file, f"{row.where}: '{row.file}' is not the name of exactly one file"))
    if not located:
        cause = (
            f"{unmatched[0].reason}, and no other row fits; paths are absolute or start at the table"
            if unmatched
            else f"{table} has no labels"
        )
        raise MocapError(cause)
    return located, unmatched
