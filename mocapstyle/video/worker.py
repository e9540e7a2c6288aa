"""Decode and estimate in a process of their own, which can start while this one is still loading its libraries."""

import os
from collections.abc import Iterable
from concurrent.futures import Future
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mocapstyle.parallel import process_pool
from mocapstyle.video import is_video
from mocapstyle.video.models import has_models

STANDARD_ERROR = 2


def has_extra() -> bool:
    return all(map(find_spec, ("av", "ai_edge_litert", "platformdirs")))


def _track(path: Path) -> Any:
    os.dup2(os.open(os.devnull, os.O_WRONLY), STANDARD_ERROR)  # the runtime chatters on standard error
    from mocapstyle.video.track import track_people

    return track_people(path)


@lru_cache(maxsize=4)  # the web app asks about one video again and again
def _start(path: Path, size: int, mtime: int) -> Future[Any]:
    pool = process_pool(1)
    future = pool.submit(_track, path)
    future.add_done_callback(lambda _: pool.shutdown(wait=False))
    return future


def _tracking(path: Path) -> Future[Any]:
    """One job for a video, by whatever link it is named."""
    status = path.stat()
    return _start(path.resolve(), status.st_size, status.st_mtime_ns)


def tracks_of(path: Path) -> Any:
    """What `track_people` returns. A failure is not remembered, as its cause may pass."""
    try:
        return _tracking(path).result()
    except Exception:
        _start.cache_clear()
        raise


def _pictures(path: Path, numbers: list[int]) -> dict[int, Any]:
    from mocapstyle.video.decode import frames_of

    return {number: image for number, (_, image) in enumerate(frames_of(path)) if number in numbers and image}


def pictures_of(path: Path, numbers: list[int]) -> dict[int, Any]:
    """The pictures of these frames, as Pillow images by number."""
    with process_pool(1) as pool:
        return pool.submit(_pictures, path, numbers).result()


def start_first_video(paths: Iterable[Path | str]) -> None:
    """Does nothing if the models have yet to be fetched, as the user must be told of that first."""
    for path in (Path(path).expanduser() for path in paths if is_video(path)):
        if path.is_file() and has_extra() and has_models():
            _tracking(path)
            return
