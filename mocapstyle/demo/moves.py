"""Plainly synthetic motion: sine waves on the canonical skeleton, in a few actions, styles and personal habits."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstyle.motion.rotations import rotate
from mocapstyle.motion.skeleton import JOINT, NAMES, PARENTS, REST, directions_to_pose, joints


@dataclass(frozen=True)
class Style:
    tempo: float = 1.0
    swing: float = 1.0
    stoop: float = 0.0  # degrees
    bow: float = 0.0  # of the head
    elbows: float = 0.0
    spread: float = 0.0  # of the arms


STYLES = {
    "neutral": Style(),
    "sad": Style(tempo=0.75, swing=0.7, stoop=14, bow=32, elbows=-6, spread=-4),
    "proud": Style(tempo=0.95, swing=1.15, stoop=-10, bow=-16, elbows=10, spread=12),
    "angry": Style(tempo=1.25, swing=1.25, stoop=9, bow=-4, elbows=38, spread=20),
}
PERFORMERS = ("ada", "ben", "cleo")
SIDES = (("left", 1), ("right", -1))

# An action gives, for a phase in radians, each bone's (forward, outward) angles in degrees.
Angles = dict[str, tuple[np.ndarray | float, np.ndarray | float]]


class Action(NamedTuple):
    angles: Callable[[np.ndarray], Angles]
    period: float  # seconds a cycle
    travel: float = 0.0  # metres a cycle


# Gait, as shares of each swing.
THIGH_BIAS = 0.25  # thighs swing further forward than back
KNEE_BIAS = 0.08  # knees never quite straighten
ELBOW_FOLLOW = 0.4
KNEE_LEAD = 0.5  # radians of phase

# The posture that every action starts from, in degrees.
ARM_SPREAD = 8
ELBOW_BEND = 12
KNEE_BEND = 8
FULL_ELBOW_BEND = 110  # a style bends an elbow no further than this
SOLE_HEIGHT = 0.02  # metres
STANDING_SWING_EXPONENT = 0.3  # a style's swing matters less to an action on the spot

# How one performance differs from the next. Rates are in radians a second.
TEMPO_RANGE = (0.95, 1.05)
RUBATO = 0.3  # radians of phase
RUBATO_RATES = (0.8, 1.6)
WANDER = 1.5  # degrees
WANDER_RATES = (1, 4)
WANDER_PHASES = (0, 7)
HABIT_SPREAD = 3.5  # degrees: the standard deviation of a performer's own posture


def _gait(phase: np.ndarray, stride: float, knee: float, arm: float, elbow: float) -> Angles:
    angles: Angles = {}
    for side, sign in SIDES:
        ahead = sign * np.sin(phase)
        lifting = np.maximum(sign * np.cos(phase + KNEE_LEAD), 0)
        angles[f"{side}_knee"] = (stride * (ahead + THIGH_BIAS), 0)
        angles[f"{side}_ankle"] = (-knee * (lifting**2 + KNEE_BIAS), 0)
        angles[f"{side}_elbow"] = (-arm * ahead, 0)
        angles[f"{side}_wrist"] = (elbow - ELBOW_FOLLOW * arm * ahead, 0)
    return angles


def _pulse(phase: np.ndarray) -> np.ndarray:
    """From 0 to 1 and back in each cycle, lingering at 0."""
    return (0.5 - 0.5 * np.cos(phase)) ** 2


def _walk(phase: np.ndarray) -> Angles:
    return _gait(phase, stride=22, knee=52, arm=18, elbow=14)


def _run(phase: np.ndarray) -> Angles:
    return _gait(phase, stride=34, knee=95, arm=35, elbow=80) | {"spine": (-9, 0)}


def _wave(phase: np.ndarray) -> Angles:
    return {"right_elbow": (15, 85), "right_wrist": (10, 70 + 28 * np.sin(phase))}


def _kick(phase: np.ndarray) -> Angles:
    return {"left_knee": (80 * _pulse(phase), 0), "left_ankle": (-70 * np.sin(phase) ** 2, 0)}


def _punch(phase: np.ndarray) -> Angles:
    out = _pulse(phase)
    return {"right_elbow": (15 + 65 * out, 0), "right_wrist": (105 - 95 * out, 0), "left_wrist": (110, 0)}


def _squat(phase: np.ndarray) -> Angles:
    deep = _pulse(phase)
    both = {"knee": 85 * deep, "ankle": -115 * deep, "toe": 30 * deep, "elbow": 70 * deep}
    limbs: Angles = {f"{side}_{bone}": (angle, 0) for side, _ in SIDES for bone, angle in both.items()}
    return limbs | {"spine": (-25 * deep, 0)}


ACTIONS = {
    "walk": Action(_walk, period=1.1, travel=1.3),
    "run": Action(_run, period=0.7, travel=2.2),
    "wave": Action(_wave, period=0.7),
    "kick": Action(_kick, period=1.5),
    "punch": Action(_punch, period=0.9),
    "squat": Action(_squat, period=2.0),
}


def _random(*words: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def animate(action: str, style: str, performer: str, times: np.ndarray, take: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """World quaternions (frames, joints, 4) and the pelvis's path (frames, 3) in metres, at `times` (frames,) in
    seconds."""
    move = ACTIONS[action]
    manner = STYLES[style]
    random = _random(action, style, performer, take)
    phase = 2 * np.pi * times * manner.tempo / move.period * random.uniform(*TEMPO_RANGE)
    phase += RUBATO * np.sin(times * random.uniform(*RUBATO_RATES))
    angles = np.zeros((len(times), len(NAMES), 2))
    for bone, (forward, outward) in move.angles(phase).items():
        angles[:, JOINT[bone], 0] = forward
        angles[:, JOINT[bone], 1] = outward
    middle = angles.mean(axis=0) if move.travel else 0
    angles = middle + (angles - middle) * manner.swing ** (1 if move.travel else STANDING_SWING_EXPONENT)
    habits = _random(performer).normal(0, HABIT_SPREAD, (len(NAMES), 2))
    rates = random.uniform(*WANDER_RATES, habits.shape)
    angles += habits + WANDER * np.sin(times[:, None, None] * rates + random.uniform(*WANDER_PHASES, habits.shape))
    _add_posture(angles, manner)
    world = _to_world(angles)
    height = -directions_to_pose(rotate(world, REST))[..., 1].min(axis=1) + SOLE_HEIGHT
    distance = (phase - phase[0]) / (2 * np.pi) * move.travel * manner.swing
    return world, np.column_stack([np.zeros(len(times)), height, distance])


def _add_posture(angles: np.ndarray, manner: Style) -> None:
    """Changes `angles` (frames, joints, 2) in place."""
    angles[:, joints("spine", "neck"), 0] -= manner.stoop / 2
    angles[:, joints("head", "crown"), 0] -= manner.bow / 2
    angles[:, joints("elbow"), 1] += ARM_SPREAD + manner.spread
    room = np.clip(1 - angles[:, joints("wrist"), 0] / FULL_ELBOW_BEND, 0, 1)
    angles[:, joints("wrist"), 0] += ELBOW_BEND + manner.elbows * room
    angles[:, joints("ankle"), 0] -= KNEE_BEND
    angles[:, joints("pelvis", "hip", "shoulder")] = 0


def _to_world(angles: np.ndarray) -> np.ndarray:
    """Angles count from a figure that stands with its arms hanging, whereas the canonical arms rest forward."""
    turns: list[Rotation] = []
    for joint, name in enumerate(NAMES):
        forward, outward = angles[:, joint].T
        own = Rotation.from_euler(
            "ZX", np.column_stack([outward * (-1 if "right" in name else 1), -forward]), degrees=True
        )
        turns.append(turns[PARENTS[joint]] * own if joint else own)
    for joint in joints("elbow", "wrist", "hand"):
        turns[joint] = turns[joint] * Rotation.align_vectors([0, -1, 0], REST[joint])[0]
    return np.stack([turn.as_quat() for turn in turns], axis=1)
