"""From a path to its clips. Every command that reads a file comes through here."""

from dataclasses import dataclass
from pathlib import Path

from mocapstyle.errors import FileError, MocapError
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import Timing
from mocapstyle.rig.corrections import Corrections
from mocapstyle.rig.load import explain, read_take, require_file, take_to_characters
from mocapstyle.video import is_video


@dataclass(frozen=True, eq=False)
class LoadedClip:
    """One character in one take."""

    take: str  # empty in a format whose takes have no names
    character: int
    rig: str
    motion: Motion
    timing: Timing
    notes: tuple[str, ...]


def load_clips(path: Path, corrections: Corrections) -> list[LoadedClip]:
    """Every clip of an animation file; at least one. A `FileError` gives the reason alone, without the path."""
    take = read_take(path, corrections)
    rig = take.skeleton.rig
    try:
        characters = take_to_characters(take, corrections)
    except FileError as error:
        error.rig = rig
        raise
    return [LoadedClip("", number, rig, each.motion, each.timing, each.notes) for number, each in enumerate(characters)]


def load_clip(file: Path | str, corrections: Corrections, take: str | None = None, character: int = 0) -> LoadedClip:
    """One clip of an animation file or video that the user named. An error gives the path and a remedy.

    Without a `take`, it is the file's first.
    """
    path = require_file(file)
    if is_video(path):
        from mocapstyle.video.load import film_to_character, read_film

        person = film_to_character(read_film(path), character)
        return LoadedClip("", character, "video", person.motion, person.timing, person.notes)
    try:
        clips = load_clips(path, corrections)
    except FileError as error:
        raise explain(path, error) from None
    if not 0 <= character < len(clips):
        raise MocapError(f"{path} has no character {character}; choose from 0 to {len(clips) - 1}")
    return clips[character]
