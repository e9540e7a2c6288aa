"""People delete by the list that `dupes` prints."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.copies.exact import exact_difference
from mocapstyle.copies.overlap import find_overlaps
from mocapstyle.demo.generate import RIGS, make_take
from tests import takes
from tests.formats.writers import Gltf
from tests.takes import Rigger, save

ELBOW = "rig:LeftForeArm"


def clean(fps):
    return make_take("walk", "proud", "dora", replace(RIGS["game"], fps=fps), seconds=5)


def altered(take, joint, change):
    rigger = Rigger(take)
    rigger[joint]["values"] = change(rigger[joint]["values"].copy(), np.arange(take.frames)[:, None], take.fps)
    return rigger.take()


def frozen(take):
    values = take.values.copy()
    start = int(2 * take.fps)
    values[start : start + int(take.fps) // 3] = values[start]
    return takes.with_values(take, values)


ALONG_X = np.eye(6)[0]
FAULTS = {
    "a pop": lambda take: altered(take, ELBOW, lambda values, frame, fps: values + 50 * (frame == 2 * fps + 1)),
    "a teleport": lambda take: altered(
        take, "rig:Hips", lambda values, frame, fps: values + 50 * ALONG_X * (frame > 2 * fps)
    ),
    "a freeze": frozen,
    "sliding feet": lambda take: altered(
        take, "rig:Hips", lambda values, frame, fps: values + 15 * ALONG_X * frame / fps
    ),
    "no root motion": takes.in_place,
}


def dupes(**versions):
    return dupes_among(*(save(take, f"{name}.bvh") for name, take in versions.items()))


def dupes_among(*files):
    library = Library("index")
    library.index(list(files))
    (group,) = library.dupes()
    return [Path(path).stem for path in group.paths], group.relations[1:], group.differences[1:]


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_copy_comes_second_and_its_fault_is_named(fault, fps):
    order, relations, differences = dupes(a=FAULTS[fault](clean(fps)), the_clean_one=clean(fps))
    assert (order, relations) == (["the_clean_one", "a"], ["in-place" if fault == "no root motion" else "edited"])
    assert differences[0].startswith(fault)


@pytest.mark.parametrize(
    ("joint", "frames", "words"),
    [
        (ELBOW, [60], "a pop at frames 59:62"),
        (ELBOW, [30, 60, 120], "3 pops within frames 29:122"),
        ("finger0", [60], "a pop of a finger at frames 59:62"),
        ("finger0", [30, 120], "2 pops of a finger within frames 29:122"),
    ],
)
def test_pops_are_counted_and_not_told_as_one_long_one(joint, frames, words):
    popped = altered(with_finger(0), joint, lambda values, frame, fps: values + 90 * np.isin(frame, frames))
    (difference,) = dupes(a=popped, the_clean_one=with_finger(0))[2]
    assert re.sub(r" of finger.*(?= at| within)", " of a finger", difference) == words


def test_the_clean_one_is_first_among_many_and_before_a_longer_one():
    damaged = {f"v{number}": alter(clean(60)) for number, alter in enumerate(FAULTS.values())}
    order, relations, _ = dupes(**damaged, the_clean_one=takes.trimmed(clean(60), 0, 280))
    assert (order[0], sorted(relations)) == ("the_clean_one", ["edited"] * 4 + ["in-place"])


def with_finger(degrees):
    take = Rigger(clean(30)).add("finger", "rig:LeftHand", (3, -3, 2), (2, -2, 1), (2, -2, 1)).take()
    return altered(take, "finger1", lambda values, frame, fps: values + degrees * np.sin(frame / 9))


def test_a_change_to_a_finger_is_a_change():
    _, relations, differences = dupes(a=with_finger(0), b=with_finger(40))
    assert (relations, "finger1" in differences[0]) == (["edited"], True)


def test_a_pop_does_not_hide_another_edit():
    def edited(popping, turning):
        take = altered(with_finger(0), "finger1", lambda values, frame, fps: values + popping * (frame == 20))
        swell = np.sin(np.pi * np.clip(np.arange(take.frames)[:, None] - 60, 0, 60) / 60) ** 2
        return altered(take, "finger1", lambda values, frame, fps: values + turning * swell)

    assert exact_difference(edited(0, 0), edited(90, 0), 0).what == "a pop"
    both = exact_difference(edited(0, 0), edited(90, 40), 0)
    assert (both.frames.start, both.frames.stop) == pytest.approx((20, 120), abs=4)


def test_identical_means_every_joint_in_every_frame_however_placed():
    copy = takes.reordered(takes.scaled(takes.turned(clean(120), 70, (40, 0, -90)), 0.01), ["XZY"])
    assert dupes(a=clean(120), b=copy)[1:] == (["identical"], [""])


def test_other_relations_say_what_differs():
    _, relations, differences = dupes(a=clean(120), b=takes.trimmed(clean(120), 51, 560), c=clean(24))
    assert dict(zip(relations, differences, strict=True)) == {
        "trimmed": "509 frames, not 600; the same at frames 51:560",
        "resampled": "24 fps, not 120",
    }


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize(
    ("options", "relation"), [({}, "identical"), ({"frames": (10, 140)}, "trimmed"), ({"in_place": True}, "in-place")]
)
def test_another_format_is_not_another_rig(suffix, options, relation):
    source = save(clean(30), "a.bvh")
    copy = Library().convert(source, f"copy{suffix}", **options)
    assert dupes_among(source, copy)[:2] == (["a", "copy"], [relation])


def test_another_format_at_another_rate_is_resampled():
    copy = Library().convert(save(clean(24), "slow.bvh"), "copy.glb")
    assert dupes_among(save(clean(120), "a.bvh"), copy)[1] == ["resampled"]


def test_a_copy_without_the_animated_fingers_is_not_identical():
    copy = Library().convert(save(clean(30), "bare.bvh"), "copy.glb")
    assert dupes_among(save(with_finger(40), "a.bvh"), copy)[1] == ["retargeted"]


@pytest.mark.parametrize(("names", "holder"), [("ab", "the first"), ("ba", "this copy")])
def test_a_copy_without_one_animated_joint_is_not_identical(names, holder):
    take = Rigger(clean(30)).add("jaw", "rig:Head", (0, 2, 3), (0, 0, 5)).take()
    take = altered(take, "jaw0", lambda values, frame, fps: values + 10 * np.sin(frame / 9))
    _, relations, differences = dupes(**dict(zip(names, (take, clean(30)), strict=True)))
    assert (relations, differences) == (["edited"], [f"jaw0 is animated, and only {holder} has it"])


@pytest.mark.parametrize("suffix", [".bvh", ".glb"])
def test_the_same_names_on_other_proportions_are_retargeted(suffix):
    rigger = Rigger(clean(30))
    for joint in (ELBOW, "rig:RightForeArm", "rig:LeftLeg", "rig:RightLeg"):
        rigger[joint]["offset"] *= 1.2
    source = save(clean(30), "a.bvh")
    copy = Library().convert(save(rigger.take(), "lanky.bvh"), f"copy{suffix}")
    assert dupes_among(source, copy)[1:] == (["retargeted"], ["other proportions"])


def test_a_file_that_cannot_be_compared_is_not_called_identical():
    dupes(a=clean(120), b=takes.turned(clean(120), 10))
    Path("b.bvh").unlink()
    assert Library("index").dupes()[0].relation == "unchecked"


@pytest.mark.parametrize("cut", [49, 50, 51])
def test_a_trim_of_a_take_with_a_glitch_is_only_a_trim(cut):
    take = altered(clean(120), ELBOW, lambda values, frame, fps: values + 50 * (frame == 240))
    assert dupes(whole=take, cut=takes.trimmed(take, cut, None))[:2] == (["whole", "cut"], ["trimmed"])


def groups_of(**packs):
    """Each pack maps names to takes. By the `pack.take` names of each group, its relation."""
    library = Library("index")
    library.index([Gltf.of_takes(pack).save(f"{name}.glb") for name, pack in packs.items()])
    return {
        frozenset(
            f"{Path(path).stem}.{take}" for path, take in zip(group.paths, group.takes, strict=True)
        ): group.relation
        for group in library.dupes()
    }


def test_takes_that_are_built_on_another_of_their_file_are_not_its_copies():
    walk = clean(30)
    finger = Rigger(walk).add("finger", "rig:LeftHand", (3, -3, 2), (2, -2, 1), (2, -2, 1)).take()
    pack = {
        "Walk": finger,
        "Again": finger,
        "Nod": altered(finger, "rig:Neck", lambda values, frame, fps: values + 25 * np.sin(frame / 4)),
        "Beckon": altered(finger, "finger1", lambda values, frame, fps: values + 40 * np.sin(frame / 9)),
        "Start": takes.trimmed(finger, 0, 60),
        "Drop": FAULTS["a teleport"](finger),
    }
    assert groups_of(a=pack) == {frozenset({"a.Walk", "a.Again"}): "identical"}


def test_the_parts_of_a_take_are_not_joined_by_way_of_another_pack():
    walk = clean(30)
    parts = {"Full": walk, "Start": takes.trimmed(walk, 0, 70), "End": takes.trimmed(walk, 70, None)}
    groups = groups_of(a=parts, b=dict(reversed(parts.items())))
    assert groups == {frozenset({f"a.{name}", f"b.{name}"}): "identical" for name in parts}


def test_other_limbs_on_the_same_hips_are_another_take():
    walk = altered(
        clean(30), "rig:Hips", lambda values, frame, fps: values + 8 * np.eye(6)[3:].sum(0) * np.sin(frame / 5)
    )
    other = walk
    for joint in ("rig:LeftArm", "rig:RightArm"):
        other = altered(other, joint, lambda values, frame, fps: values + 12)
    (overlap,) = find_overlaps(takes.character(walk).motion, takes.character(other).motion, min_share=1)
    assert (overlap.is_same_pose, groups_of(a={"A": walk}, b={"B": other})) == (False, {})


def test_a_symmetric_pose_is_not_its_own_mirror_image():
    """Rounding alone makes the second a little more like the first's mirror image than like the first."""
    still = takes.trimmed(clean(30), 0, 2)
    at_rest = takes.with_values(still, still.values * (np.arange(still.values.shape[1]) == 1))
    left = altered(at_rest, ELBOW, lambda values, frame, fps: values + 0.05 * np.eye(3)[0])
    right = altered(at_rest, "rig:RightForeArm", lambda values, frame, fps: values - 0.05 * np.eye(3)[0])
    groups = groups_of(a={"T-Pose": left}, b={"T-Pose": right})
    assert list(groups.values()) == ["identical"]


def test_a_dive_without_its_root_motion_is_in_place():
    """Its feet move faster over the floor with the root's motion than without."""
    dive = altered(clean(30), "rig:Hips", lambda values, frame, fps: values + 500 * ALONG_X * frame / fps)
    pack = {"Dive": takes.in_place(dive), "Dive_RM": dive}
    assert groups_of(a=pack) == {frozenset({"a.Dive", "a.Dive_RM"}): "in-place"}


def test_a_retargeted_walk_is_known_by_its_hips_among_walks_with_the_same_limbs():
    def wobbling(seed):
        rates = np.random.default_rng(seed).uniform(3, 9, 6)
        is_angle = np.arange(6) >= 3
        return altered(clean(30), "rig:Hips", lambda values, frame, fps: values + 3 * is_angle * np.sin(frame / rates))

    def retargeted(take):
        for joint in ("rig:LeftArm", "rig:RightArm", "rig:LeftUpLeg", "rig:RightUpLeg"):
            take = altered(take, joint, lambda values, frame, fps: 1.1 * values + 4)
        return takes.renamed(take)

    groups = groups_of(
        a={"Walk": wobbling(0)}, b={"Walk": retargeted(wobbling(0))}, c={"Walk": retargeted(wobbling(1))}
    )
    assert groups == {frozenset({"a.Walk", "b.Walk"}): "retargeted"}
