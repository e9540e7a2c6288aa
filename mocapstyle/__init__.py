"""Index BVH motion capture, search it by example and tag style and performer."""

from mocapstyle.choices import TrainingOptions
from mocapstyle.errors import MocapError
from mocapstyle.library import Library

__all__ = ["Library", "MocapError", "TrainingOptions"]
__version__ = "0.2.0"
