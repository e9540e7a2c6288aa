"""Run ufbx in processes of its own, so that a crash or a hang costs only the file that caused it.

Starting one takes as long as reading a small file, so each serves several files in turn. It never frees a scene (see
`bake.py`), and is therefore retired once it has read a few megabytes.
"""

import atexit
import json
import math
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mocapstyle.errors import MocapError, ReaderFailedError

PROGRAM = Path(__file__).with_name("bake.py")
RETIRE_BYTES = 12 * 2**20

# What one file may use: so much for any file, and more for a large one.
BASE_SECONDS = 20
SECONDS_A_MEGABYTE = 1
BASE_BYTES = 2**30
BYTES_A_BYTE = 32


class _Worker:
    def __init__(self) -> None:
        library = find_spec("ufbx")
        if library is None or library.origin is None:
            raise MocapError("reading FBX needs the ufbx package; install mocapstyle again")
        # Without the `site` module, which would double its start-up time, the process must be told where ufbx is.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-S", "-P", str(PROGRAM)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": str(Path(library.origin).parents[1])},
        )
        self.bytes_read = 0

    def ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """None if the process died."""
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            return json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            return None

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._process.stdout.close()
        self._process.wait()


_idle: defaultdict[int, list[_Worker]] = defaultdict(list)  # by process, as a forked one must not use its parent's


@atexit.register
def stop_idle_workers() -> None:
    for worker in _idle.pop(os.getpid(), []):
        worker.stop()


def _take_worker() -> _Worker:
    try:
        return _idle[os.getpid()].pop()
    except IndexError:
        return _Worker()


def bake(path: Path, keys: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """The description of the file that `bake.py` gives, with its keys written to `keys`. Safe from any thread."""
    with path.open("rb") as stream:  # a file that cannot be opened is an OSError, as with the other readers
        size = stream.seek(0, os.SEEK_END)
    seconds = math.ceil(BASE_SECONDS + SECONDS_A_MEGABYTE * size / 2**20)
    limits = {"seconds": seconds, "bytes": BASE_BYTES + BYTES_A_BYTE * size}
    request = settings | limits | {"path": str(path.absolute()), "keys": str(keys.absolute())}
    worker = _take_worker()
    while True:
        was_used = worker.bytes_read > 0
        worker.bytes_read += size + 1
        start = time.monotonic()
        answer = None
        try:
            answer = worker.ask(request)
        finally:
            succeeded = answer is not None and "error" not in answer
            if succeeded and worker.bytes_read < RETIRE_BYTES:
                _idle[os.getpid()].append(worker)
            else:
                worker.stop()
        if answer is None and time.monotonic() - start >= seconds:
            raise ReaderFailedError(f"the FBX reader did not finish it within the limit of {seconds} seconds")
        if was_used and not succeeded:
            worker = _Worker()  # an earlier file, or the wait since, may be the cause
        elif answer is None:
            raise ReaderFailedError("the FBX reader crashed on it")
        else:
            return answer
