"""Parse the text above the rows of a BVH file."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.bvh.take import CHANNELS, BvhSkeleton
from mocapstyle.formats.rates import period_to_fps
from mocapstyle.formats.text import parse_number, quoted

BINARY_PROBE_BYTES = 1024  # in which a zero byte shows that a file is not text
TITLE_BYTES = 4096  # in which a file without MOTION is searched for any sign of BVH
_CODES = {name.lower(): code for code, name in enumerate(CHANNELS)}
_START = re.compile(r"^[ \t]*(?:hierarchy[ \t]*$|(?:hierarchy[ \t]+)?root\b)", re.I | re.M)
_STATEMENT = re.compile(
    r"""(?P<skip>hierarchy\b | (?:\#|//).*)
      | (?P<kind>root|joint)\b(?P<name>.{0,1000}?)(?=\{[ \t]*(?:offset\b|$)|$)
      | (?P<end>end[ \t_]*site[^{\n]*)
      | (?P<open>\{) | (?P<close>\})
      | offset(?P<offset>(?:\s+[^\s{}]+){3})
      | channels\s+(?P<count>\d{1,6})(?P<channels>(?:\s+[xyz][a-z]+)*)
      | \S+""",
    re.I | re.M | re.X,
)
_MOTION = re.compile(rb"[\n}][ \t]*+motion\b", re.I)
_TIMING = re.compile(rb"[\s:]*(?:frames[ \t:=]*(\S*)\s+)?frame[ \t_]*time[ \t:=]*(\S*)", re.I)


@dataclass(frozen=True)
class Header:
    skeleton: BvhSkeleton
    fps: float
    declared_frames: int | None
    size: int  # in bytes; the rows follow


def parse_header(data: bytes) -> Header:
    """Read the header at the start of `data`, whose lines end in LF."""
    if not data or data.isspace():
        raise FormatError("the file is empty")
    if b"\0" in data[:BINARY_PROBE_BYTES]:
        raise FormatError("the file is not BVH text but binary (such as FBX or a video) or UTF-16")
    motion = _MOTION.search(data, 0, limits.MAX_HEADER_BYTES)
    if motion is None:
        if not re.search(rb"(?i)hierarchy|root", data[:TITLE_BYTES]):
            raise FormatError("not a BVH file: it has no HIERARCHY")
        if len(data) > limits.MAX_HEADER_BYTES:
            raise FormatError(
                f"no MOTION section in the first {limits.MAX_HEADER_BYTES >> 20} MB, the limit for a header"
            )
        raise FormatError("no MOTION section: the file holds a skeleton only, or was cut off")
    skeleton = _parse_skeleton(data[: motion.start() + 1])
    timing = _TIMING.match(data, motion.end())
    line = data.count(b"\n", 0, (timing or motion).end()) + 1
    if timing is None:
        raise FormatError(f"line {line}: MOTION is not followed by Frames and Frame Time")
    seconds = parse_number(timing[2].decode(errors="replace"), f"line {line}: Frame Time")
    if not 1 / limits.MAX_FPS <= seconds <= 1 / limits.MIN_FPS:
        raise FormatError(
            f"line {line}: Frame Time {seconds:g} is outside the limits of {limits.MIN_FPS} to {limits.MAX_FPS} "
            "frames a second"
        )
    declared = parse_number(timing[1].decode(errors="replace"), "Frames") if timing[1] else None
    if declared is not None and not 0 <= declared <= limits.MAX_SECONDS * limits.MAX_FPS:
        raise FormatError(
            f"Frames claims {declared:.0f} frames, beyond the limit of {limits.MAX_SECONDS // 3600} hours"
        )
    return Header(skeleton, period_to_fps(seconds), None if declared is None else int(declared), timing.end())


@dataclass
class _Node:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: tuple[int, ...] = ()


class _Hierarchy:
    """Collects nodes, one statement at a time."""

    def __init__(self) -> None:
        self.nodes: list[_Node] = []
        self.open: list[int] = []
        self.joints = 0
        self.awaits_brace = False

    def add(self, found: re.Match[str]) -> None:
        if found["skip"]:
            return
        if self.awaits_brace != bool(found["open"]):
            raise FormatError("expected '{'" if self.awaits_brace else "'{' with no joint before it")
        self.awaits_brace = False
        if found["open"]:
            self.open.append(len(self.nodes) - 1)
            limits.check_depth(len(self.open))
        elif found["kind"]:
            self.joints += 1
            self._begin(found["name"].strip() or f"joint {self.joints}", root=found["kind"].lower() == "root")
        elif found["end"]:
            self._begin("", root=False)
        elif not self.open:
            raise FormatError(f"{quoted(found[0])} stands outside any joint")
        elif found["close"]:
            self.open.pop()
        elif found["offset"]:
            self.nodes[self.open[-1]].offset = [parse_number(text, "OFFSET") for text in found["offset"].split()]
        elif found["count"]:
            self._set_channels(int(found["count"]), found["channels"].lower().split())
        else:
            raise FormatError(f"unexpected {quoted(found[0])} in the hierarchy")

    def _begin(self, name: str, root: bool) -> None:
        if not root and not self.open:
            raise FormatError("a joint stands outside any ROOT; the braces do not match")
        end_sites = len(self.nodes) - self.joints
        limits.check_joints(max(self.joints, end_sites))
        self.nodes.append(_Node(name, self.open[-1] if self.open else -1))
        self.awaits_brace = True

    def _set_channels(self, count: int, names: list[str]) -> None:
        if unknown := [name for name in names if name not in _CODES]:
            raise FormatError(f"unknown channel {quoted(unknown[0])}")
        if count != len(names) or count > len(CHANNELS):
            raise FormatError(f"CHANNELS says {count} but lists {len(names)}; a joint has at most {len(CHANNELS)}")
        if self.open[-1] != len(self.nodes) - 1:
            raise FormatError("CHANNELS comes after a child joint, so the order of the columns is ambiguous")
        self.nodes[-1].channels = tuple(_CODES[name] for name in names)


@lru_cache(maxsize=32)  # the files of one shoot share their hierarchy
def _parse_skeleton(data: bytes) -> BvhSkeleton:
    text = data.decode("utf-8-sig", errors="backslashreplace")
    start = _START.search(text)
    if start is None:
        raise FormatError("not a BVH file: it has no HIERARCHY")
    hierarchy = _Hierarchy()
    for found in _STATEMENT.finditer(text, start.start()):
        try:
            hierarchy.add(found)
        except FormatError as error:
            line = text.count("\n", 0, found.start()) + 1
            raise FormatError(f"line {line}: {error}") from None
    nodes = hierarchy.nodes
    if hierarchy.open or hierarchy.awaits_brace:
        name = nodes[hierarchy.open[-1] if hierarchy.open else -1].name or "End Site"
        line = text.count("\n") + 1
        raise FormatError(f"line {line}: MOTION begins, but the braces of {name!r} were never closed")
    if not any(node.channels for node in nodes):
        raise FormatError("the hierarchy has no CHANNELS")
    return BvhSkeleton(
        tuple(node.name for node in nodes),
        tuple(node.parent for node in nodes),
        np.array([node.offset for node in nodes]),
        tuple(node.channels for node in nodes),
    )
