"""The library that a tagger is taught in, and the ways of looking at a clip against it."""

from collections.abc import Iterable
from functools import cached_property
from heapq import nsmallest

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.models.manner import Anchors
from mocapstyle.models.scaling import Recipe, Scaling, fit_scaling, join, squash, value_weights
from mocapstyle.motion.vectors import unit
from mocapstyle.store.clips import Clip

MAX_ANCHORS = 768
# The *aspects*, which a kind of label may be about.
MANNER = "manner"  # how a clip differs from the usual way of doing its action
DOING = "action"  # what that action is
ACTION_RECIPE: Recipe = {"action": 1, "motion": 0.5, "meaning": 0.5, "range": 0.3, "energy": 0.3}
PULL = 0.5  # of a clip's neighbours; less than in a search, as a tagger must tell apart labels that are alike
SQUASH = 2.0  # standard deviations; an action that the library lacks throws some values far out


def choose_anchors(clips: Iterable[Clip]) -> list[Clip]:
    """Those that stand for the `clips`.

    They are chosen by content, so the same clips give the same choice whatever their names and history, and a new clip
    seldom changes the choice in a large library.
    """
    return nsmallest(MAX_ANCHORS, clips, key=lambda clip: clip.motion_id)


class Background(Anchors):
    @cached_property
    def _action_scaling(self) -> Scaling:
        return fit_scaling(self.summaries, ACTION_RECIPE)

    def embed(self, summaries: Summaries, aspect: str) -> np.ndarray:
        """(clips, values) of length 1: how each clip differs from the library, in that aspect."""
        if aspect == MANNER:
            return self.space("style").embed(summaries, PULL)
        values = self._action_scaling(join(summaries, ACTION_RECIPE))
        return unit(squash(values, SQUASH * value_weights(summaries, ACTION_RECIPE)))
