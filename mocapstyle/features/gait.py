"""What is stored of a clip's gait: its typical step, and the mean of its affective features."""

from collections.abc import Sequence

import numpy as np

from mocapstyle.features.affective import AFFECTIVE, MIRRORED
from mocapstyle.features.declare import FeatureGroup, Summaries, feature
from mocapstyle.features.statistics import mean
from mocapstyle.gait import skeleton as body
from mocapstyle.gait.cycles import Cycle
from mocapstyle.gait.typical import PHASES, Cycles, stack_cycles, step_to_cycle, typical_step


@feature(unit="m", shape=(PHASES // 2, len(body.NAMES), 3))
def step(cycles: Cycles) -> np.ndarray:
    """The joint positions through the first half of the typical cycle. The second half is its mirror image."""
    return typical_step(cycles)


CYCLE = FeatureGroup("cycle", [step], width=288)


@feature(unit="as in AFFECTIVE", labels=AFFECTIVE.labels)
def mean_affective(cycles: Cycles) -> np.ndarray:
    """The affective features, averaged over the cycles and over left and right."""
    values = mean(AFFECTIVE(cycles))
    return (values + values[MIRRORED]) / 2


@feature(unit="s")
def seconds_walked(cycles: Cycles) -> np.ndarray:
    """The time spent in gait cycles. Those of the two feet overlap, so each counts half."""
    return cycles.seconds.sum() / 2


GAIT = FeatureGroup("affective", [mean_affective, seconds_walked], width=30)


def gait_summaries(cycles: Sequence[Cycle]) -> Summaries:
    """CYCLE and GAIT for cycles on the canonical skeleton. All the values are zero if there is no cycle."""
    if not cycles:
        return {group.name: np.zeros(group.width, np.float32) for group in (CYCLE, GAIT)}
    stacked = stack_cycles([Cycle(pose.take(body.FROM_CANONICAL, axis=1), seconds) for pose, seconds in cycles])
    levelled = stacked.levelled()
    return {group.name: group(levelled) for group in (CYCLE, GAIT)}


def has_gait(summaries: Summaries) -> np.ndarray:
    """(...): whether each clip has a gait cycle."""
    return GAIT.read(summaries, "seconds_walked") > 0


def affective_feature(summaries: Summaries, name: str) -> np.ndarray:
    """(..., *its shape): one of AFFECTIVE, in its own unit."""
    return AFFECTIVE.select(GAIT.read(summaries, "mean_affective"), name)


def typical_cycles(summaries: Summaries) -> np.ndarray:
    """(..., PHASES, 16, 3): each clip's typical cycle, in metres."""
    return step_to_cycle(CYCLE.read(summaries, "step"))
