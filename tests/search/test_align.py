"""Time warping against trying every path, and the aligner on motions whose answers are known."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocapstyle.features.frames import motion_to_frames
from mocapstyle.features.matching import FRAME
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import REST, directions_to_pose
from mocapstyle.motion.vectors import unit
from mocapstyle.search.align import make_aligner
from mocapstyle.search.warp import MAX_STEP, OWN_STEP, RESTARTED, WARP_COST, backtrack, warp


def path_cost(distances, path, restart_cost):
    steps = np.diff(path)
    stepping = np.where((steps >= 0) & (steps <= MAX_STEP), WARP_COST * np.abs(steps - OWN_STEP), math.inf)
    return distances[np.arange(len(path)), path].sum() + np.minimum(stepping, restart_cost).sum()


@given(st.integers(1, 4), st.integers(1, 7), st.sampled_from([math.inf, 0.8]), st.integers(0, 1000))
def test_warping_finds_the_cheapest_of_all_paths(rows, columns, restart_cost, seed):
    distances = np.random.default_rng(seed).uniform(0, 3, (rows, columns)).astype(np.float32)
    costs, starts = warp(distances, restart_cost)

    def cost(path):
        return path_cost(distances, list(path), restart_cost)

    paths = list(product(range(columns), repeat=rows))
    for end in range(columns):
        best = min((path for path in paths if path[-1] == end), key=cost)
        assert costs[-1, end] == pytest.approx(cost(best), abs=1e-5)
        has_jumped = path_cost(distances, list(best), math.inf) == math.inf
        assert starts[-1, end] == (RESTARTED if has_jumped else best[0])
    if restart_cost == math.inf:
        assert tuple(backtrack(costs)) == min(paths, key=cost)


def wandering(frames, seed=0):
    """A smooth motion that never repeats itself."""
    knots = np.random.default_rng(seed).normal(0, 0.4, (frames // 10 + 2, *REST.shape)).astype(np.float32)
    pose = directions_to_pose(unit(REST + sample(knots, np.arange(frames) / 10)))
    return Motion(pose, np.zeros(frames, np.float32), np.zeros((frames, 3), np.float32))


def at_frames(motion, frames):
    return Motion(*(sample(array, frames) for array in (motion.pose, motion.heading, motion.root)))


@pytest.mark.parametrize(("start", "end"), [(0, 60), (33, 94), (641, 700), (101, 402), (50, 603)])
def test_a_cut_is_found_to_the_frame_at_no_cost(start, end):
    motion = wandering(700)
    (match,) = make_aligner(motion[start:end]).matches(motion, 1)
    assert (match.start, match.end) == (start, end)
    assert match.cost == pytest.approx(0, abs=0.005)


def test_the_cost_is_the_mean_distance_between_aligned_frames():
    motion = wandering(60)
    other = Motion(1.01 * motion.pose, motion.heading, motion.root)
    aligner = make_aligner(motion)
    apart = np.linalg.norm(FRAME(motion_to_frames(motion)) - FRAME(motion_to_frames(other)), axis=1)
    assert aligner.matches(other, 1)[0].cost == pytest.approx(apart[aligner.at].mean(), rel=0.02)


@pytest.mark.parametrize("tempo", [0.6, 1.5])
def test_the_path_follows_a_change_of_tempo(tempo):
    motion = wandering(200)
    frames = 40 + tempo * np.arange(70)
    path = make_aligner(at_frames(motion, frames)).path(motion)
    assert path[2:-4] == pytest.approx(frames[2:-4], abs=2)


def test_repeats_are_found_apart_and_before_anything_else():
    motion = wandering(400)
    motion.pose[300:350] = motion.pose[40:90]
    matches = make_aligner(motion[40:90]).matches(motion, 3)
    assert sorted((match.start, match.end) for match in matches[:2]) == [(40, 90), (300, 350)]
    assert matches[2].cost > 1


def test_a_short_loop_may_play_again():
    loop = wandering(40)
    aligner = make_aligner(at_frames(loop, np.arange(120.0) % 40))
    (match,) = aligner.matches(loop, 5)
    assert (match.start, match.end) == (0, 40)
    assert match.cost < 0.3 * aligner.matches(wandering(40, seed=1), 1)[0].cost
