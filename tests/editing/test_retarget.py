from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.export.writing import Origin, takes_to_bytes
from mocapstyle.formats import read_takes
from mocapstyle.formats.baked import rest_take
from mocapstyle.formats.bvh.write import take_to_text
from mocapstyle.formats.take import rest_only
from mocapstyle.loading import load_clip
from mocapstyle.motion.vectors import angle, norm, unit
from tests.editing.characters import Played, make_character
from tests.formats.writers import Gltf
from tests.takes import joined, moved, save, trimmed, with_values

ARMS = ("shoulder elbow", "elbow wrist")
BUILDS = {
    "T-pose": {},
    "A-pose": {"drop": 45, "spine": 5, "seed": 1},
    "stocky": {"leg": 0.45, "arm": 0.45, "hips": 0.14, "spine": 2},
    "loose feet": {"loose_feet": True},
}


def put_on(source, character, output="out.glb", **options):
    return Played(Library().convert(source, output, onto=character, force=True, **options))


def degrees_between(one, other):
    return np.degrees(angle(one, other))


def acted(path, turns, frames=10):
    """A take on the character `path` that gradually makes these `turns`: rotation vectors in degrees by node, in the
    world's axes at rest."""
    take = rest_take(read_takes(path, rest_only)[0])
    skeleton = take.skeleton
    local = take.local.repeat(frames, axis=0)
    for name, vector in turns.items():
        node = skeleton.names.index(name)
        axes = skeleton.rest[node, :, :3]
        turn = Rotation.from_rotvec(np.linspace((0, 0, 0), vector, frames), degrees=True).as_matrix()
        local[:, node, :, :3] = local[:, node, :, :3] @ np.linalg.inv(axes) @ turn @ axes
    take = replace(take.with_frames(local), name="act", fps=30.0)
    Path("act.glb").write_bytes(takes_to_bytes([take], ".glb", Origin(path, is_character=True)))
    return Path("act.glb").resolve()


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(("action", "rig"), [("walk", "classic"), ("kick", "studio"), ("squat", "game")])
def test_limbs_point_as_in_the_source_and_bones_keep_their_lengths(build, action, rig):
    source = save(make_take(action, rig=RIGS[rig], seconds=2), "source.bvh")
    hero = make_character("hero.glb", **BUILDS[build])
    before, after = Played(source), put_on(source, hero)
    assert (after.take.frames, after.take.fps) == (before.take.frames, before.take.fps)
    assert after.take.skeleton.rig == read_takes(hero, rest_only)[0].skeleton.rig
    assert degrees_between(after.limbs(ARMS), before.limbs(ARMS)).max() < 0.1
    assert degrees_between(after.limbs(), before.limbs()).mean() < 4
    leg = BUILDS[build].get("leg", 0.85)
    assert norm(after["left_ankle"] - after["left_knee"]) == pytest.approx(0.45 * leg, abs=1e-4)
    travel = [(each.hips[-1] - each.hips[0])[[0, 2]] / each.leg for each in (before, after)]
    assert travel[1] == pytest.approx(travel[0], abs=0.05)
    assert min(after[toe][:, 1].min() for toe in ("left_toe", "right_toe")) == pytest.approx(0.02, abs=2e-3)


def test_planted_feet_stay_planted_when_the_hips_turn_on_other_proportions():
    twisting = {"pelvis": (0, 25, 0), "thigh_l": (0, -25, 0), "thigh_r": (0, -25, 0)}
    source = acted(make_character("narrow.glb", hips=0.06), twisting, frames=60)
    before, after = Played(source), put_on(source, make_character("wide.glb", **BUILDS["stocky"]))
    slides = [norm(np.ptp(each["left_ankle"], axis=0)) / each.leg for each in (before, after)]
    unheld = np.radians(25) * 0.14 / 0.45
    assert (slides[1] == pytest.approx(slides[0], abs=0.005), slides[1] < unheld / 3) == (True, True)


def test_ik_bones_follow_their_feet_and_the_root_stays():
    after = put_on(save(make_take(seconds=1), "walk.bvh"), make_character("hero.glb"))
    assert after["ik_foot_l"] == pytest.approx(after["foot_l"], abs=1e-4)
    assert after["root"] == pytest.approx(0)


def test_twist_head_and_fingers_carry_over_from_a_t_pose_to_an_a_pose():
    turns = {"head": (0, 50, 0), "hand_l": (80, 0, 0), "index1_l": (0, 0, -70), "thigh_r": (0, -30, 0)}
    source = acted(make_character("t.glb"), turns | {"upperarm_r": (40, 0, 0)})
    before, after = Played(source), put_on(source, make_character("a.glb", **BUILDS["A-pose"]))

    def change(played, name):
        return (played.turn(name)[-1] * played.turn(name)[0].inv()).as_rotvec(degrees=True)

    for name in (*turns, "upperarm_r", "middle1_l", "foot_r"):
        assert change(after, name) == pytest.approx(change(before, name), abs=1.5), name
    bones = [unit(each["index2_l"] - each["index1_l"]) for each in (before, after)]
    assert degrees_between(*bones).max() < 0.5
    assert (change(after, "lowerarm_l")[0], change(after, "twist_l")[0]) == pytest.approx((0, 40), abs=1)


def test_a_bend_is_spread_over_a_longer_spine():
    source = acted(make_character("two.glb", spine=2), {"spine0": (20, 0, 0), "spine1": (30, 0, 0)})
    after = put_on(source, make_character("five.glb", spine=5))
    bends = [np.degrees(after.turn(f"spine{number}")[-1].magnitude()) for number in range(5)]
    assert bends[-1] == pytest.approx(50, abs=0.1)
    assert 0 < np.diff([0, *bends]).min() <= np.diff([0, *bends]).max() < 20


def test_a_take_on_its_own_character_is_unchanged():
    hero = make_character("hero.glb", **BUILDS["A-pose"])
    first = put_on(save(make_take("punch", seconds=1), "punch.bvh"), hero, "first.glb")
    second = put_on("first.glb", hero)
    assert second.world[..., 3] == pytest.approx(first.world[..., 3], abs=0.01)


def test_the_character_goes_the_way_that_it_faces():
    walk = save(make_take(seconds=1), "walk.bvh")
    ahead, back = (put_on(walk, make_character(f"{facing}.glb", facing=facing)) for facing in (0, 180))
    assert back.hips == pytest.approx(ahead.hips * (-1, 1, -1), abs=1e-4)


def test_long_arms_stay_above_the_floor():
    after = put_on(save(make_take(seconds=1), "walk.bvh"), make_character("ape.glb", leg=0.6, arm=1.1))
    assert min(after[f"middle2_{side}"][:, 1].min() for side in "lr") == pytest.approx(0, abs=1e-3)


def test_a_bvh_character_keeps_its_hierarchy_channels_and_axes():
    hero = make_take("wave", rig=RIGS["studio"], seconds=1)
    source = save(make_take("run", seconds=1), "run.bvh")
    after = put_on(source, save(hero, "hero.bvh"), "out.bvh")
    skeleton = after.take.skeleton
    assert (skeleton.names, skeleton.channels) == (hero.skeleton.names, hero.skeleton.channels)
    assert skeleton.offsets == pytest.approx(hero.skeleton.offsets, abs=1e-6)
    assert after.take.positions()[:, 0, 2].mean() == pytest.approx(0.9, abs=0.15)
    assert degrees_between(after.limbs(), Played(source).limbs()).mean() < 2


def test_a_bvh_skeleton_without_frames_is_a_character():
    Path("bare.bvh").write_text(take_to_text(make_take()).partition("Frames:")[0] + "Frames: 0\nFrame Time: 0.04\n")
    source = save(make_take("kick", rig=RIGS["classic"], seconds=1), "kick.bvh")
    assert degrees_between(put_on(source, "bare.bvh").limbs(), Played(source).limbs()).mean() < 2


def test_a_rig_that_rests_in_no_human_pose_is_measured_from_its_motion():
    walk = make_take(seconds=2)
    gltf = Gltf.of_takes({"Walk": walk})
    for node, turn in zip(gltf.document["nodes"], Rotation.random(40, rng=0).as_quat(), strict=False):
        node["rotation"] = turn.tolist()
    before, after = Played(gltf.save("walk.glb")), put_on("walk.glb", make_character("hero.glb"))
    assert degrees_between(after.limbs(), before.limbs()).mean() < 3
    assert degrees_between(unit(after["head"] - after.hips), np.array([0, 1, 0])).max() < 10


@pytest.mark.parametrize("fault", ["travel in millimetres", "tilt"])
def test_what_the_mapper_repairs_is_repaired(fault):
    walk = make_take(seconds=2)
    spoilt = moved(walk, Rotation.from_euler("x", 25, degrees=True))
    if fault != "tilt":
        spoilt = with_values(walk, walk.values * np.where(np.arange(walk.skeleton.width) < 3, 10, 1))
    hero = make_character("hero.glb")
    sound, mended = (put_on(save(take, "walk.bvh"), hero) for take in (walk, spoilt))
    assert mended.hips == pytest.approx(sound.hips, abs=0.1)


def test_a_calibration_pose_does_not_disturb_the_motion_after_it():
    walk = make_take(seconds=1)
    rest = with_values(walk, np.where(np.arange(walk.skeleton.width) == 1, 92, 0)[None])
    hero = make_character("hero.glb", **BUILDS["stocky"])
    plain, led = (put_on(save(take, "walk.bvh"), hero) for take in (walk, joined(rest, walk)))
    assert led.world[1:, ..., 3] == pytest.approx(plain.world[..., 3], abs=5e-3)
    assert Library().convert(save(trimmed(walk, 3, 4), "pose.bvh"), "pose.fbx", onto=hero).exists()


@pytest.mark.parametrize("suffix", [".bvh", ".glb", ".fbx"])
@pytest.mark.parametrize("fps", [30, 120])
def test_a_calibration_pose_that_is_sunk_in_the_floor_is_still_one_on_the_character(fps, suffix):
    walk = make_take(rig=replace(RIGS["game"], fps=fps), seconds=1)
    rest = with_values(walk, np.where(np.arange(walk.skeleton.width) == 1, 82, 0)[None])
    hero = make_character("hero.glb")
    plain = put_on(save(walk, "walk.bvh"), hero, f"plain{suffix}")
    led = put_on(save(joined(rest, walk), "led.bvh"), hero, f"out{suffix}")
    assert load_clip(Path(f"out{suffix}"), {}).timing.first == 1
    assert degrees_between(led.limbs()[1:], plain.limbs()).max() < 1


def test_what_is_no_humanoid_is_refused_by_name():
    walk = save(make_take(seconds=1), "walk.bvh")
    prop = Gltf([{"name": "door"}]).animation("open").curve(0, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]])
    prop.save("door.glb")
    for source, character in ((walk, "door.glb"), ("door.glb", walk)):
        with pytest.raises(MocapError, match=r"door\.glb: not a humanoid"):
            Library().convert(source, "out.glb", onto=character)
    assert not Path("out.glb").exists()
    assert read_takes(Library().convert("door.glb", "door.fbx"), lambda *_: range(99))[0].frames == 31
