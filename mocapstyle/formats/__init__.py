"""Read and write animation files. A file's suffix chooses its format."""

SUFFIXES = (".bvh",)


def is_animation(name: str) -> bool:
    """Whether a file of this name is in a format that we read."""
    return name.lower().endswith(SUFFIXES)


def strip_suffix(name: str) -> str:
    """A file's name or path without the suffix of its format."""
    return name.rpartition(".")[0] if is_animation(name) else name
