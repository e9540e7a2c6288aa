"""How long jobs report their progress. The library never prints."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # the stage, the amount done, the whole amount


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
