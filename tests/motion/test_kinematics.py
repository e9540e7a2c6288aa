import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocapstyle.motion.kinematics import local_to_world, transform_points


def homogeneous(transforms):
    return np.concatenate([transforms, np.broadcast_to([[0, 0, 0, 1]], (len(transforms), 1, 4))], axis=1)


@given(st.integers(0, 1000))
def test_a_world_transform_is_the_product_of_the_local_ones_above_it(seed):
    random = np.random.default_rng(seed)
    parents = np.array([random.integers(-1, node) for node in range(8)])
    local = random.normal(size=(3, 8, 3, 4))
    expected = []
    for node, parent in enumerate(parents):
        own = homogeneous(local[:, node])
        expected.append(own if parent < 0 else expected[parent] @ own)
    assert local_to_world(local, parents) == pytest.approx(np.stack(expected, axis=1)[:, :, :3])


def test_a_point_is_turned_and_then_shifted():
    quarter_turn_about_z = np.array([[0, -1, 0, 10], [1, 0, 0, 20], [0, 0, 1, 30]])
    assert transform_points(quarter_turn_about_z, np.array([1, 2, 3])).tolist() == [8, 21, 33]
