import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocapstyle.demo.generate import make_take
from mocapstyle.export.rigs import motion_to_take
from mocapstyle.motion import rotations
from mocapstyle.motion.skeleton import JOINT, REST
from mocapstyle.motion.timing import Timing
from tests.takes import character, turned


@given(st.integers(0, 1000))
def test_rotations_give_back_the_directions_that_they_came_from(seed):
    directions = rotations.quaternions_to_directions(Rotation.random(21, rng=seed).as_quat())
    directions[JOINT["right_hip"]] = -directions[JOINT["left_hip"]]
    assert rotations.quaternions_to_directions(rotations.directions_to_quaternions(directions)) == pytest.approx(
        directions, abs=2e-3
    )


def test_a_bone_turned_right_round_is_no_singularity():
    directions = REST.copy()
    directions[JOINT["left_knee"]] *= -1
    assert rotations.quaternions_to_directions(rotations.directions_to_quaternions(directions)) == pytest.approx(
        directions, abs=1e-3
    )


def test_euler_angles_agree_with_scipy():
    turns = Rotation.random(50, rng=0)
    assert rotations.quaternions_to_euler(turns.as_quat())[:, [0, 2, 1]] == pytest.approx(
        turns.as_euler("XZY"), abs=1e-6
    )


@given(st.sampled_from([24, 30, 59.94, 120]), st.integers(0, 399), st.integers(1, 400))
def test_source_frames_survive_the_round_trip(fps, start, length):
    timing = Timing(fps, 400, 0, int(399 * 30 / fps) + 1)
    end = min(start + length, 400)
    low, high = timing.to_source(*timing.from_source(start, end))
    canonical_frame = math.ceil(fps / 30)  # in whole source frames
    assert low == pytest.approx(start, abs=canonical_frame)
    assert high == pytest.approx(max(end, low), abs=canonical_frame)  # a range is never left empty


def test_a_motion_written_as_bvh_reads_back_the_same():
    motion = character(turned(make_take("run"), 130)).motion
    assert character(motion_to_take(motion)).motion.world() == pytest.approx(motion.world(), abs=0.01)
