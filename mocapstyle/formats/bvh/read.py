"""Read a BVH file in blocks, so that memory follows the rows kept and not the size of the file."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats.bvh import limits
from mocapstyle.formats.bvh.header import Header, parse_header
from mocapstyle.formats.bvh.scan import NOT_A_NUMBER, scan_rows
from mocapstyle.formats.bvh.take import Take

BLOCK_BYTES = 4 * 2**20
MAX_DAMAGED_SHARE = 0.1


def read_bvh(path: Path | str, step: Callable[[Header], int] = lambda header: 1, keep: range | None = None) -> Take:
    """Read a file, keeping one row in every `step(header)`, and only among the frames of `keep` if given."""
    if Path(path).stat().st_size > limits.MAX_FILE_BYTES:
        raise FormatError(f"the file is larger than the limit of {limits.MAX_FILE_BYTES >> 30} GB")
    with Path(path).open("rb") as stream:
        return stream_to_take(stream, step, keep)


def stream_to_take(
    stream: BinaryIO, step: Callable[[Header], int] = lambda header: 1, keep: range | None = None
) -> Take:
    blocks = _blocks(stream)
    first = next(blocks, b"")
    header = parse_header(first)
    line = first.count(b"\n", 0, header.size) + 1
    return _read_rows(header, chain([first[header.size :]], blocks), step(header), line, keep)


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Runs of whole lines that end in LF."""
    rest = b""
    block = stream.read(BLOCK_BYTES)
    while block:
        following = stream.read(BLOCK_BYTES)
        if block.endswith(b"\r") and following.startswith(b"\n"):
            block = block[:-1]
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        block = rest + block
        if not following:
            yield block if block.endswith(b"\n") else block + b"\n"
            return
        end = block.rfind(b"\n") + 1
        rest = block[end:]
        if len(rest) > limits.MAX_LINE_BYTES:
            raise FormatError(f"a line is longer than the limit of {limits.MAX_LINE_BYTES >> 20} MB")
        yield block[:end]
        block = following


def _read_rows(header: Header, blocks: Iterable[bytes], step: int, first_line: int, keep: range | None) -> Take:
    channels = width = header.skeleton.width
    values, numbers, counts = [], [], []
    frames = due = held = damaged = 0
    line = first_line
    for block in blocks:
        if b"," in block and b"." not in block and not re.search(rb",[^\s,;]*,|,[ \t]", block):
            block = block.replace(b",", b".")  # a decimal comma
        text = np.frombuffer(block, np.uint8)
        rows, kept, found, next_due = scan_rows(text, width, step, frames, due)
        if frames == 0 and not len(rows) and (usual := _usual_count(found)) > width:
            width = usual  # some writers pad every row with zeros
            rows, kept, found, next_due = scan_rows(text, width, step, frames, due)
        if rows[:, channels:].any():
            raise FormatError(f"line {line + np.argmax(found == width)}: {_fault(width, channels)}")
        if (found == NOT_A_NUMBER).any() and (again := re.search(rb"(?im)^[ \t]*hierarchy", block)):
            line += block.count(b"\n", 0, again.start())
            raise FormatError(f"line {line}: a second HIERARCHY follows the rows; save each take as a file of its own")
        if keep is not None:
            wanted = (kept >= keep.start) & (kept < keep.stop)
            rows, kept = rows[wanted], kept[wanted]
        filled = np.flatnonzero(found)
        values.append(rows[:, :channels])
        numbers.append(kept)
        counts.append(np.stack([line + filled, found[filled]], axis=1)[found[filled] != width])
        frames, due, held, line = frames + len(filled), next_due, held + rows.size, line + len(found)
        damaged += len(counts[-1])
        if frames > 10_000 and damaged > frames / 2:
            break  # refused below, without reading gigabytes of the same
        if frames > limits.MAX_SECONDS * header.fps:
            raise FormatError(f"the take is longer than the limit of {limits.MAX_SECONDS // 3600} hours")
        if held > limits.MAX_VALUES:
            raise FormatError(f"the take holds more than the limit of {limits.MAX_VALUES:,} values; split it")
    if frames == 0:
        raise FormatError("the file has no frames: it holds a skeleton only")
    notes = _damage_notes(np.concatenate(counts), frames, channels)
    if width != channels:
        notes.append(f"every row ends in {width - channels} zeros that belong to no channel; they were ignored")
    if header.declared_frames not in (None, frames):
        notes.append(f"Frames says {header.declared_frames}, but the file has {frames} rows")
    return Take(header.skeleton, header.fps, frames, np.concatenate(values), np.concatenate(numbers), tuple(notes))


def _usual_count(counts: np.ndarray) -> int:
    sizes, times = np.unique(counts[counts > 0], return_counts=True)
    return int(sizes[times.argmax()]) if len(sizes) else 0


def _fault(count: int, channels: int) -> str:
    if count == NOT_A_NUMBER:
        return "a value is not a number, or is absurdly large"
    return f"the row has {count} values, but the hierarchy has {channels} channels"


def _damage_notes(damaged: np.ndarray, frames: int, channels: int) -> list[str]:
    """`damaged` is (rows, 2): the line and count of values of each bad row. Too many of them make an error."""
    if not len(damaged):
        return []
    first = f"line {damaged[0, 0]}: {_fault(damaged[0, 1], channels)}"
    if len(damaged) > max(MAX_DAMAGED_SHARE * frames, min(5, frames // 2)):
        raise FormatError(f"{first} ({len(damaged)} of {frames} rows are damaged)")
    return [f"{first}; left out {len(damaged)} damaged row{'s' if len(damaged) > 1 else ''} of {frames}"]
