"""One writer at a time. The system releases the lock when its holder dies."""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mocapstyle.errors import MocapError


class BusyError(MocapError):
    """Another writer holds the lock."""


@contextmanager
def writer_lock(folder: Path, job: str) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(folder / "writer.lock")
    holder = folder / "writer.txt"
    try:
        lock.acquire(timeout=0.3)
    except filelock.Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text(encoding="utf-8") or who
        raise BusyError(f"the index at {folder} is being changed by {who}; wait for it to finish") from None
    try:
        since = time.strftime("%Y-%m-%d %H:%M")
        holder.write_text(f"`{job}` (process {os.getpid()} on {platform.node()}, since {since})", encoding="utf-8")
        yield
    finally:
        lock.release()
