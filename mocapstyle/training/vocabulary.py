"""One vocabulary for the corpus's labels. Actions found in descriptions are model-labelled, by these rules."""

import re

from mocapstyle.tagging.stock import OTHER
from mocapstyle.tagging.words import SYNONYMS

STYLES = ("neutral", "old", "sad", "angry", "happy", "childlike", "proud", "tired", "feminine", "masculine", "active")
_ACTIONS = {
    "walk": r"walk|^sneak|march|clumsy",
    "run": r"\brun|jog|dash",
    "jump": r"jump|hop|leap",
    "kick": r"kick|roundhouse|crescent|geri",
    "punch": r"punch|\bjab|\bhook|uppercut|backfist|cross (left|right)|boxing|oiduki",
    "dance": r"danc",
    "wave": r"wave|bye",
    "idle": r"^stand$|^sway$|look around",
    "crouch": r"crouch|squat",
    "lie": r"\blie|liedown",
    "crawl": r"crawl",
    "bow": r"\bbow\b",
    "reach": r"raise-up|grabhigh",
    "pickup": r"pick ?up|lift box|box lift|put down|deposit|scoop",
    "skip": r"skip",
    "sidestep": r"side ?step",
}
_UNCLEAR = (
    r"unknown|martial|empi|gedan|heian|syutou|capoeira|human subject|vacation|joy|happy|range of"
    r"|motorcycle|climb|stroke|swim|free style|butterfly"
)


def merged(label: str) -> str:
    """The main word for a label that has synonyms."""
    return SYNONYMS.get(label, label)


def style_of(row: dict[str, str]) -> str | None:
    """A word of STYLES, OTHER for another style, or None if the clip has no style label."""
    label = row.get("style") or row.get("mood")
    if label is None:
        return None
    return merged(label) if merged(label) in STYLES else OTHER


def actions_of(row: dict[str, str]) -> set[str]:
    """Every action that the clip's label names; {OTHER} if it names none of ours, and nothing if it does not say."""
    text = "dance" if "mood" in row else (row.get("action") or row.get("description", "")).lower()
    if not text or re.search(_UNCLEAR, text):
        return set()
    return {action for action, pattern in _ACTIONS.items() if re.search(pattern, text)} or {OTHER}
