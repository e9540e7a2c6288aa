"""Parse an AMC file: a frame's number on a line of its own, then a line of values for each bone."""

import math
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.formats.acclaim.asf import Asf
from mocapstyle.formats.text import line_words, parse_number, quoted

USUAL_FPS = 120.0  # of CMU and HDM05
MAX_NUMBER_DIGITS = 12


@dataclass
class Keys:
    """The values of one bone."""

    frames: array = field(default_factory=lambda: array("q"))  # from 0
    values: array = field(default_factory=lambda: array("f"))  # the bone's dofs for each of those frames in turn


class Amc:
    """Takes one line at a time."""

    def __init__(self, asf: Asf) -> None:
        self.asf = asf
        self.keys = {name: Keys() for name in asf.bones}
        self.fps: float | None = None
        self.radians_a_unit = asf.radians_a_unit
        self.first_number: int | None = None
        self.frame = -1
        self.held = 0
        self.notes: list[str] = []

    @property
    def last_frame(self) -> int:
        """The last that has any values."""
        return max(keys.frames[-1] for keys in self.keys.values() if keys.frames)

    def add(self, words: list[str]) -> None:
        keyword = words[0].lower()
        if keyword in self.keys and self.first_number is not None:
            self._add_values(keyword, words[1:])
        elif keyword.isdecimal() and len(words) == 1 and len(keyword) <= MAX_NUMBER_DIGITS:
            self._begin_frame(int(keyword))
        elif keyword in (":degrees", ":radians"):
            self.radians_a_unit = 1.0 if keyword == ":radians" else math.pi / 180
        elif keyword == ":samples-per-second":
            self.fps = parse_number(words[-1], "the frame rate")
            limits.check_fps(self.fps)
        elif keyword in self.keys:
            raise FormatError("a bone's values come before any frame number")
        elif self.first_number is not None and not keyword.startswith(":"):
            raise FormatError(f"{quoted(words[0])} is not a bone of the skeleton")

    def _begin_frame(self, number: int) -> None:
        if self.first_number is None:
            self.first_number = number
        if number - self.first_number <= self.frame:
            raise FormatError(f"frame {number} follows frame {self.first_number + self.frame}")
        self.frame = number - self.first_number
        limits.check_duration(self.frame, self.fps or USUAL_FPS)
        limits.check_values(self.held)

    def _add_values(self, name: str, words: list[str]) -> None:
        keys = self.keys[name]
        dofs = len(self.asf.bones[name].dofs)
        if len(words) != dofs:
            raise FormatError(f"{quoted(name)} has {len(words)} values, but the skeleton gives it {dofs}")
        if keys.frames and keys.frames[-1] == self.frame:
            raise FormatError(f"{quoted(name)} comes twice in one frame")
        try:
            values = [float(word.replace(",", ".")) for word in words]  # NaN is bridged later
        except ValueError:
            raise FormatError(f"a value of {quoted(name)} is not a number") from None
        keys.frames.append(self.frame)
        keys.values.extend(values)
        self.held += 1 + dofs


def read_amc(path: Path, asf: Asf) -> Amc:
    amc = Amc(asf)
    with path.open("rb") as stream:
        lines = line_words(stream)
        for line, words in lines:
            try:
                amc.add(words)
            except FormatError as error:
                if amc.frame < 1 or next(lines, None):
                    raise FormatError(f"line {line}: {error}") from None
                amc.notes.append(f"line {line}: {error}; the file seems cut off, and that last line was left out")
    if not any(keys.values for keys in amc.keys.values()):
        raise FormatError("the file has no frames")
    amc.notes += _gap_notes(amc)
    return amc


def _gap_notes(amc: Amc) -> list[str]:
    """A frame that lacks a bone gets its values from the frames around it."""
    counts = {name: len(keys.frames) for name, keys in amc.keys.items() if amc.asf.bones[name].dofs}
    frames = 1 + amc.last_frame
    fullest = max(counts.values())
    notes = []
    if fullest < frames:
        notes.append(f"{frames - fullest} of its {frames} frames are missing; they were bridged")
    if patchy := [name for name, count in counts.items() if 0 < count < fullest]:
        notes.append(f"some frames lack {_listed(patchy)}; they were bridged")
    if absent := [name for name, count in counts.items() if not count]:
        notes.append(f"it has no values for {_listed(absent)}; check that it belongs to this skeleton")
    return notes


def _listed(bones: list[str]) -> str:
    return quoted(bones[0]) + (f" and {len(bones) - 1} more bones" if len(bones) > 1 else "")
