import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocapstyle.motion import rotations

FIRST = Rotation.random(50, rng=0)
SECOND = Rotation.random(50, rng=1)


def test_products_and_rotated_vectors_agree_with_scipy():
    product = Rotation.from_quat(rotations.multiply(FIRST.as_quat(), SECOND.as_quat()))
    assert product.approx_equal(FIRST * SECOND).all()
    assert rotations.rotate(FIRST.as_quat(), SECOND.as_rotvec()) == pytest.approx(FIRST.apply(SECOND.as_rotvec()))


def test_rotation_vectors_agree_with_scipy_also_at_no_angle():
    turns = Rotation.concatenate([FIRST, Rotation.identity(1)])
    assert rotations.quaternions_to_rotvecs(turns.as_quat(canonical=True)) == pytest.approx(turns.as_rotvec())
    assert rotations.rotvecs_to_quaternions(turns.as_rotvec()) == pytest.approx(turns.as_quat(canonical=True))


def test_signs_are_restored_along_a_double_somersault():
    smooth = rotations.rotvecs_to_quaternions(np.linspace([0, 0, 0], [4 * np.pi, 0, 0], 40))[:, None]
    signs = np.random.default_rng(0).choice([-1, 1], (3, 40, 2, 1))
    assert rotations.make_continuous(smooth * signs) == pytest.approx(smooth * np.abs(signs), abs=1e-6)
