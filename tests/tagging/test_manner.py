"""Manner tags, and the gait that limps have and that ladders and starts do not."""

from dataclasses import replace

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import make_take
from mocapstyle.features.carriage import CARRIAGE
from mocapstyle.features.summaries import hand_made, stack_summaries
from mocapstyle.gait.cycles import find_gait, gait_cycles
from mocapstyle.motion.motion import directions_to_motion
from mocapstyle.motion.skeleton import REST, joints
from mocapstyle.motion.timing import FPS
from mocapstyle.motion.vectors import turn, unit
from mocapstyle.tagging.manner import explain_manner, manner_measures, manner_of
from mocapstyle.tagging.tagger import Guesses
from mocapstyle.training.manner import fit_norms
from tests.takes import save

SECONDS = np.arange(8 * FPS) / FPS


def walker(swing=0.35, drag=0.0, lean=0.0, spread=0.0, rate=0.9, forwards=None, upwards=0 * SECONDS):
    """Legs that swing `rate` times a second, the left one `drag` radians behind. A knee bends as its leg comes on."""
    directions = np.tile(REST, (len(SECONDS), 1, 1))
    phases = 2 * np.pi * rate * SECONDS[:, None] + [0, np.pi]
    thighs = swing * np.sin(phases) + [-drag, drag]
    bends = swing * np.maximum(np.cos(phases), 0)
    for bone, angles in (("knee", thighs + bends), ("ankle", thighs - bends)):
        legs = np.stack([0 * angles + [spread, -spread], -np.cos(angles), np.sin(angles)], axis=-1)
        directions[:, joints(bone)] = legs / np.linalg.norm(legs, axis=-1)[..., None]
    directions[:, joints("spine", "neck")] = [0, np.cos(lean), np.sin(lean)]
    forwards = 3.4 * swing * rate * SECONDS if forwards is None else forwards
    return directions_to_motion(directions, np.stack([0 * SECONDS, 0.85 + upwards, forwards], axis=1))


def described(motion, action="walk"):
    summaries = stack_summaries([hand_made(motion)])
    actions = Guesses([action], np.zeros(1, int), np.ones(1), np.ones(1, bool))
    measures = manner_measures(summaries, actions)
    words = manner_of(measures, 0)
    return words, explain_manner(summaries, actions, words), float(measures["energy"][0])


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"rate": 0.4, "swing": 0.25}, "slow"),
        ({"rate": 1.8, "swing": 0.45}, "fast"),
        ({"lean": 0.4}, "stooped"),
        ({"lean": -0.2}, "upright"),
        ({"swing": 0.15, "drag": 0.2}, "limping"),
    ],
)
def test_a_change_gives_its_word_on_either_side(change, word):
    assert word not in described(walker())[0]
    assert word in described(walker(**change))[0]
    assert described(walker(**change).mirrored())[0] == described(walker(**change))[0]


def test_width_grows_with_the_stance():
    narrow, wide = (CARRIAGE.read(hand_made(walker(spread=spread)), "width") for spread in (0, 0.2))
    assert wide - narrow == pytest.approx(2 * (0.43 + 0.85) * 0.196 / 4, abs=0.01)


def test_the_same_pace_is_fast_for_a_walk_and_not_for_a_run_or_a_narrower_kind_of_it():
    brisk = walker(rate=1.6, swing=0.45)
    assert ["fast" in described(brisk, action)[0] for action in ("walk", "sneak", "run")] == [True, True, False]


def test_a_reason_gives_the_measurement():
    words, reasons, _ = described(walker(lean=0.4))
    assert reasons[words.index("stooped")].startswith("stooped: the trunk's lean is 23 degrees forwards, where")
    words, reasons, _ = described(walker(lean=-0.2))
    assert reasons[words.index("upright")].startswith("upright: the trunk's lean is 11 degrees backwards, where")


def test_energy_rises_with_effort():
    energies = [described(walker(rate=rate, swing=swing))[2] for rate, swing in ((0.5, 0.2), (0.9, 0.35), (1.6, 0.5))]
    assert -1 < energies[0] < energies[1] < energies[2] < 1


def test_norms_are_each_actions_own_and_ignore_a_few_outliers():
    carriage = np.random.default_rng(0).normal(size=(403, CARRIAGE.width))
    carriage[200:400] += 5
    carriage[:5] += 100
    norms = fit_norms(carriage, np.repeat(["walk", "run", "rare"], [200, 200, 3]))
    assert norms.actions == ["", "run", "walk"]
    assert np.c_[norms.usual[1:, 0], norms.deviation[1:, 0]] == pytest.approx(np.array([[5, 1], [0, 1]]), abs=0.25)


def test_a_limp_in_which_one_foot_never_passes_the_other_has_a_gait_unless_it_goes_nowhere():
    limp = walker(swing=0.15, drag=0.2)
    assert gait_cycles(limp.pose) == []
    assert np.median([cycle.seconds for cycle in find_gait(limp).cycles()]) == pytest.approx(1 / 0.9, abs=0.03)
    assert find_gait(replace(limp, root=limp.root * [1, 1, 0])).strides == []


def test_a_climb_and_a_start_have_no_gait():
    assert len(find_gait(walker()).strides) == 12
    assert find_gait(walker(upwards=0.4 * SECONDS)).strides == []
    assert find_gait(walker(forwards=0.6 * SECONDS**2)[: 3 * FPS]).strides == []


def on_the_spot(left, right, twist=0.0):
    """Straight legs that stand apart, and swing forwards by these radians (frames,) while the hips twist over them."""
    directions = np.tile(REST, (len(left), 1, 1))
    angles = np.column_stack([left, right])
    legs = unit(np.stack([0 * angles + [0.3, -0.3], -np.cos(angles), np.sin(angles)], axis=-1))
    directions = turn(directions, (twist + 0 * left)[:, None])
    directions[:, joints("knee")] = directions[:, joints("ankle")] = legs
    return directions_to_motion(directions, np.tile([0, 0.85, 0], (len(left), 1)))


@pytest.mark.parametrize("speed", [0, 0.3])
@pytest.mark.parametrize("frames", [FPS, 8 * FPS], ids=["a loop", "a long take"])
def test_a_lunge_and_a_twist_have_no_gait_though_each_foot_leads_in_turn(frames, speed):
    wave = np.sin(2 * np.pi * SECONDS[:frames])
    steps = on_the_spot(0.3 * wave, -0.3 * wave)
    lunge = on_the_spot(0.2 * wave, 0.45 * wave)
    twist = on_the_spot(0 * wave, 0 * wave, twist=0.6 * wave)
    travel = speed * SECONDS[:frames, None] * [0, 0, 1]
    motions = [replace(motion, root=motion.root + travel) for motion in (steps, lunge, twist)]
    assert all(gait_cycles(motion.pose) for motion in motions)
    assert [bool(find_gait(motion).strides) for motion in motions] == [True, False, False]


def test_tag_gives_and_explains_manner_with_no_index_and_no_stock_taggers(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCAPSTYLE_STOCK", "off")
    (clip,) = Library(tmp_path / "none").tag(save(make_take("walk", "proud"), "clip.bvh"), explain=True)
    assert "upright" in clip.manner
    assert [reason.partition(":")[0] for reason in clip.manner_reasons] == clip.manner


@pytest.mark.parametrize("lean", [-1.5, 1.5])
def test_a_body_that_lies_is_neither_upright_nor_stooped(lean):
    assert not {"upright", "stooped"} & set(described(walker(lean=lean))[0])


def test_uneven_steps_in_a_dance_are_no_limp():
    assert "limping" not in described(walker(swing=0.15, drag=0.2), "dance")[0]


def test_feet_that_stay_down_are_not_light():
    assert "light" not in described(walker(swing=0))[0]
