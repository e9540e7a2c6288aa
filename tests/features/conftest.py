import numpy as np
import pytest

from mocapstyle.demo.generate import make_take
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import REST, directions_to_pose
from mocapstyle.motion.vectors import unit
from tests.takes import character


@pytest.fixture(scope="session")
def walk():
    return character(make_take("walk", seconds=4)).motion


@pytest.fixture(params=[0, 1])
def flailing(request):
    """A motion in which every value varies, and no two alike."""
    random = np.random.default_rng(request.param)

    def drift(scale, *shape):
        return random.normal(0, scale, (50, *shape)).cumsum(axis=0).astype(np.float32)

    return Motion(directions_to_pose(unit(REST + drift(0.05, *REST.shape))), drift(0.1), drift(0.02, 3) + 1)
