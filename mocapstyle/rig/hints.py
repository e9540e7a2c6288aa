"""What joint names suggest. They tip close calls and rule out the absurd, but the mapper works without them."""

import re
from functools import lru_cache

_ROLES = {
    "elbow": r"elbow|fore_?arm|low?(er)?_?arm|radius|ひじ|肘",
    "wrist": r"wrist|hand(?!_?(index|mid|ring|pinky|thumb))|手首",
    "knee": r"knee|shin|calf|tibia|low?(er)?_?leg|ひざ|膝",
    "ankle": r"ankle|foot|足首",
    "head": r"head(?![ _.]?(top|end|nub|null|tip))|頭(?!先)",
    "shoulder": r"shoulder|up(per)?_?arm|humerus",
    "hip": r"thigh|up(per)?_?leg|femur",
    "thumb": r"thumb|親指",
    "toe": r"toe|つま先",
}
_HELPER = re.compile(r"twist|roll|捩")
_SIDES = {
    sign: re.compile(rf"(?i:{word}|{kanji})|(?<![A-Za-z])[{word[0]}{word[0].upper()}](?![a-z])")
    for sign, word, kanji in ((1, "left", "左"), (-1, "right", "右"))
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CONTROL_WORDS = frozenset({"ik", "ctl", "ctrl", "control", "controller", "pole", "target", "effector"})
_TIP_WORDS = frozenset({"end", "nub", "tip", "leaf"})
_CACHED_NAMES = 4096


@lru_cache(maxsize=_CACHED_NAMES)
def suggests(words: str, *roles: str) -> bool:
    """Whether one of these lower-case names is a usual one for any of the `roles`."""
    return any(re.search(_ROLES[role], word) and not _HELPER.search(word) for word in words.split() for role in roles)


@lru_cache(maxsize=_CACHED_NAMES)
def side(name: str) -> int:
    """1 for a name that says left, -1 for right, else 0."""
    return sum(sign for sign, pattern in _SIDES.items() if pattern.search(name))


@lru_cache(maxsize=_CACHED_NAMES)
def is_control(name: str) -> bool:
    """Whether the name, less any namespace, is that of an animator's handle, such as `kneeIK.l` or `PoleTarget`."""
    return not _CONTROL_WORDS.isdisjoint(_words(name))


@lru_cache(maxsize=_CACHED_NAMES)
def is_tip(name: str) -> bool:
    """Whether the name is empty, or one that exporters give to the end of a chain, such as `Head_end`."""
    return not name or not _TIP_WORDS.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.rpartition(":")[2])]
