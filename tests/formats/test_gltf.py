import struct
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.errors import FormatError, NoAnimationError
from mocapstyle.formats import companions, limits, read_takes
from mocapstyle.formats.gltf import container
from mocapstyle.formats.rates import times_to_fps
from mocapstyle.formats.take import every_frame
from tests.formats.writers import Gltf

WALK = make_take(seconds=1)
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about Z
STILL = [0, 0, 0, 1]


def arm():
    """A shoulder at the origin, and a hand one unit along its X."""
    return Gltf([{"name": "shoulder", "children": [1]}, {"name": "hand", "translation": [1, 0, 0]}]).animation("a")


def sliding():
    return arm().curve(0, "translation", [0, 1], [[0, 0, 0], [0, 3, 0]])


def read(gltf, name="made.glb"):
    return read_takes(gltf.save(name), every_frame)


def hand(gltf, *frames):
    return read(gltf)[0].positions(np.array(frames))[:, -1]


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "A.GLB", "a.vrm", "a.vrma"])
def test_a_take_comes_back_as_it_was_written(name):
    (take,) = read(Gltf.of_takes({"Walk": WALK}), name)
    assert (take.name, take.fps, take.frames, take.up, take.notes) == ("Walk", 30, 30, "+Y", ())
    assert take.positions() == pytest.approx(WALK.positions(), abs=1e-3)


@pytest.mark.parametrize("uri", ["keys.bin", "my%20keys.bin", "data/keys.bin", "data\\keys.bin", "./keys.bin"])
def test_an_external_buffer_is_read_and_is_a_companion(uri):
    gltf = sliding()
    path = gltf.save("a.gltf", uri)
    buffer = path.parent / uri.replace("%20", " ").replace("\\", "/")
    assert companions(path) == [buffer]
    with pytest.raises(FormatError, match=r"keys\.bin is missing"):
        read_takes(path, every_frame)
    buffer.parent.mkdir(exist_ok=True)
    buffer.write_bytes(gltf.data)
    assert read_takes(path, every_frame)[0].positions()[-1, -1] == pytest.approx([1, 3, 0])


@pytest.mark.parametrize(
    "uri", ["../keys.bin", "%2e%2e/keys.bin", "..\\keys.bin", "{outside}", "file://{outside}", "link.bin", "C:keys.bin"]
)
def test_a_buffer_outside_the_assets_folder_is_never_read(uri):
    gltf = sliding()
    outside = Path("keys.bin").resolve()
    outside.write_bytes(gltf.data)
    path = gltf.save("asset/a.gltf", uri.format(outside=outside))
    Path("asset/link.bin").symlink_to(outside)
    assert companions(path) == []
    with pytest.raises(FormatError, match="outside the file's own folder"):
        read_takes(path, every_frame)


@pytest.mark.parametrize("uri", ["https://assets.invalid/keys.bin", "//assets.invalid/keys.bin"])
def test_an_address_is_no_buffer(uri):
    with pytest.raises(FormatError, match="outside the file's own folder"):
        container.uri_to_path(uri, Path("a.gltf"))


def test_linear_rotations_go_the_shorter_way_at_an_even_pace():
    gltf = arm().curve(0, "rotation", [0, 1], [STILL, np.negative(QUARTER_TURN)])
    assert hand(gltf, 10, 30) == pytest.approx(np.array([[3**0.5 / 2, 0.5, 0], [0, 1, 0]]), abs=1e-6)


def test_a_step_comes_on_its_own_frame():
    gltf = arm().curve(0, "translation", [0, 7 / 30, 1], [[0, 0, 0], [0, 5, 0], [0, 9, 0]], "STEP")
    assert hand(gltf, 6, 7, 29, 30)[:, 1].tolist() == [0, 5, 5, 9]


def test_a_cubic_spline_follows_its_slopes():
    keys = np.random.default_rng(0).normal(size=(3, 3, 3))  # for each key: the slope before, the value, the slope after
    keys[:, 0] = keys[:, 2]
    gltf = arm().curve(1, "translation", [0, 0.4, 2], keys.reshape(-1, 3), "CUBICSPLINE")
    expected = CubicHermiteSpline([0, 0.4, 2], keys[:, 1], keys[:, 2])(np.arange(61) / 30)
    assert hand(gltf, *range(61)) == pytest.approx(expected, abs=1e-5)


def test_curves_hold_their_ends_and_frame_0_is_the_first_key():
    gltf = arm().curve(0, "translation", [5, 6], [[0, 0, 0], [0, 3, 0]]).curve(0, "scale", [6, 7], [[2] * 3, [-4] * 3])
    assert hand(gltf, 0, 30, 60) == pytest.approx(np.array([[2, 0, 0], [2, 3, 0], [-4, 3, 0]]))


@pytest.mark.parametrize(("dtype", "one"), [("int8", 127), ("uint8", 255), ("int16", 32767), ("uint16", 65535)])
def test_normalised_integers(dtype, one):
    gltf = arm()
    gltf.curve(1, "translation", [0, 1], gltf.accessor([[0, 0, 0], [one, 0, one]], dtype, normalized=True))
    assert hand(gltf, 30)[0].tolist() == [1, 0, 1]


def test_interleaved_accessors():
    gltf = arm()
    view = gltf.view(np.array([[0, 0, 0, 0], [1, 7, 8, 9]], "float32").tobytes(), byteStride=16)
    shared = {"bufferView": view, "componentType": 5126, "count": 2}
    times = gltf.describe(type="SCALAR", **shared)
    gltf.curve(1, "translation", times, gltf.describe(type="VEC3", byteOffset=4, **shared))
    assert hand(gltf, 30)[0].tolist() == [7, 8, 9]


@pytest.mark.parametrize("base", [0, 2])
def test_sparse_accessors_with_and_without_a_base(base):
    gltf = arm()
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(bytes([1])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([7, 8, 9], "float32").tobytes())},
    }
    values = gltf.accessor(np.full((3, 3), base), sparse=sparse)
    if not base:
        del gltf.document["accessors"][values]["bufferView"]
    assert hand(gltf.curve(1, "translation", [0, 1, 2], values), 0, 30, 60).tolist() == [
        [base] * 3,
        [7, 8, 9],
        [base] * 3,
    ]


def test_a_mirroring_matrix_above_and_children_listed_before_their_parents():
    columns = [0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 2, 0, 10, 20, 30, 1]  # exchanges X and Y, and doubles
    gltf = Gltf([{"name": "hand"}, {"name": "world", "matrix": columns, "children": [0]}]).animation("a")
    assert hand(gltf.curve(0, "translation", [0, 1], [[0, 0, 0], [1, 2, 3]]), 30)[0] == pytest.approx([14, 22, 36])


def test_an_animation_pointer_to_a_node():
    gltf = sliding()
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/0/translation"}}
    gltf.document["animations"][0]["channels"][0]["target"] = {"path": "pointer", "extensions": pointer}
    assert hand(gltf, 30)[0].tolist() == [1, 3, 0]


def test_the_rest_pose_is_the_bind_pose():
    gltf = sliding()
    bound = np.tile(np.eye(4), (2, 1, 1))
    bound[1, :3] = np.column_stack([Rotation.from_quat(QUARTER_TURN).as_matrix(), [0, 0, 4]])
    gltf.document["skins"] = [{"joints": [0, 1], "inverseBindMatrices": gltf.accessor(np.linalg.inv(bound).mT)}]
    (take,) = read(gltf)
    assert take.skeleton.rest == pytest.approx(bound[:, :3], abs=1e-6)
    assert take.positions()[0, 1].tolist() == [1, 0, 0]


@pytest.mark.parametrize("fps", [12, 20, 24, 25, 29.97, 30, 60, 72, 120])
def test_the_frame_rate_is_that_of_the_keys(fps):
    assert times_to_fps(((np.arange(500) + 1) / fps).astype(np.float32)) == pytest.approx(fps, abs=1e-3)


@pytest.mark.parametrize(
    ("times", "fps"), [([0], 30), ([0, 2], 30), ([0, 5 / 24, 31 / 24], 24), ([0, 0.123, 0.777], 30)]
)
def test_sparse_keys_get_a_usual_rate_that_they_fall_on(times, fps):
    assert times_to_fps(np.array(times)) == fps


def test_takes_get_unique_names_and_empty_ones_are_passed_over():
    gltf = sliding().animation("morph").curve(1, "weights", [0, 1], [0, 1])
    for name in ("a", None, "line\nbreak\x1b"):
        gltf.animation(name).curve(0, "rotation", [0], [QUARTER_TURN])
    takes = read(gltf.animation("empty"))
    assert [(take.name, take.frames) for take in takes] == [
        ("a", 31),
        ("a (2)", 1),
        ("Animation 3", 1),
        ("line break", 1),
    ]


def test_keys_that_are_no_numbers_are_bridged_and_a_faulty_take_costs_only_itself():
    gltf = arm().curve(1, "translation", [0, 1, 2], [[0, 0, 0], [np.nan, 0, 0], [4, 0, 0]])
    gltf.animation("endless").curve(1, "translation", [0, 1e6], np.eye(3)[:2])
    (take,) = read(gltf)
    assert take.positions()[30, 1].tolist() == [2, 0, 0]
    assert "1 of its keys are not sound numbers" in take.notes[0]
    assert "'endless' was left out: at 30 fps the take is longer than the limit" in take.notes[1]


@pytest.mark.parametrize(
    ("curves", "reason"),
    [
        ([(1, "translation", [0, 1], [[0, 0, 0]])], "2 times, but 1 values"),
        ([(7, "translation", [0, 1], np.eye(3)[:2])], "refers to item 7"),
        ([(1, "translation", [0, 1], np.eye(3)[:2], "WOBBLY")], "WOBBLY"),
        ([(0, "scale", [0], [[1e9] * 3]), (1, "translation", [0], [[1e9] * 3])], "absurdly far"),
    ],
)
def test_a_damaged_take_costs_only_itself(curves, reason):
    gltf = sliding().animation("bad")
    for curve in curves:
        gltf.curve(*curve)
    (take,) = read(gltf)
    assert take.notes[0].startswith("the take 'bad' was left out")
    assert reason in take.notes[0]


def test_a_curve_without_a_sound_key_is_said_to_stay_still():
    (take,) = read(sliding().curve(1, "rotation", [0, 1], np.full((2, 4), np.nan)))
    assert "1 of its curves have no sound key" in take.notes[-1]


def test_an_animated_camera_is_no_part_of_the_rig():
    filmed = sliding().curve(2, "translation", [0, 1], np.eye(3)[:2])
    filmed.document["nodes"].append({"name": "Camera", "camera": 0})
    assert read(filmed)[0].skeleton.rig == read(sliding())[0].skeleton.rig


def test_a_buffer_that_links_to_itself_is_refused():
    path = sliding().save("a.gltf", "keys.bin")
    Path("keys.bin").symlink_to("keys.bin")
    with pytest.raises(FormatError, match=r"keys\.bin"):
        read_takes(path, every_frame)


def test_slow_takes_count_towards_the_limit_as_they_will_be_resampled():
    times = np.arange(14000)
    gltf = arm().curve(0, "translation", times, np.outer(times, [0, 1, 0]))
    gltf.document["animations"] *= 5
    with pytest.raises(FormatError, match="frames in all"):
        read(gltf)


def test_a_prop_and_a_character_that_only_rests_have_no_animation():
    with pytest.raises(NoAnimationError, match="no joint or object in it is animated"):
        read(arm())
    with pytest.raises(NoAnimationError, match="nothing but its rest pose"):
        read(arm().curve(0, "rotation", [0, 1], [STILL, STILL]))


def chain(count, deep):
    nodes = [{"children": [node + 1]} if deep else {} for node in range(count)] + [{}]
    nodes[0] = {"children": [1] if deep else list(range(1, count))}
    return {"nodes": nodes}


FAULTS = {
    "version '1.0'": {"asset": {"version": "1.0"}},
    "has two parents": {"nodes": [{"children": [2]}, {"children": [2]}, {}]},
    "form a loop": {"nodes": [{"children": [1]}, {"children": [0]}]},
    "refers to item -1": {"nodes": [{"children": [-1]}, {}]},
    "deeper than the limit": chain(limits.MAX_DEPTH + 1, deep=True),
    "more joints than the limit": chain(limits.MAX_JOINTS + 1, deep=False),
    "not a number, or is absurdly large": {"nodes": [{"translation": [1e300, 0, 0]}]},
    "it has no 'channels'": {"animations": [{}]},
    "the file is damaged": {"nodes": 7},
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_faulty_document_is_refused_with_its_cause(reason):
    gltf = sliding()
    gltf.document |= FAULTS[reason]
    with pytest.raises(FormatError, match=reason):
        read(gltf)


@pytest.mark.parametrize(
    ("kind", "change", "reason"),
    [
        ("accessors", {"count": 10**12}, "more than the limit"),
        ("accessors", {"count": 3}, "does not fit its buffer view"),
        ("accessors", {"count": 1}, "2 times, but 1 values"),
        ("accessors", {"type": "VEC4"}, "should have 3 values"),
        ("bufferViews", {"byteOffset": 2**40}, "less data than it declares"),
        ("bufferViews", {"extensions": {"EXT_meshopt_compression": {}}}, "compressed with meshopt"),
    ],
)
def test_a_description_that_lies_is_refused(kind, change, reason):
    gltf = sliding()
    gltf.document[kind][-1] |= change
    with pytest.raises(FormatError, match=reason):
        read(gltf)


def test_curves_that_share_their_bytes_count_towards_the_limit_each_time(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 50)
    gltf = sliding()
    gltf.document["animations"] *= 6
    assert len(read(gltf)) == 6
    gltf.document["animations"] *= 2
    with pytest.raises(FormatError, match="limit of 50 values"):
        read(gltf)


def test_many_long_takes_of_two_keys_are_refused():
    gltf = arm().curve(0, "translation", [0, 14000], [[0, 0, 0], [0, 3, 0]])
    gltf.document["animations"] *= 100
    with pytest.raises(FormatError, match="frames in all"):
        read(gltf)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:10], "cut off in its header"),
        (lambda data: data[:100], "no whole JSON chunk"),
        (lambda data: data[:-4], "less data than it declares"),
        (lambda data: data[:12] + struct.pack("<I", 2**32 - 1) + data[16:], "no whole JSON chunk"),
        (lambda data: b"[" * 100_000, "not a glTF file"),
        (lambda data: b"[]", "no `asset`"),
    ],
)
def test_a_damaged_container_is_refused(damage, reason):
    Path("a.glb").write_bytes(damage(sliding().binary()))
    assert companions(Path("a.glb")) == []
    with pytest.raises(FormatError, match=reason):
        read_takes(Path("a.glb"), every_frame)


def test_a_mesh_is_never_held_in_memory():
    gltf = Gltf.of_takes({"Walk": make_take(rig=replace(RIGS["game"], fps=24), seconds=1)})
    path = gltf.skin([0, 1, 2, 3], weighted=[0, 3], vertices=1_000_000).save("large.glb")
    read(sliding())
    tracemalloc.start()
    (take,) = read_takes(path, every_frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (take.fps, take.skeleton.deforming, "body" in take.skeleton.names) == (24, {0, 3}, False)
    assert peak < path.stat().st_size / 5
