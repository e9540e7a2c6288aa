"""How high, low, far and fast the parts of the body get, whichever side does it. Actions differ plainly in these."""

import numpy as np

from mocapstyle.images.frames import PART
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import JOINT, joints
from mocapstyle.motion.vectors import dot, norm

_WRISTS, _ANKLES, _SHOULDERS = joints("wrist"), joints("ankle"), joints("shoulder")
NAMED = ("pelvis", "head", "flight", "feet apart")  # the first measures, in metres
LOW, MIDDLE, HIGH = range(3)


def extreme_summary(motion: Motion, frames: np.ndarray) -> np.ndarray:
    """The 2nd, 50th and 98th percentile of each measure."""
    pose, height = motion.pose, frames[:, PART["height"]]
    velocity = frames[:, PART["velocity"]].reshape(len(frames), -1, 3)
    speed, wrists, ankles, travel = norm(velocity), pose[:, _WRISTS], pose[:, _ANKLES], frames[:, PART["travel"]]
    flight = motion.root[:, 1] - height[:, 0]
    sided = np.stack(
        [
            wrists[..., 1],
            wrists[..., 2],
            wrists[..., 1] + height,
            ankles[..., 1],
            norm(wrists - pose[:, _SHOULDERS]),
            norm(ankles),
            speed[:, 6:8],
            speed[:, 8:10],
        ]
    )
    together = [
        dot(velocity[:, a], velocity[:, a + 1]) / (speed[:, a] * speed[:, a + 1] + 1) for a in (4, 8)
    ]  # arms, thighs
    measures = np.vstack(
        [
            height[:, 0],
            pose[:, JOINT["head"], 1] + height[:, 0],
            flight - np.median(flight),
            np.abs(ankles[:, 0, 1] - ankles[:, 1, 1]),
            norm(ankles[:, 0] - ankles[:, 1]),
            norm(wrists[:, 0] - wrists[:, 1]),
            pose[:, JOINT["neck"], 1:].T,
            np.maximum(sided[..., 0], sided[..., 1]),
            np.minimum(sided[..., 0], sided[..., 1]),
            speed[:, 0],
            frames[:, PART["rise"]].T,
            np.abs(frames[:, PART["turn"]].T),
            np.abs(travel[:, 0]),
            travel[:, 1],
            *together,
        ]
    )
    return np.sort(measures, axis=1)[:, np.round(np.array([0.02, 0.5, 0.98]) * (len(pose) - 1)).astype(int)].ravel()


def extreme(summary: np.ndarray, measure: str, level: int) -> np.ndarray:
    return summary[..., 3 * NAMED.index(measure) + level]
