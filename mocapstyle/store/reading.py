"""Read many files at once into motions and drafts. One bad file, or one dead worker, never stops the rest."""

from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mocapstyle.errors import CorrectionError, MocapError
from mocapstyle.models.device import cores
from mocapstyle.models.embed import Draft, motion_to_draft
from mocapstyle.models.model import Model
from mocapstyle.parallel import process_pool, submit_ahead
from mocapstyle.rig.corrections import Corrections
from mocapstyle.rig.load import Character, read_take, take_to_characters
from mocapstyle.store.files import file_digest
from mocapstyle.store.walk import Found

BYTES_AHEAD = 512 * 2**20  # of files being read at once
HEAVY_BYTES = 4 * 2**20
MAX_CPU_READERS = 6  # each process takes 150 MB


@dataclass(eq=False)
class Reading:
    file: Found
    digest: str = ""
    rig: str = ""
    characters: list[Character] = field(default_factory=list)
    reason: str = ""  # why the file is skipped
    passing: bool = False  # the reason may not hold next time, so it is not remembered


def read_file(file: Found, corrections: Corrections, model: Model) -> tuple[Reading, list[Draft]]:
    reading, path = Reading(file), Path(file.path)
    try:
        try:
            take = read_take(path, corrections)
            reading.rig = take.skeleton.rig
            reading.characters, reading.digest = take_to_characters(take, corrections), file_digest(path)
        except MocapError as error:
            reading.reason, reading.passing = str(error), isinstance(error, CorrectionError)
        status = path.stat()
        if (status.st_size, status.st_mtime_ns) != (file.size, file.mtime):
            return Reading(file, reason="it changed while it was being read; index again", passing=True), []
        return reading, [motion_to_draft(character.motion, model) for character in reading.characters]
    except OSError as error:
        return Reading(file, reason=f"cannot be read: {error.strerror}", passing=True), []
    except Exception as error:
        return Reading(file, reason=f"mocapstyle failed on it ({error!r}); please report this", passing=True), []


def _readers(files: Sequence[Found], device: str) -> int:
    """On a CPU the network needs most of the cores, unless the files are so large that reading is the greater task."""
    if device != "cpu":
        return cores()
    is_heavy = sum(file.size for file in files) > HEAVY_BYTES * len(files)
    return min(cores() if is_heavy else max(cores() // 2, 1), MAX_CPU_READERS)


def uses_processes(files: int, workers: int) -> bool:
    """Threads start at once, but share one interpreter. With many cores or files, processes soon repay their start."""
    return workers > 1 and files >= max(2000 / workers, 100)


def read_files(
    files: Sequence[Found], corrections: Corrections, model: Model, workers: int | None, device: str
) -> Generator[tuple[Reading, list[Draft]], None, None]:
    """A result for each file, in order. Without `workers`, they are as many as suit the network's `device`."""
    workers = workers or _readers(files, device)
    work = partial(read_file, corrections=corrections, model=model)
    in_processes = uses_processes(len(files), workers)
    least = BYTES_AHEAD / (16 * workers)
    done, suspect = 0, False
    while done < len(files):
        # After a worker has died, the next file is tried alone, to learn whether it is the cause.
        pool: Executor = process_pool(1 if suspect else workers) if in_processes else ThreadPoolExecutor(workers)
        try:
            batch = files[done : done + 1] if suspect else files[done:]
            for _, future in submit_ahead(pool, work, batch, BYTES_AHEAD, lambda file: max(file.size, least)):
                yield future.result()
                done += 1
            suspect = False
        except BrokenExecutor:
            if suspect:
                yield (
                    Reading(
                        files[done], reason="the process reading it died, perhaps for lack of memory", passing=True
                    ),
                    [],
                )
                done += 1
            suspect = not suspect
        finally:
            pool.shutdown()
