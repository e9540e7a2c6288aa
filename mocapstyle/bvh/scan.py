"""Turn the rows of a BVH file into numbers. Compiled, and free of the GIL so that threads can read side by side."""

import numpy as np
from numba import njit, uint64

from mocapstyle.bvh.limits import MAX_MAGNITUDE

NOT_A_NUMBER = -1
_POWERS = 10.0 ** np.arange(-60, 61)
_NEWLINE, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _SEMICOLON, _E = b"\n #+,-./0;e"


@njit(cache=True, nogil=True, inline="always")
def _digits(text: np.ndarray, at: int, value: float) -> tuple[int, float]:
    """Append the digits at `at` to `value`."""
    whole, count = np.int64(0), 0
    while count < 18:
        digit = uint64(text[uint64(at + count)]) - uint64(_ZERO)
        if digit > 9:
            break
        whole = whole * 10 + np.int64(digit)
        count += 1
    at += count
    value = value * _POWERS[uint64(60 + count)] + whole
    while count == 18 and _ZERO <= text[at] <= _ZERO + 9:
        value = value * 10 + (text[at] - _ZERO)
        at += 1
    return at, value


@njit(cache=True, nogil=True, inline="always")
def _separates(byte: int) -> bool:
    return byte <= _SPACE or byte == _COMMA or byte == _SEMICOLON


@njit(cache=True, nogil=True)
def _scan_line(text: np.ndarray, at: int, row: np.ndarray) -> tuple[int, int]:
    """Fill `row` from the line at `at`. Returns where the scan stopped, and the count of values or NOT_A_NUMBER."""
    count = 0
    while True:
        byte = text[uint64(at)]
        if byte == _NEWLINE:
            return at, count
        if _separates(byte):
            at += 1
            continue
        negative = byte == _MINUS
        begin = at + (negative | (byte == _PLUS))
        at, value = _digits(text, begin, 0.0)
        digits, exponent = at - begin, 0
        if text[uint64(at)] == _POINT:
            point = at + 1
            at, value = _digits(text, point, value)
            digits += at - point
            exponent = point - at
        if digits == 0:
            is_comment = byte == _HASH or (byte == _SLASH and text[at + 1] == _SLASH)
            return at, count if is_comment else NOT_A_NUMBER
        if text[uint64(at)] | 32 == _E:
            sign = text[at + 1]
            begin = at + 1 + (sign == _MINUS or sign == _PLUS)  # noqa: SIM109
            at, power = _digits(text, begin, 0.0)
            if at == begin:
                return at, NOT_A_NUMBER
            exponent += int(min(power, 999)) * (-1 if sign == _MINUS else 1)
        value *= _POWERS[uint64(exponent + 60)] if -60 <= exponent <= 60 else 10.0 ** float(exponent)
        # A sign may follow at once: some writers leave out the space before a negative number.
        byte = text[uint64(at)]
        if not (value <= MAX_MAGNITUDE and (_separates(byte) or byte == _MINUS or byte == _PLUS)):  # noqa: SIM109
            return at, NOT_A_NUMBER
        if count < len(row):
            row[uint64(count)] = -value if negative else value
        count += 1


@njit(cache=True, nogil=True)
def scan_rows(
    text: np.ndarray, width: int, step: int, frame: int, due: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Scan whole lines, each ending in LF, of which the first non-blank one is frame number `frame`.

    Every row is checked, and the first sound one from frame `due` on, then from each multiple of `step`, is kept.
    Returns the kept rows, their frame numbers, each line's count of values (0 if blank) and the next frame due.
    """
    lines = 0
    for at in range(len(text)):
        lines += text[uint64(at)] == _NEWLINE
    room = min(lines // step + 3, len(text) // (2 * width) + 2)
    values = np.empty((room, width), np.float32)
    numbers = np.empty(room, np.int64)
    counts = np.empty(lines, np.int32)
    at = kept = 0
    for line in range(lines):
        at, counts[line] = _scan_line(text, at, values[kept])
        while text[at] != _NEWLINE:
            at += 1
        at += 1
        if counts[line] == width and frame >= due:
            numbers[kept] = frame
            kept += 1
            due = (frame // step + 1) * step
        frame += counts[line] != 0
    return values[:kept], numbers[:kept], counts, due
