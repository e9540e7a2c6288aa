import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from mocapstyle.choices import Form
from mocapstyle.images.forms import pose_to_image, window_columns
from mocapstyle.motion.skeleton import JOINT, REST, directions_to_pose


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


@pytest.mark.parametrize(("form", "mode"), [("quaternion", "RGBA"), ("euler", "RGB"), ("positional", "RGB")])
def test_raw_pixels_and_the_chart(indexed, clips, form, mode):
    indexed.image(clips / "run.bvh", "raw.png", form=form, frames=(10, 50), raw=True)
    indexed.image(clips / "run.bvh", "chart.png", form=form)
    with Image.open("raw.png") as raw, Image.open("chart.png") as chart:
        assert (raw.size, raw.mode) == ((40, 21), mode)
        assert chart.width > 500
