"""Ask a rig's other clips which way is up, when a file's one take leaves it in doubt."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from mocapstyle.errors import FileError
from mocapstyle.formats import is_shadow, read_takes
from mocapstyle.formats.take import Skeleton
from mocapstyle.rig.characters import MappedRig, frames_to_resample

MAX_FILES = 40  # that are opened, in order of name
MAX_FILE_BYTES = 32 * 2**20
ENOUGH_VOTES = 5
MIN_MAJORITY = 0.75


def neighbours_up(path: Path, rig: str) -> str | None:
    """The up axis on which the clear clips of this rig in the same folder agree, if they do."""
    return _vote(path.parent, path.suffix.lower(), rig, path.parent.stat().st_mtime_ns)


@lru_cache(maxsize=64)  # the time in the key changes whenever a file comes or goes
def _vote(folder: Path, suffix: str, rig: str, changed: int) -> str | None:
    def select(skeleton: Skeleton, fps: float) -> range:
        if skeleton.rig != rig:
            raise FileError("it is on another rig")
        return frames_to_resample({})(skeleton, fps)

    paths = []
    with suppress(OSError):
        visible = (each for each in folder.iterdir() if not is_shadow(each.name))
        paths = sorted(each for each in visible if each.suffix.lower() == suffix)
    votes: Counter[str] = Counter()
    for path in paths[:MAX_FILES]:
        with suppress(FileError, OSError):
            if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                votes.update(MappedRig(read_takes(path, select), {}).clear_ups[:1])
        if votes.total() >= ENOUGH_VOTES:
            break
    return next((up for up, count in votes.items() if count >= MIN_MAJORITY * votes.total()), None)
