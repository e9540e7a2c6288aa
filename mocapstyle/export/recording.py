"""The take that is to be converted: every frame of it on its own rig, and the body on that rig if there is one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mocapstyle.editing.humanoid import Humanoid
from mocapstyle.editing.retarget.repairs import Repairs, find_repairs
from mocapstyle.editing.sampling import SAMPLES, guess_unit, sample_humanoid, upright
from mocapstyle.errors import NoAnimationError, NotHumanoidError
from mocapstyle.export.rigs import motion_to_take
from mocapstyle.formats import read_takes
from mocapstyle.formats.baked import bake
from mocapstyle.formats.take import Take, every_frame
from mocapstyle.loading import choose_character, choose_take, explained, load_clip, require_file, warn_of_first_take
from mocapstyle.motion.timing import FPS, Frames, Timing, check_frames
from mocapstyle.motion.vectors import evenly, norm
from mocapstyle.rig.characters import Character, MappedRig
from mocapstyle.rig.corrections import Correction, Corrections
from mocapstyle.rig.neighbours import neighbours_up
from mocapstyle.video import is_video


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    take: Take
    fps: float  # as its rig is corrected
    up: str
    mapping: Character | NotHumanoidError | NoAnimationError  # or why there is none
    film: Timing | None = None  # of the video that the take was estimated from
    others: tuple[Character, ...] = ()  # whom the take also animates

    @property
    def is_humanoid(self) -> bool:
        return isinstance(self.mapping, Character)

    @property
    def character(self) -> Character:
        if not isinstance(self.mapping, Character):
            with explained(self.path):
                raise self.mapping
        return self.mapping

    @cached_property
    def body(self) -> Humanoid:
        return sample_humanoid([self.take], self.character.joints, self.up)

    @cached_property
    def unit(self) -> float:
        """In metres."""
        return self.take.unit or guess_unit(self.take, self.body if self.is_humanoid else None)

    @cached_property
    def lead_in(self) -> int:
        """The frames of any calibration pose.

        The motion's timing gives its end only to a canonical frame. Within that, it ends where the body jumps most.
        """
        timing = self.character.timing
        if not timing.first:
            return 0
        earliest = math.floor((timing.first - 1) * self.fps / FPS)
        latest = timing.to_source(0, 1)[0]
        if latest <= earliest + 1:
            return latest
        positions = self.take.positions(np.arange(earliest, latest + 1))[:, list(self.character.joints.values())]
        jumps = norm(np.diff(positions, axis=0)).sum(axis=1)
        return earliest + 1 + int(jumps.argmax())

    @cached_property
    def repairs(self) -> Repairs:
        motion = self.character.motion
        at = evenly(0, len(motion) - 1, min(SAMPLES, len(motion)))
        frames = np.rint((self.character.timing.first + at) * self.fps / FPS).astype(int).clip(max=self.take.frames - 1)
        return find_repairs(self.body, upright(bake(self.take, frames), self.up).world[..., 3], motion.sampled(at))

    def span(self, frames: Frames) -> range:
        """The take's frames, for those that a user asked for."""
        if self.film:
            return range(*self.film.from_source(*check_frames(frames, self.film, str(self.path))))
        return range(*check_frames(frames, Timing(self.fps, self.take.frames, 0, 0), str(self.path)))


class RecordingFile:
    """An animation file or a video, which is read once however many takes are asked for."""

    def __init__(self, file: Path | str, corrections: Corrections, warn: Callable[[str], None] | None = None) -> None:
        self.path = require_file(file)
        self._corrections = corrections
        self._warn = warn

    @cached_property
    def _takes(self) -> list[Take]:
        return read_takes(self.path, every_frame)

    @cached_property
    def _mapped(self) -> MappedRig | NotHumanoidError | NoAnimationError:
        takes = self._takes
        try:
            return MappedRig(takes, self._corrections, lambda: neighbours_up(self.path, takes[0].skeleton.rig))
        except (NotHumanoidError, NoAnimationError) as error:
            return error

    def recording(self, name: str | None, character: int | None) -> Recording:
        """None stands for the first take, or the first character."""
        if is_video(self.path):
            return self._filmed(name, character)
        with explained(self.path):
            mapped = self._mapped
            takes = mapped.takes if isinstance(mapped, MappedRig) else self._takes
            take = choose_take(self.path, takes, name)
            characters = mapped.characters(take) if isinstance(mapped, MappedRig) else {0: mapped}
        mapping = characters[choose_character(self.path, take.name, list(characters), character)]
        if self._warn and not name:
            warn_of_first_take(self._warn, self.path, [each.name for each in takes])
        correction = self._corrections.get(take.skeleton.rig, Correction())
        up = mapping.up if isinstance(mapping, Character) else correction.up or take.up or "+Y"
        others = tuple(each for each in characters.values() if isinstance(each, Character) and each is not mapping)
        return Recording(self.path, take, correction.fps or take.fps, up, mapping, others=others)

    def _filmed(self, name: str | None, person: int | None) -> Recording:
        clip = load_clip(self.path, self._corrections, name, person, self._warn)
        take = replace(motion_to_take(clip.motion), notes=clip.notes)
        mapping = MappedRig([take], {take.skeleton.rig: Correction(up=clip.up)}).characters(take)[0]
        return Recording(self.path, take, take.fps, clip.up, mapping, clip.timing)
