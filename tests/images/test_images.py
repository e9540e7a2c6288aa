import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from mocapstyle.choices import Form
from mocapstyle.demo.generate import make_take
from mocapstyle.export.rigs import motion_to_take
from mocapstyle.formats.bvh.take import Skeleton, Take
from mocapstyle.images.forms import pose_to_image, window_columns
from mocapstyle.motion import rotations
from mocapstyle.motion.halves import narrow, widen
from mocapstyle.motion.kinematics import take_to_positions
from mocapstyle.motion.skeleton import JOINT, REST, directions_to_pose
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


def test_every_float16_widens_and_narrows_as_in_numpy():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    assert np.array_equal(widen(halves), halves.astype(np.float32))
    values = np.sort(widen(halves))
    for between in (values, (values[1:] + values[:-1]) / 2, 0.7 * values[1:] + 0.3 * values[:-1]):
        assert np.array_equal(narrow(between), between.astype(np.float16))
    assert narrow(np.array([1e9, -np.inf])).tolist() == [65504, -65504]


@given(st.lists(st.floats(-1e5, 1e5, width=32), min_size=3, max_size=3), st.integers(1, 150))
def test_posing_agrees_with_scipy_at_any_angle_and_count_of_rows(angles, rows):
    skeleton = Skeleton(("root", ""), (-1, 0), np.array([[0.0, 0, 0], [1, 2, 3]]), ((5, 3, 4), ()))
    values = np.array(angles, np.float32) + np.arange(rows, dtype=np.float32)[:, None]
    expected = Rotation.from_euler("ZXY", values.astype(float), degrees=True).apply([1, 2, 3])
    assert take_to_positions(Take(skeleton, 30, rows, values, np.arange(rows)))[:, 1] == pytest.approx(
        expected, abs=1e-6
    )


def test_euler_angles_agree_with_scipy():
    turns = Rotation.random(50, rng=0)
    assert rotations.quaternions_to_euler(turns.as_quat())[:, [0, 2, 1]] == pytest.approx(
        turns.as_euler("XZY"), abs=1e-6
    )


def test_the_rest_pose_has_the_expected_colours():
    pose = directions_to_pose(REST[None])
    assert pose_to_image(pose, Form.QUATERNION)[:, 0] == pytest.approx(np.tile([0.5, 0.5, 0.5, 1], (21, 1)), abs=1e-5)
    assert pose_to_image(pose, Form.EULER) == pytest.approx(0.5, abs=1e-5)
    assert pose_to_image(pose, Form.POSITIONAL)[JOINT["left_hip"], 0] == pytest.approx([0.5 + 0.09 / 2.5, 0.5, 0.5])


def test_quaternions_keep_their_sign_through_a_somersault():
    turns = Rotation.from_euler("x", np.linspace(0, 720, 90)[:, None], degrees=True).as_matrix()
    image = pose_to_image(directions_to_pose((REST @ turns).astype(np.float32)), Form.QUATERNION)
    assert np.abs(np.diff(image, axis=1)).max() < 0.06


@given(st.integers(1, 500))
def test_windows_cover_every_frame(frames):
    assert np.unique(window_columns(frames, 32, 16)).tolist() == list(range(frames))


@given(st.sampled_from([24, 30, 59.94, 120]), st.integers(0, 399), st.integers(1, 400))
def test_source_frames_survive_the_round_trip(fps, start, length):
    timing, end = Timing(fps, 400, 0, int(399 * 30 / fps) + 1), min(start + length, 400)
    assert timing.to_source(*timing.from_source(start, end)) == pytest.approx((start, end), abs=max(fps / 30, 1))


def test_a_motion_written_as_bvh_reads_back_the_same():
    motion = character(turned(make_take("run"), 130)).motion
    assert character(motion_to_take(motion)).motion.world() == pytest.approx(motion.world(), abs=0.01)


@pytest.mark.parametrize(("form", "mode"), [("quaternion", "RGBA"), ("euler", "RGB"), ("positional", "RGB")])
def test_raw_pixels_and_the_chart(indexed, clips, form, mode):
    indexed.image(clips / "run.bvh", "raw.png", form=form, frames=(10, 50), raw=True)
    indexed.image(clips / "run.bvh", "chart.png", form=form)
    with Image.open("raw.png") as raw, Image.open("chart.png") as chart:
        assert (raw.size, raw.mode) == ((40, 21), mode)
        assert chart.width > 500
