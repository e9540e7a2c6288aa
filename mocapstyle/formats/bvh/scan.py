"""Turn the rows of a BVH file into numbers. Compiled, and free of the GIL so that threads can read side by side."""

import numpy as np
from numba import uint64

from mocapstyle.compiled import compiled, subroutine
from mocapstyle.formats.bvh.limits import MAX_MAGNITUDE

NOT_A_NUMBER = -1
_POWERS = 10.0 ** np.arange(-60, 61)
_NEWLINE, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _SEMICOLON, _E = b"\n #+,-./0;e"
_ONE = np.uint64(1)  # positions are unsigned, which spares a test for negative indices at every byte
_DIGITS = 18  # that fit in an integer


@subroutine()
def _scan_line(text: np.ndarray, start: np.int64, values: np.ndarray, row: np.int64) -> int:
    """Fill `values[row]` from the line at `start`. Returns its count of values, or NOT_A_NUMBER."""
    at, count = uint64(start), 0
    while True:
        first = text[at]
        if first <= _SPACE or (first == _COMMA) | (first == _SEMICOLON):
            if first == _NEWLINE:
                return count
            at += _ONE
            continue
        at += uint64((first == _MINUS) | (first == _PLUS))
        whole = digits = exponent = np.int64(0)
        seen = False
        while (text[at] >= _ZERO) & (text[at] <= _ZERO + 9):
            digit = np.int64(text[at]) - _ZERO
            if digits < _DIGITS:
                whole, digits = whole * 10 + digit, digits + (whole > 0)
            else:
                exponent += 1
            at, seen = at + _ONE, True
        if text[at] == _POINT:
            at += _ONE
            while (text[at] >= _ZERO) & (text[at] <= _ZERO + 9):
                digit = np.int64(text[at]) - _ZERO
                if digits < _DIGITS - 1:
                    whole, digits, exponent = whole * 10 + digit, digits + 1, exponent - 1
                at, seen = at + _ONE, True
        if not seen:
            return count if first == _HASH or (first == _SLASH and text[at + _ONE] == _SLASH) else NOT_A_NUMBER
        if text[at] | 32 == _E:
            sign, power, seen = text[at + _ONE], np.int64(0), False
            at += _ONE + uint64((sign == _MINUS) | (sign == _PLUS))
            while (text[at] >= _ZERO) & (text[at] <= _ZERO + 9):
                digit = np.int64(text[at]) - _ZERO
                at, seen, power = at + _ONE, True, min(power * 10 + digit, np.int64(999))
            exponent += -power if sign == _MINUS else power
        value = whole * _POWERS[uint64(min(max(int(exponent), -60), 60) + 60)]
        # A sign may follow at once: some writers leave out the space before a negative number.
        after = text[at]
        ends = after <= _SPACE or (after == _COMMA) | (after == _SEMICOLON) | (after == _MINUS) | (after == _PLUS)
        if not (seen and ends and value <= MAX_MAGNITUDE):
            return NOT_A_NUMBER
        if count < values.shape[1]:
            values[uint64(row), uint64(count)] = value * (1 - 2 * (first == _MINUS))
        count += 1


@subroutine()
def _count_plain(line: np.ndarray) -> int:
    """The words in a line that holds only digits, signs and points; else NOT_A_NUMBER. With no branches, the compiler
    does many bytes at once."""
    words = odd = np.int32(0)
    for at in range(len(line) - 1):
        byte, following = line[at], line[at + 1]
        words = np.int32(words + ((byte > _SPACE) & (following <= _SPACE)))
        odd = np.int32(odd + ((byte > _SPACE) & ((byte < _MINUS) | (byte > _ZERO + 9) | (byte == _SLASH))))
    return NOT_A_NUMBER if odd else int(words)


def scan_rows(
    text: np.ndarray, width: int, step: int, frame: int, due: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Scan whole lines, each ending in LF, of which the first non-blank one is frame number `frame`.

    The first sound row from frame `due` on is kept, then the first from each multiple of `step`; the others are only
    counted. Returns the kept rows, their frame numbers, each line's count of values (0 if blank)
    and the next frame due.
    """
    ends = np.flatnonzero(text == _NEWLINE)
    room = min(len(ends) // step + 3, len(text) // (2 * width) + 2)
    values, numbers, counts = (
        np.empty((room, width), np.float32),
        np.empty(room, np.int64),
        np.empty(len(ends), np.int32),
    )
    kept, due = _scan_lines(text, ends, values, numbers, counts, step, frame, due)
    return values[:kept], numbers[:kept], counts, due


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
) -> tuple[int, int]:
    start = kept = np.int64(0)
    for line in range(len(ends)):
        counts[line] = _count_plain(text[start : ends[line] + 1]) if frame < due else NOT_A_NUMBER
        if counts[line] != values.shape[1]:
            counts[line] = _scan_line(text, start, values, kept)
        if counts[line] == values.shape[1] and frame >= due:
            numbers[kept] = frame
            kept += 1
            due = (frame // step + 1) * step
        frame += counts[line] != 0
        start = ends[line] + 1
    return int(kept), due
