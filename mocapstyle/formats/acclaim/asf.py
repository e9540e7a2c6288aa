"""Parse an ASF skeleton. Every direction and axis in it is given in the world, at rest."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.text import line_words, parse_number, printable, quoted

ROOT = "root"
TRANSLATIONS = ("tx", "ty", "tz")
ROTATIONS = ("rx", "ry", "rz")
STRETCH = "l"
_ORDER = re.compile(r"(?!.*(.).*\1)[xyz]{3}")


@dataclass
class Bone:
    name: str
    parent: str | None = None  # in lower case
    direction: list[float] | None = None
    length: float | None = None
    axis: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # the angles of the frame that its dofs are in
    axis_order: str = "xyz"  # about the world's axes, first to last
    dofs: list[str] = field(default_factory=list)  # in the order of an AMC file's values

    @property
    def vector(self) -> np.ndarray:
        """(3,): from its start to its end."""
        return np.multiply(self.direction or [0.0, 0.0, 0.0], self.length or 0.0)


@dataclass
class Asf:
    bones: dict[str, Bone] = field(default_factory=lambda: {ROOT: Bone(ROOT)})  # by name in lower case
    position: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # of the root
    radians_a_unit: float = math.pi / 180

    def frame(self, bone: Bone) -> Rotation:
        return Rotation.from_euler(bone.axis_order, np.multiply(_in_order(bone), self.radians_a_unit))


def _in_order(bone: Bone) -> list[float]:
    """The angles are always written as X, Y and Z."""
    return [bone.axis["xyz".index(axis)] for axis in bone.axis_order]


def _numbers(words: list[str], count: int) -> list[float]:
    """Those that follow a keyword."""
    if len(words) <= count:
        raise FormatError(f"{words[0]} needs {count} number{'s' if count > 1 else ''}")
    return [parse_number(word, words[0]) for word in words[1 : count + 1]]


def _order(word: str) -> str:
    if not _ORDER.fullmatch(word.lower()):
        raise FormatError(f"{quoted(word)} is not an order of X, Y and Z")
    return word.lower()


def _dofs(words: list[str]) -> list[str]:
    dofs = [word.lower() for word in words]
    if len(set(dofs)) < len(dofs) or not set(dofs) <= {*TRANSLATIONS, *ROTATIONS, STRETCH}:
        raise FormatError(f"{quoted(' '.join(words))} are not degrees of freedom")
    return dofs


class _Parser:
    """Takes one line at a time. What has no bearing on the motion, such as limits and masses, is passed over."""

    def __init__(self) -> None:
        self.asf = Asf()
        self.section = ""
        self.bone: Bone | None = None

    def add(self, words: list[str]) -> None:
        keyword = words[0].lower()
        if keyword.startswith(":"):
            self.section = keyword
        elif self.section == ":units" and keyword == "angle":
            self.asf.radians_a_unit = 1.0 if words[-1].lower().startswith("rad") else math.pi / 180
        elif self.section == ":root":
            self._add_to_root(keyword, words)
        elif self.section == ":bonedata":
            self._add_to_bone(keyword, words)
        elif self.section == ":hierarchy" and keyword not in ("begin", "end"):
            self._link(words)

    def _add_to_root(self, keyword: str, words: list[str]) -> None:
        root = self.asf.bones[ROOT]
        if keyword == "order":
            root.dofs = _dofs(words[1:])
        elif keyword == "axis":
            root.axis_order = _order(words[-1])
        elif keyword == "position":
            self.asf.position = _numbers(words, 3)
        elif keyword == "orientation":
            root.axis = _numbers(words, 3)

    def _add_to_bone(self, keyword: str, words: list[str]) -> None:
        if (keyword == "begin") != (self.bone is None):
            raise FormatError("each bone must stand between `begin` and `end`")
        if self.bone is None:
            self.bone = Bone("")
        elif keyword == "name":
            self.bone.name = printable(words[-1])
        elif keyword == "direction":
            self.bone.direction = _numbers(words, 3)
        elif keyword == "length":
            (self.bone.length,) = _numbers(words, 1)
        elif keyword == "axis":
            self.bone.axis = _numbers(words, 3)
            self.bone.axis_order = _order(words[4]) if words[4:] else "xyz"
        elif keyword == "dof":
            self.bone.dofs = _dofs(words[1:])
        elif keyword == "end":
            self._finish(self.bone)

    def _finish(self, bone: Bone) -> None:
        if not bone.name or bone.direction is None or bone.length is None:
            raise FormatError("a bone needs a name, a direction and a length")
        if bone.name.lower() in self.asf.bones:
            raise FormatError(f"two bones are named {quoted(bone.name)}")
        self.asf.bones[bone.name.lower()] = bone
        self.bone = None
        limits.check_joints(len(self.asf.bones))

    def _link(self, words: list[str]) -> None:
        if unknown := [word for word in words if word.lower() not in self.asf.bones]:
            raise FormatError(f"the hierarchy names {quoted(unknown[0])}, which is not a bone")
        for child in words[1:]:
            bone = self.asf.bones[child.lower()]
            if bone.name == ROOT or bone.parent not in (None, words[0].lower()):
                raise FormatError(f"{quoted(child)} has two parents")
            bone.parent = words[0].lower()


def read_asf(path: Path) -> Asf:
    if path.stat().st_size > limits.MAX_HEADER_BYTES:
        raise FormatError(f"it is larger than the limit of {limits.MAX_HEADER_BYTES >> 20} MB")
    parser = _Parser()
    with path.open("rb") as stream:
        for line, words in line_words(stream):
            try:
                parser.add(words)
            except FormatError as error:
                raise FormatError(f"line {line}: {error}") from None
    bones = parser.asf.bones
    if len(bones) == 1:
        raise FormatError("it has no bones")
    if loose := [bone.name for bone in bones.values() if bone.parent is None and bone.name != ROOT]:
        raise FormatError(f"the hierarchy gives {quoted(loose[0])} no parent; is the file cut off?")
    return parser.asf
