"""A video as the rest of mocapstyle takes it: people in order of prominence, each a Motion."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mocapstyle.errors import MocapError
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.motion.vectors import dot, unit
from mocapstyle.rig.characters import Character
from mocapstyle.video.lift import LANDMARKS, track_to_motion
from mocapstyle.video.models import fetch_models, has_models
from mocapstyle.video.track import Track
from mocapstyle.video.worker import has_extra, tracks_of

MIN_SECONDS = 0.5  # that a person must be seen for
GAP_SECONDS = 0.11  # between two sightings; just over three frames at 30 fps
GLIMPSE_SECONDS = 0.11  # a sighting that is no longer than this is not trusted
PROMINENT_SECONDS = 3  # being seen for longer makes a person no more prominent
MIN_MEAN_VISIBILITY = 0.15
MIN_LEG_VISIBILITY = 0.5
MIN_LEGS_SHARE = 0.2  # of a person's frames, that must be in one stretch with the legs in shot
SAME_TRUNK_COSINE = 0.5  # a trunk that turns further between two frames is somebody else's
FRAME_TOLERANCE = 1e-3
FPS_DECIMALS = 3
LISTED_PEOPLE = 8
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
        return self._source_frame(start), self._source_frame(end - 1) + 1

    def _source_frame(self, frame: int) -> int:
        return round(np.interp((self.first + frame) / FPS, self.times, range(self.frames)))

    def from_source(self, start: int, end: int) -> tuple[int, int]:
        low = round(self.times[start] * FPS) - self.first
        last = round(self.times[end - 1] * FPS) - self.first
        if last < 0 or low >= self.length:
            enters, leaves = self.to_source(0, self.length)
            raise MocapError(f"the person is not seen in frames {start}:{end}; choose within {enters}:{leaves}")
        return max(low, 0), min(last + 1, self.length)


@dataclass(frozen=True, eq=False)
class Film:
    path: Path
    times: np.ndarray  # (frames,) seconds
    people: list[Track]  # the most prominent first


def _seconds(track: Track, times: np.ndarray) -> float:
    return float(times[track.frames[-1]] - times[track.frames[0]])


def _prominence(track: Track, times: np.ndarray) -> float:
    """Mostly size in the picture, as the subject is nearest the camera; then being wholly in view, and for long."""
    size = np.median(np.ptp(track.pixels, axis=1).max(axis=1))
    return float(size**2 * track.visible.mean() * min(_seconds(track, times), PROMINENT_SECONDS))


def read_film(path: Path, warn: Callable[[str], None] | None = None) -> Film:
    """`warn` is told before the models are fetched."""
    if not has_extra():
        raise MocapError('reading video needs the video extra: run pip install ".[video]" in the mocapstyle checkout')
    if not has_models():
        fetch_models(warn)
    try:
        times, tracks = tracks_of(path)
    except BrokenExecutor:
        raise MocapError(f"{path}: the pose estimator crashed on it; export it again as MP4") from None
    except MocapError as error:
        raise MocapError(f"{path}: {error}") from None
    tracks = [
        track
        for track in tracks
        if _seconds(track, times) >= MIN_SECONDS and track.visible.mean() > MIN_MEAN_VISIBILITY
    ]
    if not tracks:
        raise MocapError(
            f"{path}: no person was found in it; film one whole person, at least a third of the picture high"
        )
    return Film(path, times, sorted(tracks, key=lambda track: -_prominence(track, times)))


def _without_glimpses(rows: np.ndarray, track: Track, times: np.ndarray) -> np.ndarray:
    """These `rows` (n,) of the track, less any brief sightings that gaps cut off at either end.

    The estimator goes on finding a body for a moment where somebody has just left the picture.
    """
    frames = track.frames[rows]
    seen = times[frames]
    is_gap = (np.diff(frames) > 1) & (np.diff(seen) > GAP_SECONDS)
    runs = np.split(np.arange(len(rows)), np.flatnonzero(is_gap) + 1)
    lasting = [run for run in runs if len(run) and np.ptp(seen[run]) > GLIMPSE_SECONDS]
    return rows[lasting[0][0] : lasting[-1][-1] + 1] if lasting else rows


def _with_legs(track: Track, times: np.ndarray) -> Track | None:
    """The longest stretch with the legs in shot, bridging brief gaps."""
    better_seen = [track.visible[:, LANDMARKS[name] : LANDMARKS[name] + 2].max(axis=1) for name in ("knee", "ankle")]
    rows = np.flatnonzero(np.minimum(*better_seen) > MIN_LEG_VISIBILITY)
    trunk = unit(track.world[rows, LANDMARKS["shoulder"]] + track.world[rows, LANDMARKS["shoulder"] + 1])
    lost = np.diff(times[track.frames[rows]]) > MIN_SECONDS
    mistaken = dot(trunk[1:], trunk[:-1]) < SAME_TRUNK_COSINE
    rows = max(np.split(rows, np.flatnonzero(lost | mistaken) + 1), key=len)
    rows = _without_glimpses(rows, track, times)
    part = Track(track.frames[rows], track.pixels[rows], track.world[rows], track.visible[rows])
    return part if len(rows) > MIN_LEGS_SHARE * len(track.frames) and _seconds(part, times) >= MIN_SECONDS else None


def film_to_character(film: Film, person: int) -> Character:
    if not 0 <= person < len(film.people):
        raise MocapError(f"{film.path} has no person {person}; choose from 0 to {len(film.people) - 1}")
    times = film.times
    track = _with_legs(film.people[person], times)
    if track is None:
        raise MocapError(f"{film.path}: the person's legs are out of shot; film the whole body, from head to feet")
    first = np.ceil(times[track.frames[0]] * FPS - FRAME_TOLERANCE)
    wanted = np.arange(first, times[track.frames[-1]] * FPS + FRAME_TOLERANCE)
    fps = round(float((len(times) - 1) / times[-1]), FPS_DECIMALS)
    timing = VideoTiming(fps, len(times), int(wanted[0]), len(wanted), tuple(times.tolist()))
    spans = ", ".join(
        f"{number} in frames {each.frames[0]}:{each.frames[-1] + 1}"
        for number, each in enumerate(film.people[:LISTED_PEOPLE])
    )
    notes = (f"this is person {person}; choose with --person ({spans})",) * (len(film.people) > 1)
    return Character(track_to_motion(track, times, wanted / FPS), timing, {}, "+Y", notes)
