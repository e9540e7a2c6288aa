"""From a take to the canonical motion of each character in it."""

from dataclasses import dataclass

from mocapstyle.formats import limits
from mocapstyle.formats.take import ALL_FRAMES, Selection, Skeleton, Take
from mocapstyle.motion.motion import Motion, directions_to_motion
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.rig.body import find_bodies
from mocapstyle.rig.canonicalise import pose_body, resample_track
from mocapstyle.rig.corrections import Correction, Corrections
from mocapstyle.rig.tree import Tree, sample_poses
from mocapstyle.rig.up import find_up

OVERSAMPLING = 1.5  # kept when the canonical frames fall between the source's, to interpolate well


@dataclass(frozen=True, eq=False)
class Character:
    motion: Motion
    timing: Timing
    joints: dict[str, int]  # canonical name to node of the take
    up: str
    notes: tuple[str, ...]


def frames_to_resample(corrections: Corrections) -> Selection:
    """Selects only the frames that resampling will use."""

    def select(skeleton: Skeleton, declared_fps: float) -> range:
        fps = corrections.get(skeleton.rig, Correction()).fps or declared_fps
        step = fps // FPS if fps % FPS == 0 else max(1, fps // (OVERSAMPLING * FPS))
        return ALL_FRAMES[:: int(step)]

    return select


def take_to_characters(take: Take, corrections: Corrections) -> list[Character]:
    correction = corrections.get(take.skeleton.rig, Correction())
    fps = correction.fps or take.fps
    limits.check_duration(take.frames, fps)
    tree = Tree(take.skeleton, sample_poses(take))
    characters = []
    for body in find_bodies(tree, correction.joints):
        up, is_clear = (correction.up, True) if correction.up else find_up(tree, body)
        track, timing = resample_track(pose_body(take, tree, body, tree.posed, up), take, fps)
        notes = take.notes + body.notes
        if not is_clear:
            notes += (f"the up axis is probably {up}; check it with inspect --plot",)
        characters.append(Character(directions_to_motion(*track), timing, body.joints, up, notes))
    return characters
