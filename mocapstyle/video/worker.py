"""Start the estimator's process early, so that it works while this one is still loading its libraries."""

import os
from collections.abc import Iterable
from concurrent.futures import Future
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mocapstyle.parallel import process_pool
from mocapstyle.video import is_video


def has_extra() -> bool:
    return all(map(find_spec, ("av", "ai_edge_litert", "platformdirs")))


def _track(path: Path) -> Any:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the runtime chatters on standard error
    from mocapstyle.video.track import track_people

    return track_people(path)


@lru_cache(maxsize=4)  # the web app asks about one video again and again
def _start(path: Path, size: int, mtime: int) -> Future[Any]:
    pool = process_pool(1)
    future = pool.submit(_track, path)
    future.add_done_callback(lambda _: pool.shutdown(wait=False))
    return future


def tracks_of(path: Path) -> Any:
    """What `track_people` returns. A failure is not remembered, as its cause may pass."""
    status = path.stat()
    try:
        return _start(path, status.st_size, status.st_mtime_ns).result()
    except Exception:
        _start.cache_clear()
        raise


def start_first_video(paths: Iterable[Path | str]) -> None:
    for path in (Path(path).expanduser().resolve() for path in paths if is_video(path)):
        if path.is_file() and has_extra():
            _start(path, path.stat().st_size, path.stat().st_mtime_ns)
            return
