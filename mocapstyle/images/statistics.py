"""Hand-made summaries of a stretch of motion: what is being done, and in what posture and manner."""

import math

import numpy as np

from mocapstyle.compiled import compiled, subroutine
from mocapstyle.images.frames import HEIGHT, PART, RISE, TRAVEL, TURN, VELOCITY
from mocapstyle.motion.rotations import quaternions_to_rotvecs
from mocapstyle.motion.skeleton import NAMES, joints
from mocapstyle.motion.timing import FPS

FREE = np.array([joint for joint, name in enumerate(NAMES) if "hip" not in name and name != "right_shoulder"])
_SWINGS = np.array([3 * bone + axis for bone in (1, *range(4, 12)) for axis in (1, 2)])  # of frames.BONES
_COURSE = 9
DOING_WIDTH = 2 * PART["pose"].stop + len(_SWINGS) * (len(_SWINGS) + 1) // 2 + 15 + _COURSE
WINDOW_WIDTH = 2 * PART["pose"].stop + 4
_ENDS = PART["ends"].start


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


@subroutine(fastmath=True)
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


@subroutine(fastmath=True)
def _swinging(frames: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's softened swings about the mean pose, as (swings, frames); and as (frames, 5) its softened travel,
    the bones' speed, the height of flight and the jolt."""
    swings, series = np.empty((len(_SWINGS), len(frames)), np.float32), np.empty((len(frames), 5), np.float32)
    risen = 0.0
    for frame in range(len(frames)):
        own, size, speed = frames[frame], np.float32(0), np.float32(0)
        for value in range(VELOCITY):
            size += (own[value] - mean[value]) * (own[value] - mean[value])
            speed += own[VELOCITY + value] * own[VELOCITY + value]
        soft = np.float32(1 / (math.sqrt(size) + 0.2))
        for n in range(len(_SWINGS)):
            swings[n, frame] = (own[_SWINGS[n]] - mean[_SWINGS[n]]) * soft
        series[frame, 0], series[frame, 1] = _soft_travel(own, 0.3)
        risen += own[RISE] / FPS
        series[frame, 2], series[frame, 3] = math.sqrt(speed), risen - own[HEIGHT]
        series[frame, 4] = abs(own[RISE] - frames[max(frame - 1, 0), RISE]) * FPS
    return swings, series


@subroutine(fastmath=True)
def _soft_travel(frame: np.ndarray, scale: float) -> tuple[float, float]:
    side, ahead = frame[TRAVEL], frame[TRAVEL + 1]
    size = math.sqrt(side * side + ahead * ahead) + scale
    return side / size, ahead / size


@subroutine(fastmath=True)
def _soften(values: np.ndarray, scale: float, weight: float) -> None:
    """In place: keep the direction, and flatten the size above `scale`. How hard a move is done is style."""
    size = 0.0
    for value in values:
        size += value * value
    for n in range(len(values)):
        values[n] *= weight / (math.sqrt(size) + scale)


@compiled(fastmath=True)
def doing_values(frames: np.ndarray) -> np.ndarray:
    """`doing_summaries` end to end, in compiled code."""
    moments = _moments(frames)
    mean, spread, least, most = moments[0], moments[1], moments[2], moments[3]
    swings, series = _swinging(frames, mean)
    overall = _moments(series)
    both = np.empty(DOING_WIDTH, np.float32)
    action, course, at = both[:-_COURSE], both[-_COURSE:], 2 * VELOCITY
    for value in range(VELOCITY):
        speed = math.sqrt(mean[VELOCITY + value] ** 2.0 + spread[VELOCITY + value] ** 2.0)
        action[value], action[VELOCITY + value] = speed, spread[value]
    _soften(action[:VELOCITY], 0.5, 0.6)
    _soften(action[VELOCITY:at], 0.1, 1.0)
    for a in range(len(swings)):
        for b in range(a, len(swings)):
            together = np.float32(0)
            for frame in range(len(frames)):
                together += swings[a, frame] * swings[b, frame]
            action[at], at = 1.4 * together / len(frames), at + 1
    for axis in range(2):
        action[at + axis], action[at + 2 + axis] = overall[0, axis], overall[1, axis]
        action[at + 4 + axis] = 0.3 * mean[TRAVEL + axis]
    for end in range(5):
        action[at + 6 + end] = 1.4 * most[_ENDS + 3 * end + 1]
    action[-4], action[-3] = least[HEIGHT], least[TRAVEL - 2]  # of the pelvis and the head
    action[-2], action[-1] = 0.3 * math.log(overall[0, 2] + 0.5), 0.2 * math.tanh(mean[TURN] / 0.4)

    side, ahead = _soft_travel(mean, 0.2)
    course[0], course[1], course[2], course[3] = 0.5 * mean[TRAVEL], 0.5 * mean[TRAVEL + 1], 0.5 * side, 0.5 * ahead
    course[4], course[5] = 0.35 * math.tanh(mean[TURN] / 0.4), 0.2 * math.tanh(mean[TURN] * len(frames) / FPS / 0.8)
    course[6], course[7] = 0.2 * math.log(spread[RISE] + 0.08), 0.3 * math.log(overall[1, 3] + 0.01)
    course[8] = 0.4 * math.log(overall[0, 4] + 0.7)
    return both


def doing_summaries(frames: np.ndarray) -> dict[str, np.ndarray]:
    """`action` is which parts move and how they move together, whatever the posture and effort. `course` is where the
    body goes and how it bounces: what tells a run from a walk, and a turn from a straight line."""
    return split_doing(doing_values(frames))


def split_doing(values: np.ndarray) -> dict[str, np.ndarray]:
    return {"action": values[..., :-_COURSE], "course": values[..., -_COURSE:]}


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


@compiled(fastmath=True)
def window_summaries(frames: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(windows, values): each bone's mean direction and its swing, then travel, height and turning."""
    out = np.empty((len(columns), WINDOW_WIDTH), np.float32)
    window = np.empty((columns.shape[1], frames.shape[1]), np.float32)
    for n in range(len(columns)):
        for frame in range(len(window)):
            source = frames[columns[n, frame]]
            for value in range(len(source)):
                window[frame, value] = source[value]
        moments = _moments(window)
        mean, spread, swing = moments[0], moments[1], out[n, VELOCITY : 2 * VELOCITY]
        for value in range(VELOCITY):
            out[n, value], swing[value] = 0.5 * mean[value], spread[value]
        _soften(swing, 0.2, 1.0)
        for value in range(VELOCITY):
            swing[value] += spread[value]
        side, ahead = _soft_travel(mean, 0.5)
        out[n, -4], out[n, -3], out[n, -2] = 0.8 * side, 0.8 * ahead, 2 * mean[HEIGHT]
        out[n, -1] = 0.3 * math.tanh(mean[TURN])
    return out
