"""How high, low, far and fast the parts of the body get, whichever side does it. Actions differ plainly in these."""

import numpy as np

from mocapstyle.compiled import compiled, plain, subroutine
from mocapstyle.images.frames import HEIGHT, RISE, TRAVEL, TURN, VELOCITY
from mocapstyle.images.statistics import percentiles
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.points import Point, between, inner, length, minus, point
from mocapstyle.motion.skeleton import joints
from mocapstyle.motion.vectors import median

_WRISTS, _ANKLES, _SHOULDERS = (tuple(joints(name)) for name in ("wrist", "ankle", "shoulder"))
_NECK, _HEAD = joints("neck", "head")
NAMED = ("pelvis", "head", "flight", "feet apart")  # the first measures, in metres
LOW, MIDDLE, HIGH = range(3)


def extreme_summary(motion: Motion, frames: np.ndarray) -> np.ndarray:
    """The 2nd, 50th and 98th percentile of each measure."""
    flight = motion.root[:, 1] - frames[:, HEIGHT]
    return percentiles(_measures(plain(motion.pose), frames, plain(flight - median(flight))), (0.02, 0.5, 0.98))


@subroutine(fastmath=True)
def _side(pose: np.ndarray, frames: np.ndarray, frame: int, side: int) -> tuple[float, ...]:
    wrist, ankle = point(pose, frame, _WRISTS[side]), point(pose, frame, _ANKLES[side])
    reach = length(minus(wrist, point(pose, frame, _SHOULDERS[side])))
    forearm, thigh = length(_velocity(frames, frame, 6 + side)), length(_velocity(frames, frame, 8 + side))
    return wrist[1], wrist[2], wrist[1] + frames[frame, HEIGHT], ankle[1], reach, length(ankle), forearm, thigh


@subroutine()
def _velocity(frames: np.ndarray, frame: int, bone: int) -> Point:
    """Of one of `frames.BONES`."""
    first = VELOCITY + 3 * bone
    return frames[frame, first], frames[frame, first + 1], frames[frame, first + 2]


@compiled(fastmath=True)
def _measures(pose: np.ndarray, frames: np.ndarray, flight: np.ndarray) -> np.ndarray:
    out = np.empty((len(pose), 31), np.float32)
    for frame in range(len(pose)):
        own, feet = frames[frame], between(pose, frame, _ANKLES[0], _ANKLES[1])
        hands, neck = between(pose, frame, _WRISTS[0], _WRISTS[1]), point(pose, frame, _NECK)
        head = pose[frame, _HEAD, 1] + own[HEIGHT]
        body = own[HEIGHT], head, flight[frame], abs(feet[1]), length(feet), length(hands), neck[1], neck[2]
        left, right = _side(pose, frames, frame, 0), _side(pose, frames, frame, 1)
        for n in range(8):
            out[frame, n], out[frame, 8 + n], out[frame, 16 + n] = (
                body[n],
                max(left[n], right[n]),
                min(left[n], right[n]),
            )
        whole = length(_velocity(frames, frame, 0)), own[RISE], abs(own[TURN]), abs(own[TRAVEL]), own[TRAVEL + 1]
        for n in range(5):
            out[frame, 24 + n] = whole[n]
        for n in range(2):  # whether the arms, and the thighs, move together
            one, other = _velocity(frames, frame, 4 + 4 * n), _velocity(frames, frame, 5 + 4 * n)
            out[frame, 29 + n] = inner(one, other) / (length(one) * length(other) + 1)
    return out


def extreme(summary: np.ndarray, measure: str, level: int) -> np.ndarray:
    return summary[..., 3 * NAMED.index(measure) + level]
