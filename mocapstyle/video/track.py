"""Follow everybody through a video. This runs in a process of its own: a crash in native code must not take ours."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from mocapstyle.video.blazepose import BlazePose, Region, Sighting
from mocapstyle.video.decode import frames_of
from mocapstyle.video.models import model_paths

MAX_PEOPLE = 4  # at once
MIN_DETECTIONS = 2  # once it has a region, the landmark network will follow a pot plant
LOOK_SECONDS = 0.3  # between searches for somebody new
EMPTY_LOOK_SECONDS = LOOK_SECONDS / 3  # the same while nobody is in sight
MAX_DETECTIONS = 2 * MAX_PEOPLE  # that are tried in one search
REUNION_DISTANCE = 0.5  # in sides of a region: a detection so near to a lost person is that person
MAX_GAP_SECONDS = 0.7  # out of sight for longer, a person comes back as another


@dataclass(frozen=True, eq=False)
class Track:
    frames: np.ndarray  # (n,) numbers in the video
    pixels: np.ndarray  # (n, 33, 2)
    world: np.ndarray  # (n, 33, 3) metres, as in a Sighting
    visible: np.ndarray  # (n, 33) from 0 to 1


@dataclass(eq=False)
class _Follower:
    region: Region
    seen: float
    detections: int = 0  # how often the detector agreed that this is a person
    sightings: dict[int, Sighting] = field(default_factory=dict)

    def to_track(self) -> Track:
        pixels, world, visible, _ = zip(*self.sightings.values(), strict=True)
        return Track(np.array(list(self.sightings)), np.stack(pixels), np.stack(world), np.stack(visible))


class _Crowd:
    def __init__(self) -> None:
        self.estimator = BlazePose(*model_paths())
        self.everybody: list[_Follower] = []
        self.looked = -1.0

    def see(self, image: Image.Image, number: int, time: float) -> None:
        present: list[_Follower] = []

        def is_taken(region: Region) -> bool:
            return len(present) >= MAX_PEOPLE or any(region.is_near(other.region) for other in present)

        def follow(follower: _Follower, region: Region) -> bool:
            sighting = self.estimator.estimate(image, region)
            if sighting is None or is_taken(sighting.next):
                return False
            follower.region = sighting.next
            follower.seen = time
            follower.sightings[number] = sighting
            present.append(follower)
            return True

        lost = [
            each for each in self.everybody if time - each.seen <= MAX_GAP_SECONDS and not follow(each, each.region)
        ]
        if time - self.looked < (LOOK_SECONDS if present else EMPTY_LOOK_SECONDS):
            return
        self.looked = time
        for region in self.estimator.detect(image)[:MAX_DETECTIONS]:
            near = (each for each in lost if each.region.distance(region) < REUNION_DISTANCE * region.side)
            follower = next((each for each in near if each not in present), _Follower(region, time))
            if not is_taken(region) and follow(follower, region) and follower not in lost:
                self.everybody.append(follower)
            for each in present:
                each.detections += region.is_near(each.region)


def track_people(path: Path) -> tuple[np.ndarray, list[Track]]:
    """The time of every frame (frames,) in seconds, and a track for each person."""
    crowd = _Crowd()
    times = []
    for number, (time, image) in enumerate(frames_of(path)):
        times.append(time)
        if image is not None:
            crowd.see(image, number, time)
    return np.array(times), [each.to_track() for each in crowd.everybody if each.detections >= MIN_DETECTIONS]
