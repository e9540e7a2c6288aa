"""Put a posed character on the ground: scale the travel, hold planted feet, and keep every part above the floor.

Lengths in the constants are in lengths of a leg.
"""

import numpy as np
from scipy.linalg import solve_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from mocapstyle.editing.retarget.limbs import hand_nodes, toe_joint
from mocapstyle.editing.retarget.puppet import Puppet
from mocapstyle.editing.retarget.reach import reach
from mocapstyle.editing.retarget.source import FLESH, Source
from mocapstyle.editing.standing import between
from mocapstyle.editing.tpose import elbow_hinge
from mocapstyle.editing.turns import LEVEL, X, Y, Z, swing, turned
from mocapstyle.motion.vectors import norm, unit
from mocapstyle.rig.body import SIDES

PLANTED_SPEEDS = (0.6, 1.4)  # a second: from a foot that is surely planted to one that is surely not
DRIFT_SHARE = 0.5  # of the drift of a planted foot in the source, which is taken out
MAX_STEADYING = 0.12  # by which that moves a foot, so that a glide is still a glide
SPEED_SECONDS = 0.05  # over which that speed is taken
MIN_SPEED = 0.03  # a second; two joints that are slower than this count as equally still
HOLD_SECONDS = 10.0  # in which a planted foot creeps back to where its leg would have it
RELEASE_SECONDS = 0.1  # and a lifted one
SUPPORT_HEIGHTS = (0.03, 0.15)  # from a foot that surely bears the body to one that surely does not
FREE_HEIGHTS = (0.15, 0.5)  # from a foot whose height matters to one that only follows its leg
MIN_SUPPORT = 0.05
SLACK_SHARE = 0.7  # of the way to a straight leg, beyond which the hips come down instead, lest the knee snap
MIN_STEEPNESS = 0.5  # the sine of the slope of a leg, below which lowering the hips helps it less and less
EASE_SECONDS = 0.06  # the standard deviation by which any shift of the hips is smoothed
TOE_LENGTH = 0.07
_TRUNK = ("pelvis", "spine", "neck", "head", "crown", "shoulder", "hip", "knee")


def _follow_hips(puppet: Puppet, source: Source) -> None:
    body = puppet.body
    scale = body.leg_length / source.body.leg_length
    rise = np.mean([body.foot_heights(side)[0] - scale * source.body.foot_heights(side)[0] for side in SIDES])
    puppet.hips = scale * between(source.body, source.positions, "hip") + rise * Y


def stand_on_ground(puppet: Puppet, source: Source) -> None:
    """Move the body as a whole, so that its lower sole is on the floor and no joint bends."""
    _follow_hips(puppet, source)
    positions = puppet.positions()
    lowest = np.min([puppet.body.sole_heights(positions, side) for side in SIDES], axis=0)
    puppet.hips -= lowest[:, None] * Y


def put_on_ground(puppet: Puppet, source: Source) -> None:
    body = puppet.body
    _follow_hips(puppet, source)
    positions = puppet.positions()
    heights = np.array([source.sole_heights(side) for side in SIDES])
    support = np.interp(heights, SUPPORT_HEIGHTS, (1, 0))[..., None]
    shifts = np.array(
        [
            _hold(body.foot(side), positions / body.leg_length, source, side) * body.leg_length
            + _settle(body.sole_heights(positions, side) / body.leg_length, height)[:, None] * body.leg_length * Y
            for side, height in zip(SIDES, heights, strict=True)
        ]
    )
    # The hips take what the bearing feet have in common, which leaves the legs the least to do.
    common = _eased((support * shifts).sum(axis=0), source.fps) / (
        _eased(support.sum(axis=0), source.fps) + MIN_SUPPORT
    )
    ankles = positions[:, body.pair("ankle")].swapaxes(0, 1)
    goals = ankles + shifts + common * np.interp(heights, FREE_HEIGHTS, (0, 1))[..., None]
    positions += common[:, None]
    drops = [_overreach(positions[:, body.leg(side)], goal) for side, goal in zip(SIDES, goals, strict=True)]
    lift = -_covering(np.max(drops * support[..., 0], axis=0), source.fps)
    trunk = [node for name, node in body.joints.items() if name.endswith(_TRUNK) and node in body.branch(body.top)]
    lift += _covering(FLESH * body.leg_length - positions[:, trunk, 1].min(axis=1) - lift, source.fps)
    puppet.hips += common + lift[:, None] * Y
    positions += lift[:, None, None] * Y
    for side, goal in zip(SIDES, goals, strict=True):
        reach(puppet, body.leg(side), X, positions[:, body.leg(side)], goal)
    positions = puppet.positions()
    for side in SIDES:
        _lift_toes(puppet, positions, side)
        _lift_hand(puppet, positions, side)


def _eased(series: np.ndarray, fps: float) -> np.ndarray:
    return gaussian_filter1d(series, EASE_SECONDS * fps, axis=0, mode="nearest")


def _covering(needs: np.ndarray, fps: float) -> np.ndarray:
    """(frames,): a smooth curve that is never below zero, and hardly below `needs` (frames,)."""
    return _eased(maximum_filter1d(np.maximum(needs, 0), 2 * round(2 * EASE_SECONDS * fps) + 1), fps)


def _hold(foot: list[int], positions: np.ndarray, source: Source, side: str) -> np.ndarray:
    """(frames, 3): the level shift that makes a planted foot move no more than the source's does.

    In a take that travels, some of the source's own drift goes too; on the spot, feet are meant to move.
    `positions` (frames, nodes, 3) and the result are in lengths of a leg.
    """
    if len(positions) < 2:
        return np.zeros((len(positions), 3))
    their_steps = np.diff(source.positions[:, source.body.foot(side)], axis=0) * LEVEL / source.body.leg_length
    speeds = norm(uniform_filter1d(their_steps, 2 * int(SPEED_SECONDS * source.fps / 2) + 1, axis=0)) * source.fps
    planted = np.interp(speeds.min(axis=1), PLANTED_SPEEDS, (1, 0))
    weights = 1 / (speeds**2 + MIN_SPEED**2)[..., None]  # a foot rolls about its heel, and then about its toes
    weights /= weights.sum(axis=1, keepdims=True)
    drift = (weights * their_steps).sum(axis=1)
    slip = (weights * np.diff(positions[:, foot], axis=0)).sum(axis=1) * LEVEL - drift
    shift = _undoing(slip, planted, source.fps)
    if source.travels:
        on_ground = np.interp(source.sole_heights(side)[1:], SUPPORT_HEIGHTS, (1, 0))
        steadying = _undoing((DRIFT_SHARE * planted * on_ground)[:, None] * drift, planted, source.fps)
        shift += steadying / np.hypot(1, norm(steadying) / MAX_STEADYING)[:, None]
    return shift


def _undoing(steps: np.ndarray, planted: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 3): the shift that undoes `steps` (frames - 1, 3) while `planted` (frames - 1,) is near 1.

    It is the least-squares balance between that and no shift at all, in which a stiller foot holds more stiffly.
    """
    loose = (RELEASE_SECONDS * fps) ** 2
    stiffness = loose * (HOLD_SECONDS / RELEASE_SECONDS) ** (2 * planted)
    pulls = np.pad((stiffness - loose)[:, None] * steps, ((1, 1), (0, 0)))
    links = np.pad(stiffness, 1)
    bands = np.array([-links[:-1], 1 + links[:-1] + links[1:], -links[1:]])
    return solve_banded((1, 1), bands, np.diff(pulls, axis=0))


def _settle(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """(frames,): by how much a sole at the heights `ours` must rise to be as high as the source's, and not sunk."""
    return np.maximum((theirs - ours) * np.interp(theirs, FREE_HEIGHTS, (1, 0)), -ours)


def _overreach(leg: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """(frames,): how far the hip of `leg` (frames, 3, 3) must come down for the ankle to reach `goals` (frames, 3)."""
    span = norm(leg[:, -1] - leg[:, 0])
    longest = span + SLACK_SHARE * (norm(np.diff(leg, axis=1)).sum(axis=1) - span)
    wanted = goals - leg[:, 0]
    excess = norm(wanted) - longest
    steepness = -unit(wanted)[:, 1]
    return excess * steepness / np.maximum(steepness, MIN_STEEPNESS) ** 2


def _lift_toes(puppet: Puppet, positions: np.ndarray, side: str) -> None:
    """Bend them up where their tips would go through the floor."""
    body = puppet.body
    if (toe := toe_joint(body, side)) is None:
        return
    length = TOE_LENGTH * body.leg_length
    ahead = turned(puppet.turn(toe), Z)
    room = np.maximum(positions[:, toe, 1] - body.foot_heights(side)[1], 0)
    slopes = np.maximum(ahead[:, 1], -room / length)[:, None]
    puppet.rotate(toe, None, swing(ahead, unit(ahead * LEVEL) * np.sqrt(np.maximum(1 - slopes**2, 0)) + slopes * Y))


def _lift_hand(puppet: Puppet, positions: np.ndarray, side: str) -> None:
    """Bend an arm that is so long that its hand would go through the floor."""
    body = puppet.body
    arm = body.arm(side)
    hand = [node for node in hand_nodes(body, side) if node not in body.skeleton.props]
    lowest = np.minimum(positions[:, hand, 1].min(axis=1), positions[:, arm[-1], 1] - FLESH * body.leg_length)
    depths = np.maximum(-lowest, 0)
    if depths.any():
        reach(puppet, arm, elbow_hinge(side), positions[:, arm], positions[:, arm[-1]] + depths[:, None] * Y)
