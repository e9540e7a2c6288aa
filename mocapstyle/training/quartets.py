"""Training batches for the encoder: two windows, each performed in the same two manners."""

from collections.abc import Sequence

import numpy as np

from mocapstyle.motion.edits import edit_rotvecs, random_edits, rotvecs_to_pose
from mocapstyle.motion.resample import sample
from mocapstyle.motion.rotations import directions_to_quaternions, quaternions_to_rotvecs
from mocapstyle.motion.skeleton import CHAINS, JOINT, mirror, pose_to_directions

LENGTH_EXPONENT = 0.6  # a clip is drawn in proportion to this power of its length, so long takes do not crowd out short
SAME_CLIP_WEIGHT = 0.05  # of a clip as its own partner
MAX_SHIFT = 3  # frames by which a window's two performances may each be moved
_LEFT_ARM = CHAINS[:, JOINT["left_elbow"]] > 0
_RIGHT_ARM = CHAINS[:, JOINT["right_elbow"]] > 0
# The joints taken from another clip: none, one arm, the other, or both.
_GRAFTS = np.stack([np.zeros_like(_LEFT_ARM), _LEFT_ARM, _RIGHT_ARM, _LEFT_ARM | _RIGHT_ARM])
GRAFT_PROBABILITIES = (0.55, 0.15, 0.15, 0.15)


class Quartets:
    """Draws from clips and their mirror images. A mirrored performer counts as another person."""

    def __init__(self, poses: Sequence[np.ndarray], performers: Sequence[str], window: int) -> None:
        clips = [*poses, *map(mirror, poses)]
        self.window = window
        self.rotvecs = quaternions_to_rotvecs(directions_to_quaternions(pose_to_directions(np.concatenate(clips))))
        self.lengths = np.array([len(clip) for clip in clips])
        self.starts = np.cumsum(self.lengths) - self.lengths
        people = np.unique(performers, return_inverse=True)[1]
        self.performers = np.concatenate([people, people + people.max() + 1])
        weights = self.lengths**LENGTH_EXPONENT
        self.probabilities = weights / weights.sum()

    def _partner(self, random: np.random.Generator, clip: int) -> int:
        """A random clip by the same performer."""
        weights = self.probabilities * (self.performers == self.performers[clip])
        weights[clip] *= SAME_CLIP_WEIGHT
        return int(random.choice(len(weights), p=weights / weights.sum()))

    def _windows(self, random: np.random.Generator, clips: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Two takes on a random moment of each clip, a few frames apart and each at its own speed."""
        margin = np.minimum(self.window, self.lengths[clips]) / 2
        middles = random.uniform(margin, self.lengths[clips] - margin + 1e-6).repeat(2)
        middles += random.uniform(-MAX_SHIFT, MAX_SHIFT, len(middles))
        clips = clips.repeat(2)
        times = middles[:, None] + (np.arange(self.window + 2) - self.window / 2) * speeds[:, None]
        return sample(self.rotvecs, np.clip(times, 0, self.lengths[clips, None] - 1) + self.starts[clips, None])

    def draw(self, random: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Poses (count, window A or B, manner 1 or 2, frames, joints, 3) and the edits as vectors, shaped alike.

        In the first half of the batch A and B are by one performer; in the second they are unrelated.
        """
        clips = random.choice(len(self.probabilities), (count, 2), p=self.probabilities)
        clips[: count // 2, 1] = [self._partner(random, clip) for clip in clips[: count // 2, 0]]
        which = np.broadcast_to(np.arange(2 * count).reshape(count, 1, 2), (count, 2, 2)).ravel()
        edits = random_edits(random, 2 * count).take(which)
        rotvecs = self._windows(random, clips, edits.speed)
        # Arms grafted from other clips make new actions, so that the few real ones cannot be learnt by heart.
        donors = self._windows(
            random, random.choice(len(self.probabilities), (count, 2), p=self.probabilities), edits.speed
        )
        grafts = _GRAFTS[random.choice(len(_GRAFTS), 2 * count, p=GRAFT_PROBABILITIES)]
        grafts[: count // 2] = False
        grafted = np.where(grafts.repeat(2, axis=0)[:, None, :, None], donors, rotvecs)
        poses = rotvecs_to_pose(edit_rotvecs(grafted, edits))
        return poses.reshape(count, 2, 2, *poses.shape[1:]), edits.as_vectors().reshape(count, 2, 2, -1)
