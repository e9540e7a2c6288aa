"""Files that appear whole or not at all."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


@contextmanager
def publishing(path: Path) -> Iterator[Path]:
    """A temporary name to write to; on success the file is synced and renamed to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        yield part
        with part.open("r+b") as stream:
            os.fsync(stream.fileno())
        part.replace(path)
        if hasattr(os, "O_DIRECTORY"):  # Windows has no call for this, and journals the rename itself
            folder = os.open(path.parent, os.O_DIRECTORY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    finally:
        part.unlink(missing_ok=True)


def publish(path: Path, data: bytes | memoryview) -> None:
    with publishing(path) as part:
        part.write_bytes(data)


def unused_path(path: Path) -> Path:
    """Claim `path` as a new empty file or, if it is taken, the same with -2, -3 and so on. Nothing is overwritten."""
    path.parent.mkdir(parents=True, exist_ok=True)
    candidate = path
    number = 1
    while True:
        try:
            candidate.touch(exist_ok=False)
        except FileExistsError:
            number += 1
            candidate = path.with_stem(f"{path.stem}-{number}")
        else:
            return candidate
