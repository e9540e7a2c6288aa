"""The Emotion-Gait walks, put on the canonical skeleton as if they had come from BVH files."""

import numpy as np

from mocapstyle.gait import affective as body
from mocapstyle.gait.typical import gait_summaries, level
from mocapstyle.models.embed import Summaries, stack_summaries
from mocapstyle.motion.motion import directions_to_motion
from mocapstyle.motion.rotations import rotate, rotvecs_to_quaternions
from mocapstyle.motion.skeleton import NAMES, directions_to_pose, joints, mirror, pose_to_directions
from mocapstyle.motion.skeleton import PARENTS as CANONICAL_PARENTS
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import cross, dot, turn, unit


def gait_to_pose(gait: np.ndarray) -> np.ndarray:
    """(frames, 16, 3), tilted and perhaps mirrored, to canonical poses that begin with the left foot ahead."""
    across = unit((gait[:, body.L_HIP] - gait[:, body.R_HIP]).mean(axis=0))
    bones = unit(gait - gait[:, body.PARENTS])
    if dot(cross(bones[:, [body.L_KNEE, body.R_KNEE]], bones[:, [body.L_FOOT, body.R_FOOT]]), across).mean() < 0:
        gait, across = gait[:, body.OPPOSITE], -across  # the knees would bend forwards: left and right are misnamed
    gait = level(turn(gait, np.arctan2(across[2], across[0])))
    directions = np.zeros((len(gait), len(NAMES), 3), np.float32)
    directions[:, body.FROM_CANONICAL] = unit(gait - gait[:, body.PARENTS])
    # The sources disagree on where the root and spine joints are, so only the whole trunk's direction is kept.
    directions[:, joints("spine", "neck")] = unit(gait[:, body.NECK] - gait[:, [body.L_HIP, body.R_HIP]].mean(axis=1))[
        :, None
    ]
    directions[:, joints("head")] = directions[:, joints("crown")]
    for name, left, right in (("hip", body.L_HIP, body.R_HIP), ("shoulder", body.L_SHOULDER, body.R_SHOULDER)):
        line = unit(gait[:, left] - gait[:, right])
        directions[:, joints(name)] = np.stack([line, -line], axis=1)
    directions[:, joints("hand", "toe")] = directions[:, CANONICAL_PARENTS[joints("hand", "toe")]]
    pose = directions_to_motion(directions, np.zeros((len(gait), 3))).pose
    left, right = pose[0, joints("ankle"), 2]
    return pose if left > right else mirror(pose)


def gaits_to_summaries(positions: np.ndarray, lengths: np.ndarray, sources: np.ndarray | None = None) -> Summaries:
    """Each gait is one cycle at 30 fps. Given their `sources`, each source's typical head is set upright: most of
    them mark the face, where a BVH rig marks the top of the head."""
    poses = [gait_to_pose(gait[:length]) for gait, length in zip(positions, lengths, strict=True)]
    if sources is not None:
        head, directions = joints("head", "crown"), [pose_to_directions(pose) for pose in poses]
        pitches = np.array([np.arctan2(*each[:, head[0]].mean(axis=0)[[2, 1]]) for each in directions])
        for each, source in zip(directions, sources, strict=True):
            lift = rotvecs_to_quaternions(np.array([0.05 - np.median(pitches[sources == source]), 0, 0]))
            each[:, head] = rotate(lift, each[:, head])
        poses = [directions_to_pose(each) for each in directions]
    return stack_summaries([gait_summaries([(pose, len(pose) / FPS)]) for pose in poses])
