"""The part of a library that a tagger's examples come from, which is their *home*.

Clips from two studios or rigs differ by more than two styles do. Against a whole mixed library, every clip from the
examples' studio would look like them. So manner is judged against the home, and the other clips are *outsiders*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import pick
from mocapstyle.tagging.background import MANNER, Background
from mocapstyle.tagging.ridge import fit_ridge

MAX_OUTSIDERS = 256  # from other rigs, and as many again from the examples' own
MIN_STUDIO_COSINE = 0.18  # between examples of different labels; with less they have no studio in common
MEMBER_SHARE = 1 / 3  # of the cosine between a studio's clips, from which a clip counts as one of them
MIN_STUDIO_CLIPS = 20  # unlabelled anchors; fewer may be only one actor's, whose labels are wanted on the others too
FOREIGNNESS_RIDGE = 1.0
MIN_APARTNESS = 0.2  # a difference of cosines
MIN_DISTANCE_RATIO = 1.1  # so that clips of one style, which are near each other too, are not foreign for that
MAX_FOREIGNNESS = 0.35  # of a clip that may be given a label
JOINING_SHARE = 0.5  # of the outsiders; a few always seem to be at home by chance
NEIGHBOUR_SHARE = 0.1  # of a group of clips, by which it is judged how near a clip is to that group


class Home(NamedTuple):
    background: Background
    unlabelled: np.ndarray  # (clips,): the numbers of the anchors that are no examples
    outsiders: Summaries  # (outsiders, values)


def make_home(background: Background, unlabelled: Sequence[int] = ()) -> Home:
    """A home with no outsiders."""
    return Home(background, np.array(unlabelled, int), pick(background.summaries, np.zeros(0, int)))


def _joined(first: Summaries, second: Summaries) -> Summaries:
    return {name: np.concatenate([values, second[name]]) for name, values in first.items()}


def _of_their_studio(vectors: np.ndarray, examples: np.ndarray, one_hot: np.ndarray) -> np.ndarray:
    """(clips,): which of the `vectors` (clips, values) have what the `examples` (examples, values) of all the labels
    (examples, classes) have in common. If those have nothing in common, it is all of them."""
    centres = (one_hot / one_hot.sum(axis=0)).T @ examples
    between_labels = (centres @ centres.T)[np.triu_indices(len(centres), 1)].mean()
    is_like_examples = vectors @ centres.mean(axis=0) > MEMBER_SHARE * between_labels
    if between_labels < MIN_STUDIO_COSINE or not is_like_examples.any():
        return np.ones(len(vectors), bool)
    # That first choice leans to the examples' own styles. The mean of the chosen clips is nearer to the studio's.
    studio = vectors[is_like_examples].mean(axis=0)
    return vectors @ studio >= MEMBER_SHARE * (studio @ studio)


def _narrowed(home: Home, examples: Summaries, one_hot: np.ndarray) -> Home:
    """To the examples' studio, where several use the same rig."""
    background = home.background
    vectors = background.embed(background.summaries, MANNER)
    is_unlabelled = np.isin(np.arange(len(background)), home.unlabelled)
    is_outside = is_unlabelled & ~_of_their_studio(vectors, background.embed(examples, MANNER), one_hot)
    unlabelled = np.flatnonzero(is_unlabelled[~is_outside])
    if not is_outside.any() or len(unlabelled) < MIN_STUDIO_CLIPS:
        return home
    leaving = pick(background.summaries, np.flatnonzero(is_outside)[:MAX_OUTSIDERS])
    return Home(Background(pick(background.summaries, ~is_outside)), unlabelled, _joined(leaving, home.outsiders))


def _nearness(cosines: np.ndarray) -> np.ndarray:
    """(clips,): the mean of each clip's highest `cosines` (clips, group) with the clips of a group."""
    count = max(round(NEIGHBOUR_SHARE * cosines.shape[1]), 1)
    return np.sort(cosines, axis=1)[:, -count:].mean(axis=1)


def _stand_apart(home: Home) -> np.ndarray:
    """(outsiders,): which are clearly nearer to the other outsiders than to the home, and further from the home's
    average than its own clips are. Few do if only the names in their rig differ, as after an export in another format.
    """
    space = home.background.space("style")
    # Drawn towards its neighbours among the anchors, an outsider would seem to be near the home.
    inside = space.embed(home.background.summaries, pull=0)
    outside = space.embed(home.outsiders, pull=0)
    among_outsiders = outside @ outside.T
    np.fill_diagonal(among_outsiders, 0)
    is_apart = _nearness(among_outsiders) - _nearness(outside @ inside.T) > MIN_APARTNESS
    usual_distance = np.median(space.distances_from_average(home.background.summaries))
    return is_apart & (space.distances_from_average(home.outsiders) > MIN_DISTANCE_RATIO * usual_distance)


def fit_foreignness(home: Home, aspect: str) -> np.ndarray:
    """Weights (values,) that take a clip's vector in that aspect to its *foreignness*: about 0 at home, and about 1
    in a studio whose clips stand apart from it."""
    background = home.background
    outside = background.embed(home.outsiders, aspect)
    if not len(outside):
        return np.zeros(outside.shape[1], np.float32)
    vectors = np.vstack([background.embed(background.summaries, aspect), outside])
    targets = np.pad(_stand_apart(home), (len(background), 0)).astype(np.float32)
    return fit_ridge(vectors, targets[:, None], np.ones(len(targets)), FOREIGNNESS_RIDGE)[:, 0]


def _widened(home: Home) -> Home:
    """If most outsiders turn out not to be foreign, those are at home too."""
    background = home.background
    is_foreign = background.embed(home.outsiders, MANNER) @ fit_foreignness(home, MANNER) > MAX_FOREIGNNESS
    joining = np.flatnonzero(~is_foreign)
    if len(joining) <= JOINING_SHARE * len(is_foreign):
        return home
    anchors = _joined(background.summaries, pick(home.outsiders, joining))
    unlabelled = np.concatenate([home.unlabelled, len(background) + np.arange(len(joining))])
    return Home(Background(anchors), unlabelled, pick(home.outsiders, is_foreign))


def find_home(on_rigs: Home, examples: Summaries, one_hot: np.ndarray) -> Home:
    """That of the `examples` with their labels (examples, classes), starting from the clips on their rigs."""
    return _widened(_narrowed(on_rigs, examples, one_hot))
