"""Random changes of manner that leave the action alone: posture, swing, tempo, sharpness and follow-through."""

from dataclasses import dataclass

import numpy as np

from mocapstyle.motion.motion import directions_to_heading
from mocapstyle.motion.rotations import quaternions_to_directions, rotvecs_to_quaternions
from mocapstyle.motion.skeleton import NAMES, OPPOSITE, directions_to_pose
from mocapstyle.motion.vectors import turn

# How far each bone's posture strays, in radians about X, Y and Z. Hips are rigid, and knees are hinges.
_SPREAD = {
    "pelvis": (0.09, 0, 0.04),
    "spine": (0.06, 0, 0.04),
    "neck": (0.12, 0.06, 0.05),
    "head": (0.16, 0, 0.08),
    "crown": (0.18, 0, 0.1),
    "shoulder": (0, 0, 0),
    "elbow": (0.18, 0.1, 0.14),
    "wrist": (0.26, 0.2, 0.12),
    "hand": (0.25, 0.25, 0.25),
    "hip": (0, 0, 0),
    "knee": (0.1, 0.12, 0.06),
    "ankle": (0.14, 0, 0.03),
    "toe": (0.1, 0.16, 0),
}
SPREAD = np.array([_SPREAD[name.split("_")[-1]] for name in NAMES], np.float32)
_ONE_SIDE = [joint for joint, name in enumerate(NAMES) if SPREAD[joint].any() and not name.startswith("right")]
_REFLECT = np.array([1, -1, -1], np.float32)  # a rotation vector, as seen in a mirror

# What one standard deviation of each edit does.
LOG_TEMPO = 0.16
LOG_SWING = 0.22
SHARPENING = 0.12  # the weight of the second difference, as in an unsharp mask
LAG = 0.35  # the weight of the central difference, which shifts a joint in time by twice as many frames

STRENGTHS = (0.2, 1.3)  # the range of a factor on the whole of one edit
OWN_WEIGHT = 0.8  # of a joint's own draw, in its posture and its swing
OPPOSITE_WEIGHT = 0.5  # of the opposite joint's draw, so that postures are mostly symmetric
WHOLE_BODY_WEIGHT = 0.6  # of a draw that the swings of all joints share


@dataclass(frozen=True)
class Edits:
    """A batch of edits. Each field is in standard deviations, and zero changes nothing."""

    posture: np.ndarray  # (n, joints, 3)
    swing: np.ndarray  # (n, joints)
    lag: np.ndarray  # (n, joints)
    sharpness: np.ndarray  # (n,)
    tempo: np.ndarray  # (n,)

    def take(self, which: np.ndarray) -> "Edits":
        """The edits that the indices `which` select."""
        return Edits(self.posture[which], self.swing[which], self.lag[which], self.sharpness[which], self.tempo[which])

    def as_vectors(self) -> np.ndarray:
        """(n, values): each value that has an effect, once."""
        posture = self.posture[:, SPREAD > 0]
        return np.column_stack([posture, self.swing[:, _ONE_SIDE], self.lag[:, _ONE_SIDE], self.sharpness, self.tempo])

    @property
    def speed(self) -> np.ndarray:
        """(n,): the factor on the playback rate."""
        return np.exp(LOG_TEMPO * self.tempo)


def random_edits(random: np.random.Generator, count: int) -> Edits:
    strength = random.uniform(*STRENGTHS, count)

    def draw(*shape: int) -> np.ndarray:
        return (random.standard_normal((*shape, count)) * strength).T.astype(np.float32)

    def both_sides() -> np.ndarray:
        values = draw(len(NAMES))
        return values[:, np.minimum(np.arange(len(NAMES)), OPPOSITE)]

    posture = draw(3, len(NAMES))
    posture = OWN_WEIGHT * posture + OPPOSITE_WEIGHT * posture[:, OPPOSITE] * _REFLECT
    swing = OWN_WEIGHT * both_sides() + WHOLE_BODY_WEIGHT * draw()[:, None]
    return Edits(posture, swing, lag=both_sides(), sharpness=draw(), tempo=draw())


def edit_rotvecs(rotvecs: np.ndarray, edits: Edits) -> np.ndarray:
    """Apply all but the tempo to rotation vectors (n, frames, joints, 3) in radians. Two frames are used up."""
    before = rotvecs[:, :-2]
    now = rotvecs[:, 1:-1]
    after = rotvecs[:, 2:]
    now = now - (SHARPENING * edits.sharpness)[:, None, None, None] * (before - 2 * now + after)
    now = now - (LAG * edits.lag)[:, None, :, None] * (after - before)
    mean = now.mean(axis=1, keepdims=True)
    gain = np.exp(LOG_SWING * edits.swing)[:, None, :, None]
    return mean + gain * (now - mean) + (SPREAD * edits.posture)[:, None]


def rotvecs_to_pose(rotvecs: np.ndarray) -> np.ndarray:
    """(..., joints, 3): local rotation vectors in radians, to metres from the pelvis with the heading taken out."""
    directions = quaternions_to_directions(rotvecs_to_quaternions(rotvecs))
    return directions_to_pose(turn(directions, -directions_to_heading(directions)[..., None]))
