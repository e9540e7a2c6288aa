"""Former names. `mocapstyle.loading` and `mocapstyle.rig.characters` replace them."""

from pathlib import Path

from mocapstyle.errors import FileError
from mocapstyle.formats import read_takes
from mocapstyle.formats.take import Take
from mocapstyle.loading import LoadedClip, explain, load_clips, require_file
from mocapstyle.rig.characters import Character, frames_to_resample, take_to_characters
from mocapstyle.rig.corrections import Corrections

__all__ = ["Character", "load_characters", "read_take", "take_to_characters"]


def read_take(path: Path, corrections: Corrections) -> Take:
    return read_takes(path, frames_to_resample(corrections))[0]


def load_characters(path: Path | str, corrections: Corrections | None = None) -> list[LoadedClip]:
    path = require_file(path)
    try:
        return load_clips(path, corrections or {})
    except FileError as error:
        raise explain(path, error) from None
