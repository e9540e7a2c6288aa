"""The decorator for compiled loops: cached on disk, and free of the GIL so that threads can run them side by side."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash
from numpy.typing import DTypeLike

_CHECKED_UP_TO = (0, 68)  # the newest Numba whose private parts are known to work as they are used here


def _load_without_compiler(store: Any) -> Callable[[Any, Any], Any]:
    """Numba imports its whole compiler, and SciPy, before it loads cached machine code that needs neither. That would
    be a third of a search's time."""
    from numba.core.runtime import rtsys

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with store._guard_against_spurious_io_errors():
            return store._load_overload(signature, context)

    return load


@cache
def _shared_sources() -> str:
    """Numba compiles a loop again when its own file changes, but not when a loop or constant that it took in does."""
    folders = (Path(__file__).with_name(name) for name in ("motion", "images", "gait"))
    return xxhash.xxh3_64_hexdigest(
        b"".join(path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    )


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        if hasattr(dispatcher, "_cache") and numba.version_info.short <= _CHECKED_UP_TO:
            dispatcher._cache.load_overload = _load_without_compiler(dispatcher._cache)
            index = dispatcher._cache._cache_file
            index._source_stamp = index._source_stamp, _shared_sources()
        return dispatcher

    return decorate


def subroutine(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For a function that only compiled code calls. It is cached as part of its callers."""
    return numba.njit(error_model="numpy", **options)


def plain(values: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Contiguous, writable and of one type: a loop is compiled again for every other kind of array that it meets."""
    values = np.asarray(values, dtype, order="C")
    return values if values.flags.writeable else values.copy()
