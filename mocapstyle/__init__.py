"""Index BVH motion capture, search it by example and tag style and performer."""

__version__ = "0.1.0"
