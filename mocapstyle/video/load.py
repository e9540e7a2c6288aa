"""A video as the rest of mocapstyle takes it: people in order of prominence, each a Motion."""

from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mocapstyle.errors import MocapError
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.motion.vectors import dot, unit
from mocapstyle.rig.load import Character
from mocapstyle.video.lift import LANDMARKS, track_to_motion
from mocapstyle.video.track import Track
from mocapstyle.video.worker import has_extra, tracks_of

MIN_SECONDS = 0.5  # that a person must be seen for
LANDMARK_NAMES = {
    f"{side}_{name}": f"landmark {number + right}"
    for name, number in LANDMARKS.items()
    if name != "ear"
    for right, side in enumerate(("left", "right"))
}


@dataclass(frozen=True)
class VideoTiming(Timing):
    """Frames may come at uneven times. `fps` is their mean rate."""

    times: tuple[float, ...] = ()

    def to_source(self, start: int, end: int) -> tuple[int, int]:
        low, last = (
            round(np.interp((self.first + frame) / FPS, self.times, range(self.frames))) for frame in (start, end - 1)
        )
        return low, last + 1

    def from_source(self, start: int, end: int) -> tuple[int, int]:
        low, last = (round(self.times[frame] * FPS) - self.first for frame in (start, end - 1))
        if last < 0 or low >= self.length:
            raise MocapError(
                "the person is not seen in frames {}:{}; choose within {}:{}".format(
                    start, end, *self.to_source(0, self.length)
                )
            )
        return max(low, 0), min(last + 1, self.length)


@dataclass(frozen=True, eq=False)
class Film:
    path: Path
    times: np.ndarray
    people: list[Track]  # the most prominent first


def _seconds(track: Track, times: np.ndarray) -> float:
    return float(times[track.frames[-1]] - times[track.frames[0]])


def _prominence(track: Track, times: np.ndarray) -> float:
    """Mostly size in the picture, as the subject is nearest the camera; then being wholly in view, and for long."""
    size = np.median(np.ptp(track.pixels, axis=1).max(axis=1))
    return float(size**2 * track.visible.mean() * min(_seconds(track, times), 3))


def read_film(path: Path) -> Film:
    if not has_extra():
        raise MocapError('reading video needs the video extra: run pip install ".[video]" in the mocapstyle checkout')
    try:
        times, tracks = tracks_of(path)
    except BrokenExecutor:
        raise MocapError(f"{path}: the pose estimator crashed on it; export it again as MP4") from None
    except MocapError as error:
        raise MocapError(f"{path}: {error}") from None
    tracks = [track for track in tracks if _seconds(track, times) >= MIN_SECONDS and track.visible.mean() > 0.15]
    if not tracks:
        raise MocapError(
            f"{path}: no person was found in it; film one whole person, at least a third of the picture high"
        )
    return Film(path, times, sorted(tracks, key=lambda track: -_prominence(track, times)))


def _with_legs(track: Track, times: np.ndarray) -> Track | None:
    """The longest stretch with the legs in shot, bridging brief gaps."""
    seen = [track.visible[:, LANDMARKS[name] : LANDMARKS[name] + 2].max(axis=1) > 0.5 for name in ("knee", "ankle")]
    rows = np.flatnonzero(seen[0] & seen[1])
    trunk = unit(track.world[rows, LANDMARKS["shoulder"]] + track.world[rows, LANDMARKS["shoulder"] + 1])
    lost = (np.diff(times[track.frames[rows]]) > MIN_SECONDS) | (
        dot(trunk[1:], trunk[:-1]) < 0.5
    )  # or taken for another
    rows = max(np.split(rows, np.flatnonzero(lost) + 1), key=len)
    part = Track(track.frames[rows], track.pixels[rows], track.world[rows], track.visible[rows])
    return part if len(rows) > 0.2 * len(track.frames) and _seconds(part, times) >= MIN_SECONDS else None


def film_to_character(film: Film, person: int) -> Character:
    if not 0 <= person < len(film.people):
        raise MocapError(f"{film.path} has no person {person}; choose from 0 to {len(film.people) - 1}")
    times, track = film.times, _with_legs(film.people[person], film.times)
    if track is None:
        raise MocapError(f"{film.path}: the person's legs are out of shot; film the whole body, from head to feet")
    wanted = np.arange(np.ceil(times[track.frames[0]] * FPS - 1e-3), times[track.frames[-1]] * FPS + 1e-3)
    fps = round(float((len(times) - 1) / times[-1]), 3)
    timing = VideoTiming(fps, len(times), int(wanted[0]), len(wanted), tuple(times.tolist()))
    spans = ", ".join(
        f"{number} in frames {each.frames[0]}:{each.frames[-1] + 1}" for number, each in enumerate(film.people[:8])
    )
    notes = (f"this is person {person}; choose with --person ({spans})",) * (len(film.people) > 1)
    return Character(track_to_motion(track, times, wanted / FPS), timing, {}, "+Y", notes)
