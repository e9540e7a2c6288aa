"""What joint names suggest. They only tip close calls: the mapper works without them."""

import re
from functools import lru_cache

_ROLES = {
    "elbow": r"elbow|fore_?arm|low?(er)?_?arm|radius|ひじ|肘",
    "wrist": r"wrist|hand(?!_?(index|mid|ring|pinky|thumb))|手首",
    "knee": r"knee|shin|calf|tibia|low?(er)?_?leg|ひざ|膝",
    "ankle": r"ankle|foot|足首",
    "head": r"head(?![ _.]?(top|end|nub|null|tip))|頭(?!先)",
}
_HELPER = re.compile(r"twist|roll|捩")
_SIDES = {
    sign: re.compile(rf"(?i:{word}|{kanji})|(?<![A-Za-z])[{word[0]}{word[0].upper()}](?![a-z])")
    for sign, word, kanji in ((1, "left", "左"), (-1, "right", "右"))
}


@lru_cache(maxsize=4096)
def suggests(words: str, role: str) -> bool:
    """Whether one of these lower-case names is a usual one for `role`."""
    return any(re.search(_ROLES[role], word) and not _HELPER.search(word) for word in words.split())


@lru_cache(maxsize=4096)
def side(name: str) -> int:
    """1 for a name that says left, -1 for right, else 0."""
    return sum(sign for sign, pattern in _SIDES.items() if pattern.search(name))
