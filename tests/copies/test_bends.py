"""A copy on another rig whose hips were turned anew is known by its elbows and knees."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.copies.links import find_links
from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.motion.motion import Packed, directions_to_motion
from mocapstyle.motion.skeleton import REST, joints
from mocapstyle.motion.timing import FPS
from tests import takes
from tests.takes import Rigger, renamed, save

HINGES = ("rig:LeftForeArm", "rig:RightForeArm", "rig:LeftLeg", "rig:RightLeg")


def with_sway(take, joints, degrees, seed):
    """Each angle of these joints sways at a pace of its own."""
    random = np.random.default_rng(seed)
    rigger = Rigger(take)
    for joint in joints:
        values = rigger[joint]["values"].copy()
        values[:, -3:] += degrees * np.sin(np.arange(take.frames)[:, None] / random.uniform(3, 9, 3))
        rigger[joint]["values"] = values
    return rigger.take()


def performance(seed, seconds=6):
    walk = make_take("walk", "proud", "dora", replace(RIGS["game"], fps=30), seconds=seconds)
    return with_sway(walk, HINGES, 12, seed)


def with_other_hips(take):
    return with_sway(take, ["rig:Hips"], 20, seed=9)


def indexed(**clips):
    library = Library("index")
    library.index([save(take, f"{name}.bvh") for name, take in clips.items()])
    return library


def groups(library):
    return {"".join(sorted(path[-5] for path in group.paths)): group.relation for group in library.dupes()}


@pytest.mark.parametrize(
    ("change", "relation"),
    [
        (lambda take: take, "retargeted"),
        (lambda take: takes.resampled(takes.trimmed(take, 17, None), 24), "retargeted"),
        (takes.mirrored, "mirrored"),
    ],
)
def test_the_copy_is_paired_and_another_performance_is_not(change, relation):
    copy = renamed(change(with_other_hips(performance(0))))
    assert groups(indexed(a=performance(0), b=copy, c=performance(1))) == {"ab": relation}


def test_a_few_steps_are_no_evidence():
    brief = performance(0, seconds=3)
    assert groups(indexed(a=brief, b=renamed(with_other_hips(brief)))) == {}


def test_on_one_rig_the_same_bends_on_other_hips_are_another_take():
    others = {"b": with_other_hips(performance(0)), "c": renamed(performance(1))}
    assert groups(indexed(a=performance(0), **others)) == {}


def test_two_takes_on_one_rig_are_not_joined_by_way_of_another_rig():
    between = renamed(with_sway(performance(0), ["rig:Hips"], 10, seed=8))
    assert groups(indexed(a=performance(0), b=between, c=with_other_hips(performance(0)))).keys() in ({"ab"}, {"bc"})


def test_the_same_bends_in_quite_other_poses_are_no_copy():
    flailing = with_sway(performance(0), ["rig:Hips", "rig:LeftArm", "rig:RightArm", "rig:LeftUpLeg"], 70, seed=9)
    assert groups(indexed(a=performance(0), b=renamed(flailing))) == {}


@pytest.mark.parametrize("seed", range(6))
def test_a_copy_whose_sides_bend_alike_is_not_called_mirrored(seed):
    random = np.random.default_rng(seed)
    frames = np.arange(6 * FPS)[:, None]
    bends = 0.8 + 0.3 * np.sin(frames / [5.0, 5.0, 7.0, 7.0]) + 0.3 * np.sin(frames / 11)

    def stroke(rig, tilt):
        """Only the left arm is raised."""
        upper = np.tile(np.array([1.5, 0, 0, 0]) + tilt, (len(frames), 1))
        lower = upper + bends + random.normal(0, 0.003, bends.shape)
        directions = np.tile(REST, (len(frames), 1, 1))
        for bones, angles in ((joints("elbow", "knee"), upper), (joints("wrist", "ankle"), lower)):
            directions[:, bones] = np.stack([0 * angles, -np.cos(angles), np.sin(angles)], axis=-1)
        motion = directions_to_motion(directions, np.zeros((len(frames), 3)))
        poses = Packed(motion.pose, motion.heading, motion.root)
        return SimpleNamespace(rig=rig, content=rig, digest=rig, take="", length=len(frames), poses=poses)

    (link,) = find_links([stroke("a", 0), stroke("b", 0.1)], lambda clip: clip.poses)
    assert not link.mirrored


def test_a_search_finds_the_copy_before_another_performance_with_the_same_trunk():
    library = indexed(copy=renamed(with_other_hips(performance(0))), other=with_sway(performance(1), HINGES, 25, 2))
    assert takes.names(library.search(like=save(performance(0), "example.bvh"))) == ["copy", "other"]
