"""Search results as one animated page, and the form in which any page gets its poses."""

import base64
import html
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import NAMES, PARENTS
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import turn
from mocapstyle.results import Hit

PREVIEW_FRAMES = 15 * FPS  # of a card; a longer range shows its beginning
_SIGNATURE = b'<p class="faint">Found with mocapstyle.'
_HEAD_BYTES = 2**16  # within which the signature stands
SKELETON: dict[str, Any] = {
    "crown": NAMES.index("crown"),
    "parents": PARENTS.tolist(),
    "sides": [name.startswith("left") - name.startswith("right") for name in NAMES],
}


def pack_motion(motion: Motion, step: int) -> dict[str, Any]:
    """Every `step`th frame for `figure.js`, setting out towards +Z: joints in millimetres and the pelvis's path."""
    shown = motion[::step]
    start = motion.heading[0]
    joints = np.round(1000 * turn(shown.pose, shown.heading[:, None] - start)).astype("<i2")
    path = turn(shown.root - shown.root[0] * np.array([1, 0, 1]), -start).astype("<f4")
    return SKELETON | {
        "fps": FPS / step,
        "joints": base64.b64encode(joints.tobytes()).decode(),
        "path": base64.b64encode(path.tobytes()).decode(),
    }


def asset(name: str) -> str:
    return files("mocapstyle.export").joinpath(name).read_text(encoding="utf-8")


def is_page(path: Path) -> bool:
    """Whether a file is empty, or a page that `hits_to_page` made."""
    with path.open("rb") as stream:
        start = stream.read(_HEAD_BYTES)
    return not start or _SIGNATURE in start


def hits_to_page(hits: Sequence[Hit], motions: Sequence[Motion], title: str) -> str:
    """Only file names go in, not their folders: the page is made to be sent."""
    cards = [
        vars(hit)
        | {
            "path": Path(hit.path).name,
            "duplicates": [Path(path).name for path in hit.duplicates],
            "motion": pack_motion(motion[:PREVIEW_FRAMES], 2),
        }
        for hit, motion in zip(hits, motions, strict=True)
    ]
    parts = {
        "TITLE": html.escape(title or "mocapstyle results"),
        "STYLE": asset("figure.css"),
        "SCRIPT": asset("figure.js"),
        "HITS": json.dumps(cards, default=vars).replace("<", "\\u003c"),
    }
    return re.sub(r"@(TITLE|STYLE|SCRIPT|HITS)@", lambda found: parts[found[1]], asset("page.html"))
