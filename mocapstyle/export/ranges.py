"""Cut a range out of a take, on its own rig."""

from dataclasses import replace
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.formats.bvh.read import read_bvh
from mocapstyle.formats.bvh.write import take_to_text
from mocapstyle.rig.corrections import Correction, Corrections

RANGE_SUFFIX = ".bvh"


def range_name(path: str, take: str, start: int, end: int) -> str:
    """A file name for what `cut_range` gives."""
    return f"{Path(path).stem}_{start}-{end}{RANGE_SUFFIX}"


def cut_range(path: str, take: str, start: int, end: int, corrections: Corrections) -> bytes:
    """Source frames `start` to `end` of a take as a BVH file, at the frame rate that its rig is corrected to."""
    source = read_bvh(path, lambda skeleton, fps: range(start, end))
    if not 0 <= start < end <= source.frames or not len(source.values):
        raise MocapError(f"{path} has no frames {start}:{end}; if it has changed, run `mocapstyle index`")
    fps = corrections.get(source.skeleton.rig, Correction()).fps or source.fps
    return take_to_text(replace(source, fps=fps, frames=end - start, numbers=source.numbers - start)).encode()
