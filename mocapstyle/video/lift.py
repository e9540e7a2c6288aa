"""From one person's landmarks to a Motion, undoing the usual errors of a single camera."""

import numpy as np

from mocapstyle.images.frames import PART, motion_to_frames
from mocapstyle.motion.motion import Motion, directions_to_motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.rotations import rotate, rotvecs_to_quaternions
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, directions_to_pose, joints
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import cross, norm, turn, unit
from mocapstyle.video.track import Track

# BlazePose's number for the left one of each; the right one is the next.
LANDMARKS = {
    "ear": 7,
    "shoulder": 11,
    "elbow": 13,
    "wrist": 15,
    "hand": 19,
    "hip": 23,
    "knee": 25,
    "ankle": 27,
    "toe": 31,
}
NOSE, LEGS = 0, np.arange(25, 33)
OVERRULE_COST = 0.004  # square metres
MAX_TILT = np.radians(35)


def smooth(values: np.ndarray, frames: float) -> np.ndarray:
    """A Gaussian blur along the first axis."""
    offsets = np.arange(-int(3 * frames), int(3 * frames) + 1)
    weights, at = np.exp(-((offsets / frames) ** 2) / 2), np.arange(len(values))
    return np.tensordot(weights / weights.sum(), values[np.clip(offsets[:, None] + at, 0, len(values) - 1)], 1)


def uncross_legs(world: np.ndarray) -> np.ndarray:
    """Seen from the side, the legs sometimes swap names. Find the naming with the fewest jumps (Viterbi), at a cost
    for every frame in which the estimator is overruled."""
    legs = world[:, LEGS]
    others = legs[:, np.arange(len(LEGS)) ^ 1]
    steps = np.stack([norm(each[1:, :, :2] - legs[:-1, :, :2]).mean(axis=1) ** 2 for each in (legs, others)], axis=1)
    costs, choices = np.array([0.0, OVERRULE_COST]), []
    for stay, change in steps:
        options = costs + np.array([[stay, change], [change, stay]])
        choices.append(options.argmin(axis=1))
        costs = options.min(axis=1) + np.array([0, OVERRULE_COST])
    swapped = [costs.argmin()]
    for choice in reversed(choices):
        swapped.append(choice[swapped[-1]])
    return np.concatenate([world[:, : LEGS[0]], np.where(np.array(swapped[::-1])[:, None, None], others, legs)], axis=1)


def _directions(points: np.ndarray) -> np.ndarray:
    def both(name: str) -> np.ndarray:
        return points[:, LANDMARKS[name] : LANDMARKS[name] + 2]

    directions = np.zeros((len(points), len(NAMES), 3))
    trunk = unit(both("shoulder").mean(axis=1) - both("hip").mean(axis=1))
    directions[:, joints("spine", "neck")] = trunk[:, None]
    for name in ("hip", "shoulder"):  # short lines, often along the depth, and so the noisiest
        line = unit(smooth(both(name)[:, 0] - both(name)[:, 1], 3))
        directions[:, joints(name)] = np.stack([line, -line], axis=1)
    for name in ("elbow", "wrist", "hand", "knee", "ankle", "toe"):
        directions[:, joints(name)] = unit(both(name) - both(NAMES[PARENTS[joints(name)[0]]].removeprefix("left_")))
    # The face gives the head's direction; on a level head, the nose lies a little below the ears.
    face = unit(smooth(points[:, NOSE] - both("ear").mean(axis=1), 2))
    crown = unit(unit(cross(face, directions[:, JOINT["left_shoulder"]])) - 0.1 * face)
    directions[:, joints("head", "crown")] = np.stack([unit(crown + trunk), unit(2 * crown + trunk)], axis=1)
    return directions


def _level(directions: np.ndarray) -> np.ndarray:
    """Undo the camera's pitch and the estimator's lean in depth, judged from the frames in which the person stands."""
    pose = directions_to_pose(directions)
    axis = pose[:, JOINT["neck"]] - pose[:, joints("ankle")].mean(axis=1)
    standing = (norm(axis) > 1.15) & (axis[:, 1] > 0.7 * norm(axis))
    tilt = np.median(np.arctan2(axis[standing, 2], axis[standing, 1])) if standing.any() else 0.0
    return rotate(rotvecs_to_quaternions(np.array([-np.clip(tilt, -MAX_TILT, MAX_TILT), 0, 0])), directions)


def _flight(track: Track) -> np.ndarray:
    """How far the lower foot is above where it usually is in the picture, in metres; small values are noise."""
    metres = np.median(track.world[..., :2].std(axis=1).sum(axis=1) / track.pixels.std(axis=1).sum(axis=1))
    lowest = track.pixels[:, LEGS, 1].max(axis=1)
    floor = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(lowest, FPS, "edge"), 2 * FPS + 1), axis=1)
    return np.maximum((floor - lowest) * metres - 0.05, 0)


def track_to_motion(track: Track, times: np.ndarray, wanted: np.ndarray) -> Motion:
    """The motion at the `wanted` seconds, which are 1/30 apart. `times` are those of the video's frames."""
    at = np.interp(wanted, times[track.frames], np.arange(len(track.frames)))
    points = sample(uncross_legs(track.world), at) * np.array([1, -1, -1])
    points = np.concatenate([smooth(points[..., :2], 1.0), smooth(points[..., 2:], 2.0)], axis=-1)
    directions = _level(_directions(points)).astype(np.float32)
    root = np.zeros((len(points), 3))
    root[:, 1] = smooth(sample(_flight(track), at) - directions_to_pose(directions)[..., 1].min(axis=1), 1.0)
    # One camera gives no travel, but the planted foot does.
    motion = directions_to_motion(directions, root)
    travel = np.insert(motion_to_frames(motion)[:, PART["travel"]], 1, 0, axis=1)
    return directions_to_motion(directions, root + turn(travel, motion.heading).cumsum(axis=0) / FPS)
