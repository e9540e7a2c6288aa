"""Find the skeleton that an AMC file moves. Nothing here needs NumPy."""

import re
from pathlib import Path

SUFFIX = ".asf"
_WORD_END = re.compile(r"[-_. ]|(?<=\D)(?=\d)|$")


def named_skeleton(path: Path) -> Path | None:
    """The ASF file beside it whose name is the longest start of its own: `02.asf` for `02_01.amc`."""
    stem = path.stem
    for end in reversed([found.start() for found in _WORD_END.finditer(stem, 1)]):
        for suffix in (SUFFIX, SUFFIX.upper()):
            if (skeleton := path.with_name(stem[:end] + suffix)).is_file():
                return skeleton
    return None


def skeleton_files(path: Path) -> list[Path]:
    """The skeleton that goes by its name, or else all in its folder. It can be read only if there is just one."""
    if named := named_skeleton(path):
        return [named]
    return sorted(each for each in path.parent.glob("*.[aA][sS][fF]") if each.is_file() and each.name[0] != ".")
