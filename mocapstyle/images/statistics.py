"""Hand-made summaries of a stretch of motion: what is being done, and in what posture and manner."""

import numpy as np

from mocapstyle.images.frames import PART, soften
from mocapstyle.motion.rotations import directions_to_quaternions, quaternions_to_rotvecs
from mocapstyle.motion.skeleton import NAMES, joints, pose_to_directions
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import norm

FREE = [joint for joint, name in enumerate(NAMES) if "hip" not in name and name != "right_shoulder"]
_SWINGS = np.array([3 * bone + axis for bone in (1, *range(4, 12)) for axis in (1, 2)])  # of frames.BONES
_UPPER_TRIANGLE = np.triu_indices(len(_SWINGS))


def _resting_weights() -> tuple[np.ndarray, np.ndarray]:
    """For trunk and legs, and for each arm: which bones show that it is at rest, and which joints it speaks for."""
    tests, members = np.zeros((2, len(NAMES), 3), np.float32)
    tests[joints("spine", "neck"), 0], tests[joints("knee", "ankle"), 0] = 1 / 6, -1 / 6
    members[:, 0] = 1
    for group, side in enumerate(("left", "right"), start=1):
        tests[joints(f"{side}_elbow", f"{side}_wrist"), group] = -1 / 2
        members[joints(f"{side}_elbow", f"{side}_wrist", f"{side}_hand")] = np.eye(3)[group]
    return tests, members[FREE].T


_AT_REST, _SPEAKS_FOR = _resting_weights()


def action_summary(frames: np.ndarray) -> np.ndarray:
    """Which parts move and how they move together, whatever the posture and effort. `frames` is from `frames.py`."""
    pose, velocity, travel = frames[:, PART["pose"]], frames[:, PART["velocity"]], frames[:, PART["travel"]]
    centred = pose - pose.mean(axis=0)
    swings, course = soften(centred, 0.2)[:, _SWINGS], soften(travel, 0.3)
    heights = frames[:, PART["ends"]][:, 1::3]
    parts = [
        0.6 * soften(np.sqrt((velocity**2).mean(axis=0)), 0.5),
        soften(np.sqrt((centred**2).mean(axis=0)), 0.1),
        1.4 * (swings.T @ swings)[_UPPER_TRIANGLE] / len(frames),
        course.mean(axis=0),
        course.std(axis=0),
        0.3 * travel.mean(axis=0),
        1.4 * heights.max(axis=0),
        [frames[:, PART["height"]].min(), heights[:, -1].min()],
        [0.3 * np.log(norm(velocity).mean() + 0.5), 0.2 * np.tanh(frames[:, PART["turn"]].mean() / 0.4)],
    ]
    return np.concatenate(parts, dtype=np.float32)


def course_summary(frames: np.ndarray) -> np.ndarray:
    """Where the body goes and how it bounces: what tells a run from a walk, and a turn from a straight line."""
    travel, turn, rise = (
        frames[:, PART["travel"]].mean(axis=0),
        frames[:, PART["turn"]].mean(),
        frames[:, PART["rise"]][:, 0],
    )
    flight = np.cumsum(rise) / FPS - frames[:, PART["height"]][:, 0]
    jolt = np.abs(np.diff(rise)).sum() * FPS / len(rise)
    turning = [0.35 * np.tanh(turn / 0.4), 0.2 * np.tanh(turn * len(frames) / FPS / 0.8)]
    bounce = [0.2 * np.log(rise.std() + 0.08), 0.3 * np.log(flight.std() + 0.01), 0.4 * np.log(jolt + 0.7)]
    return np.concatenate([0.5 * travel, 0.5 * soften(travel, 0.2), turning, bounce], dtype=np.float32)


def doing_summaries(frames: np.ndarray) -> dict[str, np.ndarray]:
    return {"action": action_summary(frames), "course": course_summary(frames)}


def manner_summaries(pose: np.ndarray) -> dict[str, np.ndarray]:
    """The range of each joint, its posture when at rest, and how far, fast and sharply it moves."""
    directions = pose_to_directions(pose)
    rotvecs = quaternions_to_rotvecs(directions_to_quaternions(directions))
    both = np.stack([rotvecs[:, FREE], directions[:, FREE]], axis=1)  # (frames, 2, joints, 3)
    ordered = np.sort(both[:, 0].reshape(len(pose), -1).T, axis=1)
    uprightness = directions[..., 1] @ _AT_REST
    resting = np.exp(8 * (uprightness - uprightness.max(axis=0))) @ _SPEAKS_FOR
    change, sizes, energies = both - both.mean(axis=0), [], []
    for _ in range(4):
        frames = max(len(change), 1)
        sizes.append(np.log(np.abs(change).sum(axis=0) / frames + 1e-3))
        energies.append(np.log(norm(change).sum(axis=0) / frames + 1e-3))
        change = change[1:] - change[:-1]
    summaries = {
        "range": ordered[:, np.round(np.array([0.05, 0.5, 0.95]) * (len(pose) - 1)).astype(int)],
        "rest": np.einsum("fkjc,fj->kjc", both, resting / resting.sum(axis=0)),
        "energy": np.array(energies),
        "sharpness": np.diff(sizes, axis=0),
    }
    return {name: values.ravel().astype(np.float32) for name, values in summaries.items()}


def window_summaries(frames: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(windows, values): each bone's mean direction and its swing, then travel, height and turning."""
    pose = frames[:, PART["pose"]][columns]
    mean = pose.mean(axis=1)
    swing = np.sqrt(((pose - mean[:, None]) ** 2).mean(axis=1))
    travel, height, turn = (frames[:, PART[name]][columns].mean(axis=1) for name in ("travel", "height", "turn"))
    return np.hstack(
        [0.5 * mean, swing + soften(swing, 0.2), 0.8 * soften(travel, 0.5), 2 * height, 0.3 * np.tanh(turn)]
    )
