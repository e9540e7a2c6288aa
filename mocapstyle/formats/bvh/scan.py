"""Turn the rows of a BVH file into numbers. Compiled, and free of the GIL so that threads can read side by side."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from mocapstyle.compiled import compiled, subroutine
from mocapstyle.formats import limits

NOT_A_NUMBER = -1  # in place of a line's count of values
_NEWLINE, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _NINE, _SEMICOLON, _E = b"\n #+,-./09;e"
_NAN = np.array(list(b"nan"), np.uint8)
_INF = np.array(list(b"inf"), np.uint8)
_LOWER_CASE = 0x20  # the bit that makes a letter so
_MAX_DIGITS = 18  # that fit in an integer
_MAX_EXPONENT = 60  # beyond it a number is zero, or far too large
_MAX_WRITTEN_EXPONENT = 999
_POWERS_OF_TEN = 10.0 ** np.arange(-_MAX_EXPONENT, _MAX_EXPONENT + 1)
_ONE = np.uint64(1)  # positions are unsigned, which spares a test for negative indices at every byte


class Scanned(NamedTuple):
    values: np.ndarray  # (rows, width): the rows that were kept, with NaN where the file has it
    numbers: np.ndarray  # (rows,): their frame numbers
    counts: np.ndarray  # (lines,): how many values each line has; 0 if it is blank, or NOT_A_NUMBER
    due: int  # the next frame to keep


@subroutine(inline="always")
def _is_digit(byte: int) -> bool:
    return (byte >= _ZERO) & (byte <= _NINE)


@subroutine(inline="always")
def _is_sign(byte: int) -> bool:
    return (byte == _MINUS) | (byte == _PLUS)


@subroutine(inline="always")
def _is_separator(byte: int) -> bool:
    return (byte <= _SPACE) | (byte == _COMMA) | (byte == _SEMICOLON)


@subroutine()
def _spells(text: np.ndarray, at: np.uint64, word: np.ndarray) -> bool:
    """Whether `word` starts here, in any letter case. The line's LF ends the comparison."""
    place = 0
    while place < len(word) and text[at + uint64(place)] | _LOWER_CASE == word[place]:
        place += 1
    return place == len(word)


@subroutine()
def _is_unknown(text: np.ndarray, at: np.uint64) -> bool:
    """Whether the rest of a word is how C prints a value that is no number: `nan`, `inf`, or the `#` of `1.#QNAN`."""
    if text[at] == _HASH:
        return int(at) > 0 and text[at - _ONE] == _POINT
    return _spells(text, at, _NAN) or _spells(text, at, _INF)


@subroutine()
def _scan_line(text: np.ndarray, start: np.int64, values: np.ndarray, row: np.int64, largest: float) -> int:
    """Fill `values[row]` from the line at `start`. Returns its count of values, or NOT_A_NUMBER."""
    at = uint64(start)
    count = 0
    while True:
        first = text[at]
        if _is_separator(first):
            if first == _NEWLINE:
                return count
            at += _ONE
            continue
        at += uint64(_is_sign(first))
        mantissa = digits = exponent = np.int64(0)
        has_digits = False
        while _is_digit(text[at]):
            if digits < _MAX_DIGITS:
                digits += mantissa > 0
                mantissa = mantissa * 10 + (np.int64(text[at]) - _ZERO)
            else:
                exponent += 1
            at += _ONE
            has_digits = True
        if text[at] == _POINT:
            at += _ONE
            while _is_digit(text[at]):
                if digits < _MAX_DIGITS - 1:
                    mantissa = mantissa * 10 + (np.int64(text[at]) - _ZERO)
                    digits += 1
                    exponent -= 1
                at += _ONE
                has_digits = True
        if not _is_separator(text[at]) and _is_unknown(text, at):
            while not _is_separator(text[at]):
                at += _ONE
            if count < values.shape[1]:
                values[uint64(row), uint64(count)] = np.nan
            count += 1
            continue
        if not has_digits:
            is_comment = first == _HASH or (first == _SLASH and text[at + _ONE] == _SLASH)
            return count if is_comment else NOT_A_NUMBER
        if text[at] | _LOWER_CASE == _E:
            sign = text[at + _ONE]
            at += _ONE + uint64(_is_sign(sign))
            has_digits = _is_digit(text[at])
            power = np.int64(0)
            while _is_digit(text[at]):
                power = min(power * 10 + (np.int64(text[at]) - _ZERO), np.int64(_MAX_WRITTEN_EXPONENT))
                at += _ONE
            exponent += -power if sign == _MINUS else power
        bounded = min(max(int(exponent), -_MAX_EXPONENT), _MAX_EXPONENT)
        value = mantissa * _POWERS_OF_TEN[uint64(bounded + _MAX_EXPONENT)]
        # A sign may follow at once: some writers leave out the space before a negative number.
        ends = _is_separator(text[at]) | _is_sign(text[at])
        if not (has_digits and ends and value <= largest):
            return NOT_A_NUMBER
        if count < values.shape[1]:
            values[uint64(row), uint64(count)] = value * (1 - 2 * (first == _MINUS))
        count += 1


@subroutine()
def _count_words(line: np.ndarray) -> int:
    """The words in a line that holds only digits, signs and points; else NOT_A_NUMBER. With no branches, the compiler
    does many bytes at once."""
    words = others = np.int32(0)
    for at in range(len(line) - 1):
        byte = line[at]
        words = np.int32(words + ((byte > _SPACE) & (line[at + 1] <= _SPACE)))
        others = np.int32(others + ((byte > _SPACE) & ((byte < _MINUS) | (byte > _NINE) | (byte == _SLASH))))
    return NOT_A_NUMBER if others else int(words)


def scan_rows(text: np.ndarray, width: int, step: int, frame: int, due: int) -> Scanned:
    """Scan the bytes `text` (n,): whole lines that end in LF, of which the first non-blank one is frame `frame`.

    The first sound row from frame `due` on is kept, then the first from each multiple of `step`; the others are only
    counted.
    """
    ends = np.flatnonzero(text == _NEWLINE)
    # A value takes two bytes or more. The spare rows are for rounding, and for the line that is being scanned.
    room = min(len(ends) // step, len(text) // (2 * width)) + 3
    values = np.empty((room, width), np.float32)
    numbers = np.empty(room, np.int64)
    counts = np.empty(len(ends), np.int32)
    kept, due = _scan_lines(text, ends, values, numbers, counts, step, frame, due, limits.MAX_MAGNITUDE)
    return Scanned(values[:kept], numbers[:kept], counts, due)


@compiled()
def _scan_lines(
    text: np.ndarray,
    ends: np.ndarray,
    values: np.ndarray,
    numbers: np.ndarray,
    counts: np.ndarray,
    step: int,
    frame: int,
    due: int,
    largest: float,
) -> tuple[int, int]:
    start = kept = np.int64(0)
    for line in range(len(ends)):
        counts[line] = _count_words(text[start : ends[line] + 1]) if frame < due else NOT_A_NUMBER
        if counts[line] != values.shape[1]:
            counts[line] = _scan_line(text, start, values, kept, largest)
        if counts[line] == values.shape[1] and frame >= due:
            numbers[kept] = frame
            kept += 1
            due = (frame // step + 1) * step
        frame += counts[line] != 0
        start = ends[line] + 1
    return int(kept), due
