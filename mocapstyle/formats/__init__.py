"""Read and write animation files. A file's suffix chooses its format.

To add a format, write a module with `read_takes(path, select) -> list[Take]` and name it in `READERS`. Readers are
imported when first used, so that listing a folder needs no NumPy.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits

if TYPE_CHECKING:
    from mocapstyle.formats.take import Selection, Take

READERS = {".bvh": "bvh.read"}
SUFFIXES = tuple(READERS)


def is_animation(name: str) -> bool:
    """Whether a file of this name is in a format that we read."""
    return name.lower().endswith(SUFFIXES)


def strip_suffix(name: str) -> str:
    """A file's name or path without the suffix of its format."""
    return name.rpartition(".")[0] if is_animation(name) else name


def _suffix(path: Path) -> str:
    """Unlike `Path.suffix`, also of a file whose whole name is `.bvh`."""
    return "." + path.name.rpartition(".")[2].lower()


def read_takes(path: Path, select: "Selection") -> "list[Take]":
    """Every take of a file, in the file's order; at least one. A file of an unknown suffix is tried as BVH."""
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise FormatError(f"the file is larger than the limit of {limits.MAX_FILE_BYTES >> 30} GB")
    reader = import_module(f"{__name__}.{READERS.get(_suffix(path), READERS['.bvh'])}")
    return reader.read_takes(path, select)
