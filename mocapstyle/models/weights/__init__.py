"""The shipped weights."""

from pathlib import Path

WEIGHTS = Path(__file__).parent
FEATURES_VERSION = 1  # raise it when the hand-made features change; indexes then embed their poses again
DERIVED_VERSION = 1  # raise it when the same vectors would give other tags or another style embedding


def release_stamp() -> str:
    """Changes whenever this installation may embed or tag differently, and costs no reading of weights."""
    times = [path.stat().st_mtime_ns for path in sorted(WEIGHTS.glob("*.safetensors"))]
    return f"{FEATURES_VERSION} {DERIVED_VERSION} {times}"
