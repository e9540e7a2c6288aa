"""One character from a file that the user named, BVH or video."""

from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.operations.context import Context
from mocapstyle.rig.load import Character, load_characters, require_file
from mocapstyle.video import is_video


def load_character(context: Context, file: Path | str, number: int) -> Character:
    path = require_file(file)
    if is_video(path):
        from mocapstyle.video.load import film_to_character, read_film

        character = film_to_character(read_film(path), number)
    else:
        characters = load_characters(path, context.corrections())
        if not 0 <= number < len(characters):
            raise MocapError(f"{path} has no character {number}; choose from 0 to {len(characters) - 1}")
        character = characters[number]
    for note in character.notes:
        context.warn(f"note: {path}: {note}")
    return character
