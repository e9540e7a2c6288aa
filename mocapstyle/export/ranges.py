"""Cut a range out of a BVH file, on its own rig."""

from dataclasses import replace
from pathlib import Path

from mocapstyle.bvh.read import read_bvh
from mocapstyle.bvh.write import take_to_text
from mocapstyle.errors import MocapError


def range_name(path: str, start: int, end: int) -> str:
    return f"{Path(path).stem}_{start}-{end}.bvh"


def cut_range(path: str, start: int, end: int) -> bytes:
    take = read_bvh(path, keep=range(start, end))
    if not 0 <= start < end <= take.frames or not len(take.values):
        raise MocapError(f"{path} has no frames {start}:{end}; if it has changed, run `mocapstyle index`")
    return take_to_text(replace(take, frames=end - start, numbers=take.numbers - start)).encode()
