"""Between float32 and the float16 in which poses and vectors are stored. NumPy converts one value at a time, which
would take as long as aligning them."""

import numpy as np

from mocapstyle.compiled import compiled, plain

_SHIFT = np.float32(2.0**112)  # between the two formats' exponents


def widen(halves: np.ndarray) -> np.ndarray:
    """Finite float16 values as float32."""
    out = np.empty(halves.shape, np.float32)
    widen_into(out.ravel(), bits_of(halves).ravel())
    return out


def bits_of(halves: np.ndarray) -> np.ndarray:
    """As compiled code takes float16: as integers and, like a mapped file, read-only."""
    bits = np.ascontiguousarray(halves).view(np.int16)
    bits.flags.writeable = False
    return bits


def narrow(values: np.ndarray) -> np.ndarray:
    """To the nearest finite float16."""
    return _narrow(plain(values).ravel()).view(np.float16).reshape(values.shape)


@compiled()
def widen_into(out: np.ndarray, bits: np.ndarray) -> None:
    for n in range(len(out)):
        out[n] = np.int32((np.int32(bits[n]) << 13) & ~0x70000000).view(np.float32) * _SHIFT


@compiled()
def _narrow(values: np.ndarray) -> np.ndarray:
    out = np.empty(len(values), np.int16)
    for n in range(len(values)):
        bits = np.float32(values[n] / _SHIFT).view(np.int32)
        size = int(bits & 0x7FFFFFFF)
        out[n] = min((size + 0xFFF + (size >> 13 & 1)) >> 13, 0x7BFF) | (bits >> 16 & 0x8000)
    return out
