"""Cut a range out of a take, on its own rig."""

import re
from dataclasses import replace
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.formats import read_takes
from mocapstyle.formats.bvh.convert import take_to_bvh
from mocapstyle.formats.bvh.write import take_to_text
from mocapstyle.loading import choose_take, explained
from mocapstyle.rig.corrections import Correction, Corrections

RANGE_SUFFIX = ".bvh"
MAX_TAKE_BYTES = 80  # of a take's name in a file's name


def range_name(path: str, take: str, start: int, end: int) -> str:
    """A file name for what `cut_range` gives. A take's name may hold anything, so only its words are used."""
    words = "_".join(re.findall(r"[\w-]+", take)).encode()[:MAX_TAKE_BYTES].decode(errors="ignore")
    return "_".join(filter(None, (Path(path).stem, words, f"{start}-{end}{RANGE_SUFFIX}")))


def cut_range(path: str, take: str, start: int, end: int, corrections: Corrections) -> bytes:
    """Source frames `start` to `end` of a take as a BVH file, at the frame rate that its rig is corrected to."""
    with explained(path):
        source = choose_take(path, read_takes(Path(path), lambda skeleton, fps: range(max(start, 0), end)), take)
        if not 0 <= start < end <= source.frames or not len(source.numbers):
            raise MocapError(f"{path} has no frames {start}:{end}; if it has changed, run `mocapstyle index`")
        cut = take_to_bvh(source)
    fps = corrections.get(source.skeleton.rig, Correction()).fps or source.fps
    return take_to_text(replace(cut, fps=fps, frames=end - start, numbers=cut.numbers - start)).encode()
