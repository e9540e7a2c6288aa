"""The decorator for compiled loops: cached on disk, and free of the GIL so that threads can run them side by side."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike

_CHECKED_UP_TO = (0, 68)  # the newest Numba on which `_load_without_compiler` is known to be sound


def _load_without_compiler(cache: Any) -> Callable[[Any, Any], Any]:
    """Numba imports its whole compiler, and SciPy, before it loads cached machine code that needs neither. That would
    be a third of a search's time."""
    from numba.core.runtime import rtsys

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    return load


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        if hasattr(dispatcher, "_cache") and numba.version_info.short <= _CHECKED_UP_TO:
            dispatcher._cache.load_overload = _load_without_compiler(dispatcher._cache)
        return dispatcher

    return decorate


def plain(values: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Contiguous, writable and of one type: a loop is compiled again for every other kind of array that it meets."""
    values = np.asarray(values, dtype, order="C")
    return values if values.flags.writeable else values.copy()
