"""Timers, and the libraries that speed is measured on."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mocapstyle import Library

MOCAPSTYLE = (sys.executable, "-m", "mocapstyle_cli")


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command: object) -> int:
    """Run a command, and return its peak memory in bytes where the system tells."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
    )
    peak = 0
    if hasattr(os, "wait4"):
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, peak = (
            os.waitstatus_to_exitcode(status),
            usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        )
    if process.wait():
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return peak


def command_seconds(*command: object, repeats: int = 1) -> float:
    return seconds(lambda: run(*command), repeats)


@dataclass(frozen=True)
class Indexed:
    name: str
    folder: Path
    library: Library
    seconds: float  # that the first `index` took
    memory: int


def indexed(name: str, folder: Path, work: Path) -> Indexed:
    """Index a folder under `work`, unless an earlier run left it there with its measurements."""
    index, record = work / f"index {name}", work / f"index {name}.json"
    if not record.exists():
        if index.exists():
            sys.exit(f"{index} is from an unfinished run; delete it")
        start = time.perf_counter()
        memory = run(*MOCAPSTYLE, "index", folder, "--index", index, "--device", "cpu")
        record.write_text(json.dumps([time.perf_counter() - start, memory]), encoding="utf-8")
    return Indexed(name, folder, Library(index), *json.loads(record.read_text(encoding="utf-8")))
