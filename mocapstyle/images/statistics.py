"""Hand-made summaries of a stretch of motion: what is being done, and in what posture and manner."""

import math

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.images.frames import PART, soften
from mocapstyle.motion.rotations import quaternions_to_rotvecs
from mocapstyle.motion.skeleton import NAMES, joints
from mocapstyle.motion.timing import FPS

FREE = np.array([joint for joint, name in enumerate(NAMES) if "hip" not in name and name != "right_shoulder"])
_SWINGS = np.array([3 * bone + axis for bone in (1, *range(4, 12)) for axis in (1, 2)])  # of frames.BONES
_UPPER_TRIANGLE = np.flatnonzero(np.triu(np.ones((len(_SWINGS), len(_SWINGS)))))
_VELOCITY, _TRAVEL, _HEIGHT, _RISE = (PART[name].start for name in ("velocity", "travel", "height", "rise"))


def _resting_weights() -> tuple[np.ndarray, np.ndarray]:
    """For trunk and legs, and for each arm: which bones show that it is at rest, and which joints it speaks for."""
    tests, members = np.zeros((2, len(NAMES), 3), np.float32)
    tests[joints("spine", "neck"), 0], tests[joints("knee", "ankle"), 0] = 1 / 6, -1 / 6
    members[:, 0] = 1
    for group, side in enumerate(("left", "right"), start=1):
        tests[joints(f"{side}_elbow", f"{side}_wrist"), group] = -1 / 2
        members[joints(f"{side}_elbow", f"{side}_wrist", f"{side}_hand")] = np.eye(3)[group]
    return tests.T.copy(), np.tile(members[FREE].T.repeat(3, axis=1), 2)


_AT_REST, _SPEAKS_FOR = _resting_weights()


@compiled(fastmath=True)
def _moments(frames: np.ndarray) -> np.ndarray:
    """(4, values): the mean, standard deviation, least and greatest of each column."""
    out = np.zeros((4, frames.shape[1]), np.float32)
    sums, squares = np.zeros(frames.shape[1]), np.zeros(frames.shape[1])
    for value in range(frames.shape[1]):
        out[2, value] = out[3, value] = frames[0, value]
    for frame in range(len(frames)):
        for value in range(frames.shape[1]):
            own = frames[frame, value]
            sums[value] += own
            squares[value] += np.float64(own) * own
            out[2, value], out[3, value] = min(out[2, value], own), max(out[3, value], own)
    for value in range(frames.shape[1]):
        mean = sums[value] / len(frames)
        out[0, value], out[1, value] = mean, math.sqrt(max(squares[value] / len(frames) - mean * mean, 0.0))
    return out


@compiled(fastmath=True)
def _swinging(frames: np.ndarray, mean: np.ndarray, swings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean products of the softened `swings`; and for each frame, the softened travel, the bones' speed, the
    height of flight and the jolt."""
    products, series = np.zeros((len(swings), len(swings)), np.float32), np.empty((len(frames), 5), np.float32)
    swing, risen = np.empty(len(swings), np.float32), 0.0
    for frame in range(len(frames)):
        own, size, speed = frames[frame], np.float32(0), np.float32(0)
        for value in range(_VELOCITY):
            size += (own[value] - mean[value]) * (own[value] - mean[value])
            speed += own[_VELOCITY + value] * own[_VELOCITY + value]
        for a in range(len(swings)):
            swing[a] = (own[swings[a]] - mean[swings[a]]) / (math.sqrt(size) + 0.2)
        for a in range(len(swings)):
            for b in range(len(swings)):
                products[a, b] += swing[a] * swing[b]
        soft = 1 / (math.sqrt(own[_TRAVEL] * own[_TRAVEL] + own[_TRAVEL + 1] * own[_TRAVEL + 1]) + 0.3)
        risen += own[_RISE] / FPS
        series[frame, 0], series[frame, 1], series[frame, 2] = (
            own[_TRAVEL] * soft,
            own[_TRAVEL + 1] * soft,
            math.sqrt(speed),
        )
        series[frame, 3] = risen - own[_HEIGHT]
        series[frame, 4] = abs(own[_RISE] - frames[max(frame - 1, 0), _RISE]) * FPS
    return products, series


def doing_summaries(frames: np.ndarray) -> dict[str, np.ndarray]:
    """`action` is which parts move and how they move together, whatever the posture and effort. `course` is where the
    body goes and how it bounces: what tells a run from a walk, and a turn from a straight line."""
    mean, spread, least, most = _moments(frames)
    products, series = _swinging(frames, mean, _SWINGS)
    (*course, speed, _, jolt), (*wander, _, flight, _) = _moments(series)[:2].tolist()
    travel, turn, heights = mean[PART["travel"]], float(mean[PART["turn"].start]), most[PART["ends"]][1::3]
    action = [
        0.6 * soften(np.hypot(mean, spread)[PART["velocity"]], 0.5),
        soften(spread[PART["pose"]], 0.1),
        products.take(_UPPER_TRIANGLE) * (1.4 / len(frames)),
        course + wander,
        0.3 * travel,
        1.4 * heights,
        [least[_HEIGHT], least[PART["ends"]][-2], 0.3 * math.log(speed + 0.5), 0.2 * math.tanh(turn / 0.4)],
    ]
    turning = [0.35 * math.tanh(turn / 0.4), 0.2 * math.tanh(turn * len(frames) / FPS / 0.8)]
    bounce = [0.2 * math.log(spread[_RISE] + 0.08), 0.3 * math.log(flight + 0.01), 0.4 * math.log(jolt + 0.7)]
    return {
        "action": np.concatenate(action, dtype=np.float32),
        "course": np.concatenate([0.5 * travel, 0.5 * soften(travel, 0.2), turning + bounce], dtype=np.float32),
    }


@compiled(fastmath=True)
def _changes(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (frames, 3 n) about its mean, and of its first three differences: the mean size of each value (4, 3 n) and of
    each vector (4, n). `series` is used up."""
    mean, width = _moments(series)[0], series.shape[1]
    sizes, lengths = np.zeros((4, width), np.float32), np.zeros((4, width // 3), np.float32)
    for order in range(4):
        count = len(series) - order
        share = np.float32(1 / max(count, 1))
        for frame in range(count):
            own = series[frame]
            for value in range(width):
                own[value] = series[frame + 1, value] - own[value] if order else own[value] - mean[value]
                sizes[order, value] += abs(own[value]) * share
            for vector in range(width // 3):
                x, y, z = own[3 * vector], own[3 * vector + 1], own[3 * vector + 2]
                lengths[order, vector] += np.sqrt(x * x + y * y + z * z) * share
    return sizes, lengths


def manner_summaries(directions: np.ndarray, quaternions: np.ndarray) -> dict[str, np.ndarray]:
    """The range of each joint, its posture when at rest, and how far, fast and sharply it moves."""
    count = len(directions)
    parts = quaternions_to_rotvecs(quaternions.take(FREE, axis=1)), directions.take(FREE, axis=1)
    both = np.concatenate(parts, axis=1).reshape(count, -1)
    uprightness = _AT_REST @ directions[..., 1].T
    resting = np.exp(8 * (uprightness - uprightness.max(axis=1, keepdims=True)))
    rest = (resting / resting.sum(axis=1, keepdims=True) @ both * _SPEAKS_FOR).sum(axis=0)
    sizes, energies = (np.log(each + np.float32(1e-3)) for each in _changes(both))
    return {
        "range": percentiles(parts[0].reshape(count, -1), (0.05, 0.5, 0.95)),
        "rest": rest,
        "energy": energies.ravel(),
        "sharpness": (sizes[1:] - sizes[:-1]).ravel(),
    }


def percentiles(series: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Of (frames, values), value by value."""
    ordered = series.T.copy()
    ordered.sort()
    return ordered.take([round(share * (len(series) - 1)) for share in shares], axis=1).ravel()


def window_summaries(frames: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(windows, values): each bone's mean direction and its swing, then travel, height and turning."""
    mean, spread = _window_moments(frames, columns)
    pose, travel, height, turn = (mean[:, PART[name]] for name in ("pose", "travel", "height", "turn"))
    swing = spread[:, PART["pose"]]
    return np.concatenate(
        [0.5 * pose, swing + soften(swing, 0.2), 0.8 * soften(travel, 0.5), 2 * height, 0.3 * np.tanh(turn)], axis=1
    )


@compiled()
def _window_moments(frames: np.ndarray, columns: np.ndarray) -> np.ndarray:
    out = np.empty((2, len(columns), frames.shape[1]), np.float32)
    window = np.empty((columns.shape[1], frames.shape[1]), np.float32)
    for n in range(len(columns)):
        for frame in range(len(window)):
            for value in range(frames.shape[1]):
                window[frame, value] = frames[columns[n, frame], value]
        moments = _moments(window)
        for value in range(frames.shape[1]):
            out[0, n, value], out[1, n, value] = moments[0, value], moments[1, value]
    return out
