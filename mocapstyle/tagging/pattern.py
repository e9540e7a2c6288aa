"""Labels from the names of files and folders."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from mocapstyle.errors import UsageError
from mocapstyle.formats import strip_suffix
from mocapstyle.tagging.rows import Row, tidy

MAX_WILDCARDS = 8  # each multiplies the time that a match may take


def pattern_rows(pattern: str, paths: Iterable[str]) -> tuple[list[Row], list[str]]:
    """Match a pattern such as `{style}_{action}_*` or `{performer}/*` with the end of each path, less its suffix.

    Returns the rows, and the paths that do not match.
    """
    pattern = unicodedata.normalize("NFC", strip_suffix(pattern.replace("\\", "/")))
    pieces = re.split(r"\{([^{}]+)\}", pattern)
    kinds = [tidy(kind).lower() for kind in pieces[1::2]]
    literals = pieces[::2]
    is_well_formed = kinds and len(set(kinds)) == len(kinds) and not re.search("[{}]", "".join(literals))
    if not is_well_formed or len(kinds) + pattern.count("*") > MAX_WILDCARDS:
        raise UsageError("a pattern has one to eight of {kind} and *, each kind once, such as '{style}_{action}_*'")
    expressions = (re.escape(piece).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") for piece in literals)
    matcher = re.compile("([^/]+?)".join(expressions), re.IGNORECASE)
    depth = "".join(literals).count("/") + 1
    rows = []
    unmatched = []
    for path in paths:
        tail = unicodedata.normalize("NFC", "/".join(Path(path).parts[-depth:]))
        if found := matcher.fullmatch(strip_suffix(tail)):
            labels = {kind: tidy(label) for kind, label in zip(kinds, found.groups(), strict=True) if tidy(label)}
            rows.append(Row(path, labels, where=path))
        else:
            unmatched.append(path)
    return rows, unmatched
