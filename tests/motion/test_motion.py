import numpy as np
import pytest

from mocapstyle.demo.generate import make_take
from mocapstyle.motion.feet import treadmill_velocity
from mocapstyle.motion.motion import directions_to_motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import REST, directions_to_pose
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import to_float16, turn
from tests.takes import character, in_place


def test_the_heading_is_taken_out_of_the_pose_and_runs_on_through_whole_turns():
    heading = np.linspace(0, -15, 60)
    motion = directions_to_motion(turn(np.tile(REST, (60, 1, 1)), heading[:, None]), np.full((60, 3), 7.0))
    assert motion.heading == pytest.approx(heading, abs=1e-5)
    assert motion.pose == pytest.approx(np.tile(directions_to_pose(REST), (60, 1, 1)), abs=1e-3)
    assert motion.root == pytest.approx(np.tile([0, 0.9, 0], (60, 1)), abs=1e-5)  # thigh, shin and the foot's drop


def test_sampling_is_linear_and_holds_the_ends():
    series = np.array([[0, 10], [2, 30], [4, 70]], np.float32)
    sampled = sample(series, np.array([[-1, 0.25], [1.5, 9]]))
    assert sampled.tolist() == [[[0, 10], [0.5, 15]], [[3, 50], [4, 70]]]
    assert sampled.dtype == np.float32


def test_a_value_beyond_float16_stays_finite():
    assert to_float16(np.array([1e9, -np.inf, 0.5])).tolist() == [65504, -65504, 0.5]


def test_the_feet_tell_how_fast_a_walk_on_the_spot_would_travel():
    walk = make_take(seconds=4)
    speed = float(character(walk).motion.root[-1, 2]) * FPS / (walk.frames - 1)
    velocity = treadmill_velocity(character(in_place(walk)).motion).mean(axis=0)
    assert velocity == pytest.approx([0, 0, speed], abs=0.3 * speed)
