"""The shipped weights."""

import os
from pathlib import Path

WEIGHTS = Path(__file__).parent
FEATURES_VERSION = 3  # raise it when the hand-made features change; indexes then embed their poses again
DERIVED_VERSION = 6  # raise it when the same vectors would give other tags or other derived files


def stock_enabled() -> bool:
    """The stock taggers of style and emotion learnt from research-only data; MOCAPSTYLE_STOCK=off leaves them out."""
    return os.environ.get("MOCAPSTYLE_STOCK", "on").strip().lower() not in ("off", "0", "no", "false")


def tagging_id() -> str:
    """Names all that decides tags and embeddings once the vectors are made."""
    stock = (WEIGHTS / "stock.safetensors").stat().st_size if stock_enabled() else 0
    return f"{DERIVED_VERSION}-{stock:x}"


def release_stamp() -> str:
    """Changes whenever this installation may embed or tag differently, and costs no reading of weights."""
    times = [path.stat().st_mtime_ns for path in sorted(WEIGHTS.glob("*.safetensors"))]
    return f"{FEATURES_VERSION} {tagging_id()} {times}"
