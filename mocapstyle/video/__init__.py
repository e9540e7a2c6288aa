"""From a video of a person to a Motion. The estimator needs the `video` extra; `is_video` does not."""

from pathlib import Path

SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".3gp", ".gif")


def is_video(path: Path | str) -> bool:
    return str(path).lower().endswith(SUFFIXES)
