"""Find a sheet's header, and the column whose cells name clips."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from mocapstyle.errors import MocapError
from mocapstyle.tagging.sheets import Line, Sheet

Find = Callable[[str], str | None]  # from a cell to the path of the file that it names

LINES_TRIED = 200
_SPEAKS_OF_CLIPS = re.compile(r"\D*\b(file|clip|take|name|path|anim|motion|shot)[^\d.]*", re.IGNORECASE).fullmatch
_LOOKS_LIKE_A_FILE = re.compile(r"\d|\.\w+$").search


class Header(NamedTuple):
    line: Line
    file_column: int
    files: int  # how many that column was seen to name


def _named_files(sheet: Sheet, find: Find) -> dict[int, dict[int, str]]:
    """By column, then by line number, the file that each cell names."""
    named: dict[int, dict[int, str]] = defaultdict(dict)
    for line in sheet.lines[:LINES_TRIED]:
        for column, cell in enumerate(line.cells):
            if cell and (path := find(cell)):
                named[column][line.number] = path
    return named


def _cell(line: Line, column: int) -> str:
    return line.cells[column] if column < len(line.cells) else ""


def _width(line: Line) -> int:
    return sum(map(bool, line.cells))


def _header_above(sheet: Sheet, first: int, column: int) -> Line:
    """Above the line numbered `first` there may be titles, the header, and rows whose files are not there."""
    above = [line for line in sheet.lines if line.number < first and _cell(line, column) and _width(line) > 1]
    if hinted := [line for line in above if _SPEAKS_OF_CLIPS(line.cells[column].replace("_", " "))]:
        return max(reversed(hinted), key=_width)
    above = [line for line in above if not _LOOKS_LIKE_A_FILE(line.cells[column])] or above
    widest = [line for line in above if _width(line) == max(map(_width, above))]
    if len(widest) == 1:
        return widest[0]
    cause = f"lines {widest[0].number} and {widest[1].number} may both be its header" if widest else "it has no header"
    raise MocapError(f"{sheet.name}: {cause}; head the column of clips with 'file', and the others with their kinds")


def find_header(sheet: Sheet, find: Find) -> Header | None:
    """None if no cell names a clip, and no column is called `file`."""
    named = _named_files(sheet, find)
    counts = {column: len(set(files.values())) for column, files in named.items()}
    titled = [line for line in sheet.lines[:LINES_TRIED] if "file" in map(str.lower, line.cells)]
    if line := min(titled, key=lambda line: _width(line) == 1, default=None):
        column = [cell.lower() for cell in line.cells].index("file")
        if column in named or not named or any(cell.startswith("#") for cell in line.cells):
            return Header(line, column, counts.get(column, 0))
    if not named:
        return None
    fullest = max(counts, key=counts.__getitem__)
    line = _header_above(sheet, min(named[fullest]), fullest)
    # A column of actions may name files too, as `walk` does.
    ranks = {
        column: (bool(_SPEAKS_OF_CLIPS(_cell(line, column).replace("_", " "))), counts[column]) for column in named
    }
    best, *tied = sorted(column for column in ranks if ranks[column] == max(ranks.values()))
    if rival := next((column for column in tied if named[column] != named[best]), None):
        names = f"{_cell(line, best)!r} and {_cell(line, rival)!r}"
        raise MocapError(f"{sheet.name}: the columns {names} both name clips; call the right one 'file'")
    return Header(line, best, counts[best])
