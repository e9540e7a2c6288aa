"""Plainly synthetic motion: sine waves on the canonical skeleton, in a few actions, styles and personal habits."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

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

# An action gives, for a phase in radians, each bone's (forward, outward) angles in degrees, and metres a cycle.
Angles = dict[str, tuple[np.ndarray | float, np.ndarray | float]]


def _gait(phase: np.ndarray, stride: float, knee: float, arm: float, elbow: float) -> Angles:
    angles: Angles = {}
    for side, sign in SIDES:
        ahead, lifting = sign * np.sin(phase), np.maximum(sign * np.cos(phase + 0.5), 0)
        angles |= {f"{side}_knee": (stride * (ahead + 0.25), 0), f"{side}_ankle": (-knee * (lifting**2 + 0.08), 0)}
        angles |= {f"{side}_elbow": (-arm * ahead, 0), f"{side}_wrist": (elbow - 0.4 * arm * ahead, 0)}
    return angles


def _pulse(phase: np.ndarray) -> np.ndarray:
    return (0.5 - 0.5 * np.cos(phase)) ** 2


def _squat(phase: np.ndarray) -> Angles:
    deep = _pulse(phase)
    both = {"knee": 85 * deep, "ankle": -115 * deep, "toe": 30 * deep, "elbow": 70 * deep}
    return {f"{side}_{bone}": (angle, 0) for side, _ in SIDES for bone, angle in both.items()} | {
        "spine": (-25 * deep, 0)
    }


ACTIONS: dict[str, tuple[Callable[[np.ndarray], Angles], float, float]] = {  # with seconds and metres a cycle
    "walk": (lambda phase: _gait(phase, 22, 52, 18, 14), 1.1, 1.3),
    "run": (lambda phase: _gait(phase, 34, 95, 35, 80) | {"spine": (-9, 0)}, 0.7, 2.2),
    "wave": (lambda phase: {"right_elbow": (15, 85), "right_wrist": (10, 70 + 28 * np.sin(phase))}, 0.7, 0),
    "kick": (lambda phase: {"left_knee": (80 * _pulse(phase), 0), "left_ankle": (-70 * np.sin(phase) ** 2, 0)}, 1.5, 0),
    "punch": (
        lambda phase: {
            "right_elbow": (15 + 65 * _pulse(phase), 0),
            "right_wrist": (105 - 95 * _pulse(phase), 0),
            "left_wrist": (110, 0),
        },
        0.9,
        0,
    ),
    "squat": (_squat, 2.0, 0),
}


def _random(*words: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def animate(action: str, style: str, performer: str, times: np.ndarray, take: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """World rotations (frames, joints, 4) and the pelvis's path (frames, 3) at these times in seconds."""
    (move, period, travel), manner = ACTIONS[action], STYLES[style]
    chance = _random(action, style, performer, take)
    phase = 2 * np.pi * times * manner.tempo / period * chance.uniform(0.95, 1.05) + 0.3 * np.sin(
        times * chance.uniform(0.8, 1.6)
    )
    angles = np.zeros((len(times), len(NAMES), 2))
    for bone, pair in move(phase).items():
        angles[:, JOINT[bone]] = np.stack(np.broadcast_arrays(*pair, phase)[:2], axis=1)
    middle = angles.mean(axis=0) if travel else 0
    angles = middle + (angles - middle) * manner.swing ** (1 if travel else 0.3)
    habits = _random(performer).normal(0, 3.5, (len(NAMES), 2))
    # No two takes are alike: every bone wanders a little.
    wander = 1.5 * np.sin(
        times[:, None, None] * chance.uniform(1, 4, habits.shape) + chance.uniform(0, 7, habits.shape)
    )
    angles += habits + wander
    angles[:, joints("spine", "neck"), 0] -= manner.stoop / 2
    angles[:, joints("head", "crown"), 0] -= manner.bow / 2
    angles[:, joints("elbow"), 1] += 8 + manner.spread
    angles[:, joints("wrist"), 0] += 12 + manner.elbows * np.clip(1 - angles[:, joints("wrist"), 0] / 110, 0, 1)
    angles[:, joints("ankle"), 0] -= 8
    angles[:, joints("pelvis", "hip", "shoulder")] = 0
    world = _to_world(angles)
    height = -directions_to_pose(rotate(world, REST))[..., 1].min(axis=1) + 0.02
    return world, np.column_stack([0 * times, height, (phase - phase[0]) / (2 * np.pi) * travel * manner.swing])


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
