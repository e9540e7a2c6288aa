import numpy as np
import pytest

from mocapstyle.features.affective import AFFECTIVE, MIRRORED
from mocapstyle.gait.cycles import Cycle
from mocapstyle.gait.skeleton import mirror
from mocapstyle.gait.typical import stack_cycles

# Root, spine, neck, head; left and right shoulder, elbow, hand; left and right hip, knee, foot.
POSE = np.array(
    [
        *[(0, 0, 0), (0, 2, -2), (0, 4, 0), (0, 5, 0)],
        *[(1, 3, 0), (2, 2, 0), (3, 0, 0), (-(3**0.5), 3, 0), (-2, 2, 0), (-4, 0, 0)],
        *[(1, 0, 0), (1, -2, 0), (0, -4, 3), (-1, 0, 0), (-1, -2, 0), (0, -4, 0)],
    ]
)
# The figure slides along X as t cubed, for t = 0 to 4, at one frame a second: its steps are 1, 7, 19 and 37.
BY_HAND = {
    "volume": 7 * 9 * 5,
    "shoulders at neck": np.radians(45 + 60),
    "neck at right shoulder": np.radians(30),
    "neck at left shoulder": np.radians(45),
    "back from vertical": np.radians(45),
    "head from back": np.radians(135),
    "root to left hand": 3,
    "root to right hand": 4,
    "root to left foot": 5,
    "root to right foot": 4,
    "hands and neck area": 7 * 4 / 2,
    "feet and root area": 4 * 3 / 2,
    "stride_length": 3,
    "cycle_seconds": 5,
}
BY_HAND |= {
    f"{rate} of {end}": value
    for rate, value in (("speed", 16), ("acceleration", 12), ("jerk", 6))
    for end in ("left hand", "right hand", "head", "left foot", "right foot")
}


def affective_features(pose, seconds):
    return AFFECTIVE(stack_cycles([Cycle(pose, seconds)]))[0]


@pytest.mark.parametrize("name", AFFECTIVE.labels)
def test_each_affective_feature(name):
    cycle = POSE + (np.arange(5) ** 3)[:, None, None] * [1, 0, 0]
    assert len(AFFECTIVE.labels) == len(BY_HAND) == 29
    assert affective_features(cycle, 5)[AFFECTIVE.labels.index(name)] == pytest.approx(BY_HAND[name], rel=1e-5)


@pytest.mark.parametrize(
    ("joint", "name"), [(6, "left hand"), (9, "right hand"), (3, "head"), (12, "left foot"), (15, "right foot")]
)
def test_each_speed_is_of_its_own_joint_and_the_stride_is_the_greatest(joint, name):
    cycle = np.tile(POSE, (5, 1, 1))
    cycle[:, joint, 2] += np.arange(5)
    features = dict(zip(AFFECTIVE.labels, affective_features(cycle, 0.5), strict=True))
    assert {key: value for key, value in features.items() if key.startswith("speed") and value} == {
        f"speed of {name}": pytest.approx(10)
    }
    assert features["stride_length"] == pytest.approx(7 if name == "left foot" else 3)


def test_cycles_of_different_lengths_give_together_what_each_gives_alone():
    random = np.random.default_rng(0)
    cycles = [Cycle(POSE + random.normal(size=(frames, 16, 3)), frames / 30) for frames in (12, 31, 20)]
    alone = np.array([affective_features(*cycle) for cycle in cycles])
    assert AFFECTIVE(stack_cycles(cycles)) == pytest.approx(alone, rel=1e-5)


def test_a_mirror_only_exchanges_the_sides():
    pose = POSE + np.random.default_rng(0).normal(size=(12, 16, 3))
    assert affective_features(mirror(pose), 1) == pytest.approx(affective_features(pose, 1)[MIRRORED], rel=1e-5)
