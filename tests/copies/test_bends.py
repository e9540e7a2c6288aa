"""A copy on another rig whose hips were turned anew is known by its elbows and knees."""

from dataclasses import replace

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import RIGS, make_take
from tests import takes
from tests.takes import Rigger, save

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


def on_another_rig(take):
    return takes.with_skeleton(take, names=tuple(name.replace("rig:", "") for name in take.skeleton.names))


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
    copy = on_another_rig(change(with_other_hips(performance(0))))
    assert groups(indexed(a=performance(0), b=copy, c=performance(1))) == {"ab": relation}


def test_a_few_steps_are_no_evidence():
    brief = performance(0, seconds=3)
    assert groups(indexed(a=brief, b=on_another_rig(with_other_hips(brief)))) == {}


def test_on_one_rig_the_same_bends_on_other_hips_are_another_take():
    others = {"b": with_other_hips(performance(0)), "c": on_another_rig(performance(1))}
    assert groups(indexed(a=performance(0), **others)) == {}


def test_a_search_finds_the_copy_before_another_performance_with_the_same_trunk():
    library = indexed(
        copy=on_another_rig(with_other_hips(performance(0))), other=with_sway(performance(1), HINGES, 25, 2)
    )
    assert takes.names(library.search(like=save(performance(0), "example.bvh"))) == ["copy", "other"]
