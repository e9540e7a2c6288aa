"""The steps of retargeting, in their order."""

import numpy as np

from mocapstyle.editing.humanoid import Humanoid
from mocapstyle.editing.retarget.ground import put_on_ground, stand_on_ground
from mocapstyle.editing.retarget.limbs import pose_arm, pose_leg
from mocapstyle.editing.retarget.puppet import Puppet
from mocapstyle.editing.retarget.source import Source
from mocapstyle.editing.retarget.trunk import pose_trunk
from mocapstyle.rig.body import SIDES


def retarget(source: Source, body: Humanoid, is_calibration: bool) -> np.ndarray:
    """(frames, nodes, 3, 4): the local transforms in which `body` does what `source` does.

    A calibration pose is known by its straight limbs, so they are not bent to meet the ground.
    """
    puppet = Puppet(body, len(source.world))
    pose_trunk(puppet, source)
    for side in SIDES:
        pose_arm(puppet, source, side)
        pose_leg(puppet, source, side)
    if is_calibration:
        stand_on_ground(puppet, source)
    else:
        put_on_ground(puppet, source)
    return puppet.to_local(source.altitude * body.leg_length / source.body.leg_length)
