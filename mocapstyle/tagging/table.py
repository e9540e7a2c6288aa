"""Labels from a CSV file as spreadsheets save it, or from the names of files and folders."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.store.labels import RESERVED

MAX_BYTES = 64 * 2**20
KEYWORDS, DIGEST, SOURCE = "#keywords", "#digest", " #source"  # columns of an export; a # marks what is not a label
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Row(NamedTuple):
    file: str  # as written
    labels: dict[str, str]
    start: int | None = None
    end: int | None = None
    character: int = 0
    where: str = ""  # for messages
    keywords: tuple[str, ...] = ()
    digest: str = ""  # of the file's content, which finds it wherever it has moved


def tidy(text: str) -> str:
    return " ".join(text.split())


def to_cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `from_cell` takes off again."""
    return "'" + text if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_text(path: Path) -> str:
    if not path.is_file():
        raise MocapError(f"{path}: no such file; check the path")
    if path.stat().st_size > MAX_BYTES:
        raise MocapError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB; split it")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MocapError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for row in reader if any(cells := list(map(from_cell, row))))


def read_records(path: Path) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The column names, and each row with its line number. The header is the first row that has a `file` cell."""
    text = read_text(path)
    try:
        headers = [
            (len(cells) == 1, line, -len(cells), separator, cells)
            for separator in ",;\t|"
            for line, cells in _records(text[: 2**16], separator)
            if "file" in map(str.lower, cells)
        ]
        if not headers:
            raise MocapError(f"{path} has no column named 'file'; its header should be such as: file,style,performer")
        _, first, _, separator, cells = min(headers)
        records = [(line, row) for line, row in _records(text, separator) if line > first and row != cells]
    except csv.Error as error:
        raise MocapError(f"{path} is not a CSV file: {error}") from None
    names = [tidy(cell).lower() for cell in cells]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise MocapError(f"{path}, line {first}: two columns are named {twice[0]!r}; rename one")
    width = max(number for number, name in enumerate(names, start=1) if name)
    for line, row in records:
        if any(row[width:]):
            raise MocapError(
                f"{path}, line {line}: more cells than the header has columns; quote any cell that holds {separator!r}"
            )
        if any("\n" in cell and ".bvh" in cell.lower() for cell in row):
            raise MocapError(f"{path}, line {line}: a quotation mark above was never closed")
    return [name for name in names if name], [(line, dict(zip(names, row, strict=False))) for line, row in records]


def whole_number(cells: dict[str, str], column: str, where: str) -> int | None:
    if not (cell := cells.get(column, "")):
        return None
    if not (number := re.fullmatch(r"\+?([0-9]{1,9})(?:[.,]0{1,2})?", cell)):
        raise MocapError(f"{where}: {column} is {cell!r}; write a whole number with no separators, such as 1200")
    return int(number[1])


def read_table(path: Path, kinds: Sequence[str] | None = None) -> list[Row]:
    names, records = read_records(path)
    present = [name for name in names if name not in RESERVED and "#" not in name]
    kinds = [tidy(kind).lower() for kind in kinds] if kinds else present
    if absent := [kind for kind in kinds if kind not in present]:
        raise MocapError(f"{path} has no column {absent[0]!r}; its label columns are: {', '.join(present) or 'none'}")
    if not kinds and KEYWORDS not in names:
        raise MocapError(f"{path} has no labels; add a column such as 'style' beside 'file'")
    rows = []
    for line, cells in records:
        where = f"{path}, line {line}"
        start, end, character = (whole_number(cells, column, where) for column in RESERVED[1:])
        # In an export, a label is the user's unless its source says that it was predicted.
        own = [kind for kind in kinds if cells.get(kind) and cells.get(kind + SOURCE, "").lower() in ("", "user")]
        keywords = tuple(
            filter(None, map(tidy, next(csv.reader([tidy(cells.get(KEYWORDS, ""))], skipinitialspace=True))))
        )
        if own or keywords:
            labels = {kind: tidy(cells[kind]) for kind in own}
            rows.append(
                Row(cells.get("file", ""), labels, start, end, character or 0, where, keywords, cells.get(DIGEST, ""))
            )
    return rows


def pattern_rows(pattern: str, paths: Iterable[str]) -> tuple[list[Row], list[str]]:
    """Match a pattern such as `{style}_{action}_*` or `{performer}/*` with the end of each path, less `.bvh`.

    Returns the rows, and the paths that do not match.
    """
    pieces = re.split(r"\{([^{}]+)\}", re.sub(r"(?i)\.bvh$", "", pattern.replace("\\", "/")))
    kinds = [tidy(kind).lower() for kind in pieces[1::2]]
    if (
        not kinds
        or len(set(kinds)) < len(kinds)
        or re.search("[{}]", "".join(pieces[::2]))
        or len(kinds) + pattern.count("*") > 8
    ):
        raise UsageError("a pattern has one to eight of {kind} and *, each kind once, such as '{style}_{action}_*'")
    literals = (re.escape(piece).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") for piece in pieces[::2])
    matcher, depth = re.compile("([^/]+?)".join(literals), re.I), "".join(pieces[::2]).count("/") + 1
    rows, unmatched = [], []
    for path in paths:
        tail = "/".join(PurePosixPath(Path(path).as_posix()).parts[-depth:])
        if found := matcher.fullmatch(re.sub(r"(?i)\.bvh$", "", tail)):
            labels = {kind: tidy(label) for kind, label in zip(kinds, found.groups(), strict=True) if tidy(label)}
            rows.append(Row(path, labels, where=path))
        else:
            unmatched.append(path)
    return rows, unmatched
