"""The cells of a table as people save it: CSV in Unicode or Excel's default encoding, or an Excel workbook."""

import csv
import io
import locale
import re
import sys
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

from mocapstyle.errors import MocapError

MAX_BYTES = 64 * 2**20  # of a file, and of what a workbook unpacks to
MAX_CELLS = 5_000_000  # of a workbook, blank ones included
SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")
_EXCEL_ENCODING = locale.getencoding() if sys.platform == "win32" else "cp1252"
_SPANS = re.compile(rb"""(?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([^"']+)""").findall
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Line(NamedTuple):
    number: int  # from 1
    cells: list[str]


class Sheet(NamedTuple):
    name: str  # for messages
    lines: list[Line]  # without the blank ones
    separator: str = ""  # of a text file


def to_cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `from_cell` takes off again."""
    return "'" + text if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _require_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise MocapError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB; split it")


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise MocapError(f"{path}: no such file; check the path")
    _require_size(path, path.stat().st_size)
    return path.read_bytes()


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit

    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise MocapError(f"{path} is a kind of workbook that is not read; save it as .xlsx or CSV")
    return UnicodeDammit(_read_bytes(path), user_encodings=["utf-8", _EXCEL_ENCODING]).unicode_markup or ""


def text_to_sheet(text: str, separator: str, name: str) -> Sheet:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        lines = [Line(reader.line_num, cells) for row in reader if any(cells := list(map(from_cell, row)))]
    except csv.Error as error:
        raise MocapError(f"{name} is not a CSV file: {error}") from None
    return Sheet(name, lines, separator)


def _value_to_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else from_cell(str(value))


def _require_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise MocapError(f"{path} has more than the limit of {MAX_CELLS:,} cells; split it")


def _require_modest(path: Path, data: bytes) -> None:
    """Before a workbook is loaded, which makes an object of every cell in a merged or linked range."""
    from openpyxl.worksheet.cell_range import CellRange

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        _require_size(path, sum(part.file_size for part in parts))
        sizes = [CellRange(cells.decode()).size for part in parts for cells in _SPANS(archive.read(part))]
    _require_cells(path, sum(size["rows"] * size["columns"] for size in sizes))


def _workbook_sheets(path: Path, data: bytes) -> Iterator[Sheet]:
    import openpyxl

    _require_modest(path, data)
    sheets = openpyxl.load_workbook(io.BytesIO(data), data_only=True).worksheets
    _require_cells(path, sum(sheet.max_row * sheet.max_column for sheet in sheets))
    for sheet in sheets:
        rows = [list(map(_value_to_cell, values)) for values in sheet.iter_rows(min_row=1, min_col=1, values_only=True)]
        for merged in sheet.merged_cells.ranges:
            top, *below = rows[merged.min_row - 1 : merged.max_row]
            for row in filter(any, below):
                row[merged.min_col - 1] = top[merged.min_col - 1]
        lines = [Line(number, cells) for number, cells in enumerate(rows, start=1) if any(cells)]
        yield Sheet(f"{path}, sheet {sheet.title!r}", lines)


def read_workbook(path: Path) -> list[Sheet]:
    """A formula counts as the value that the spreadsheet last showed for it, and a merged cell for each of its rows."""
    data = _read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other features that are not read
            return list(_workbook_sheets(path, data))
    except MocapError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise MocapError(f"{path} cannot be read as an Excel workbook ({error}); save it again") from None
