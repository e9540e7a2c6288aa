"""How high, low, far and fast the parts of the body get, whichever side does it. Actions differ plainly in these.

MEASURES has a value for each frame, and EXTREMES keeps three percentiles of each.
"""

import numpy as np

from mocapstyle.features.declare import FeatureGroup, feature
from mocapstyle.features.frames import FORWARDS, SIDEWAYS, Frames, Y, Z, bones_named
from mocapstyle.features.statistics import percentiles
from mocapstyle.motion.skeleton import JOINT, joints
from mocapstyle.motion.vectors import dot, median, norm

LOW, MIDDLE, HIGH = range(3)
LEVEL_SHARES = (0.02, 0.5, 0.98)
SLOW_BONES = 1.0  # 1/s²: two bones whose speeds multiply to less than this count as neither together nor opposed
LEFT, RIGHT = range(2)


class Limbs:
    """The frames, with the joints and bones that come in pairs as (frames, LEFT or RIGHT, 3)."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.wrists = frames.pose.take(joints("wrist"), axis=1)
        self.ankles = frames.pose.take(joints("ankle"), axis=1)
        self.shoulders = frames.pose.take(joints("shoulder"), axis=1)
        self.bone_velocity = frames.bone_velocity.reshape(len(frames), -1, 3)  # (frames, bones, 3) 1/s
        self.bone_speed = norm(self.bone_velocity)  # (frames, bones) 1/s
        self.sides = SIDE(self)  # (frames, LEFT or RIGHT, SIDE.width)


# The features of SIDE give (frames, LEFT or RIGHT, ...).


@feature(unit="m", shape=(2,))
def hand_place(limbs: Limbs) -> np.ndarray:
    """How far the hand is above the pelvis, and ahead of it."""
    return limbs.wrists[..., [Y, Z]]


@feature(unit="m")
def hand_height(limbs: Limbs) -> np.ndarray:
    """How far the hand is above the lowest joint."""
    return limbs.wrists[..., Y] + limbs.frames.height[:, None]


@feature(unit="m")
def foot_lift(limbs: Limbs) -> np.ndarray:
    """How far the foot is above the pelvis. It is negative but for high kicks."""
    return limbs.ankles[..., Y]


@feature(unit="m")
def arm_extension(limbs: Limbs) -> np.ndarray:
    """The distance from the shoulder to the wrist."""
    return norm(limbs.wrists - limbs.shoulders)


@feature(unit="m")
def leg_extension(limbs: Limbs) -> np.ndarray:
    """The distance from the pelvis to the ankle."""
    return norm(limbs.ankles)


@feature(unit="1/s")
def forearm_speed(limbs: Limbs) -> np.ndarray:
    """How fast the forearm swings."""
    return limbs.bone_speed.take(bones_named("wrist"), axis=1)


@feature(unit="1/s")
def thigh_speed(limbs: Limbs) -> np.ndarray:
    """How fast the thigh swings."""
    return limbs.bone_speed.take(bones_named("knee"), axis=1)


SIDE: FeatureGroup[Limbs] = FeatureGroup(
    "side", [hand_place, hand_height, foot_lift, arm_extension, leg_extension, forearm_speed, thigh_speed], width=8
)


# The features of MEASURES give (frames, ...).


@feature(unit="m")
def pelvis_height(limbs: Limbs) -> np.ndarray:
    """How far the pelvis is above the lowest joint."""
    return limbs.frames.height


@feature(unit="m")
def head_height(limbs: Limbs) -> np.ndarray:
    """How far the head is above the lowest joint."""
    return limbs.frames.pose[:, JOINT["head"], Y] + limbs.frames.height


@feature(unit="m")
def clearance(limbs: Limbs) -> np.ndarray:
    """How far the lowest joint is above its usual level, as in a jump."""
    lowest = limbs.frames.root_height - limbs.frames.height
    return lowest - median(lowest)


@feature(unit="m")
def foot_height_gap(limbs: Limbs) -> np.ndarray:
    """How far one foot is above the other, as in a kick."""
    return np.abs(limbs.ankles[:, LEFT, Y] - limbs.ankles[:, RIGHT, Y])


@feature(unit="m")
def feet_apart(limbs: Limbs) -> np.ndarray:
    """The distance between the ankles."""
    return norm(limbs.ankles[:, LEFT] - limbs.ankles[:, RIGHT])


@feature(unit="m")
def hands_apart(limbs: Limbs) -> np.ndarray:
    """The distance between the wrists."""
    return norm(limbs.wrists[:, LEFT] - limbs.wrists[:, RIGHT])


@feature(unit="m", shape=(2,))
def neck_place(limbs: Limbs) -> np.ndarray:
    """How far the neck is above the pelvis, and ahead of it."""
    return limbs.frames.pose[:, JOINT["neck"], [Y, Z]]


@feature(unit="as in SIDE", labels=SIDE.labels)
def greater_side(limbs: Limbs) -> np.ndarray:
    """For each measure of a limb, the greater of the left's and the right's."""
    return np.maximum(limbs.sides[:, LEFT], limbs.sides[:, RIGHT])


@feature(unit="as in SIDE", labels=SIDE.labels)
def lesser_side(limbs: Limbs) -> np.ndarray:
    """For each measure of a limb, the lesser of the left's and the right's."""
    return np.minimum(limbs.sides[:, LEFT], limbs.sides[:, RIGHT])


@feature(unit="1/s", shape=(1,))
def spine_speed(limbs: Limbs) -> np.ndarray:
    """How fast the lower back tilts."""
    return limbs.bone_speed.take(bones_named("spine"), axis=1)


@feature(unit="m/s")
def rise_rate(limbs: Limbs) -> np.ndarray:
    """How fast the pelvis goes up."""
    return limbs.frames.rise_rate


@feature(unit="rad/s")
def turn_speed(limbs: Limbs) -> np.ndarray:
    """How fast the body turns, either way."""
    return np.abs(limbs.frames.turn_rate)


@feature(unit="m/s")
def sideways_speed(limbs: Limbs) -> np.ndarray:
    """How fast the body travels to either side."""
    return np.abs(limbs.frames.travel[:, SIDEWAYS])


@feature(unit="m/s")
def forward_velocity(limbs: Limbs) -> np.ndarray:
    """How fast the body travels forwards. It is negative when it backs."""
    return limbs.frames.travel[:, FORWARDS]


@feature(unit="1", labels=("upper arms", "thighs"))
def symmetry(limbs: Limbs) -> np.ndarray:
    """The cosine between the two sides' velocities: near 1 when they move together, and -1 when they alternate."""
    left = bones_named("left_elbow", "left_knee")
    right = bones_named("right_elbow", "right_knee")
    products = dot(limbs.bone_velocity.take(left, axis=1), limbs.bone_velocity.take(right, axis=1))
    return products / (limbs.bone_speed.take(left, axis=1) * limbs.bone_speed.take(right, axis=1) + SLOW_BONES)


MEASURES = FeatureGroup(
    "measures",
    [
        pelvis_height,
        head_height,
        clearance,
        foot_height_gap,
        feet_apart,
        hands_apart,
        neck_place,
        greater_side,
        lesser_side,
        spine_speed,
        rise_rate,
        turn_speed,
        sideways_speed,
        forward_velocity,
        symmetry,
    ],
    width=31,
)


@feature(unit="as in MEASURES", shape=(MEASURES.width, len(LEVEL_SHARES)))
def levels(frames: Frames) -> np.ndarray:
    """The LOW, MIDDLE and HIGH percentile of each measure."""
    return percentiles(MEASURES(Limbs(frames)), LEVEL_SHARES)


EXTREMES = FeatureGroup("extremes", [levels], width=93)


def extreme(extremes: np.ndarray, measure: str, level: int) -> np.ndarray:
    """(...): one level of one of MEASURES, in its own unit, out of `extremes` (..., EXTREMES.width)."""
    return MEASURES.select(EXTREMES.select(extremes, "levels")[..., level], measure)
