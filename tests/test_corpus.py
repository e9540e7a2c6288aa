"""What must hold on the real data."""

import csv
import itertools
import re
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.errors import FormatError, NoAnimationError, NotHumanoidError, UnsupportedError
from mocapstyle.formats.bvh.convert import take_to_bvh
from mocapstyle.formats.bvh.read import read_bvh
from mocapstyle.loading import AnimationFile, load_clip, load_clips
from mocapstyle.motion.skeleton import JOINT
from mocapstyle.rig.characters import take_to_characters
from mocapstyle.rig.hints import side
from tests import takes
from tests.takes import disguised, mapping, names, save, trimmed

SETS = ("cmu", "accad", "cmu-daz", "hdm05", "hdm05-takes", "dancedb", "xia", "bandai1", "bandai2")


def rows(folder):
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as stream:
        return [row | {"path": folder / row["file"]} for row in csv.DictReader(stream)]


@pytest.fixture(scope="module")
def everything(corpus, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("everything"))
    report = library.index([corpus / name for name in SETS])
    assert (report.added, report.skipped) == (sum(len(rows(corpus / name)) for name in SETS), [])
    return library


@pytest.fixture(scope="module")
def humanoids(corpus):
    return [row for row in rows(corpus / "rigs") if row["kind"] == "humanoid"]


@pytest.mark.parametrize("name", [name for name in SETS if name != "hdm05-takes"])
def test_positions_agree_with_an_independent_reader(corpus, name):
    import bvhio

    for row in rows(corpus / name)[::60]:
        take = read_bvh(row["path"])
        root = bvhio.readAsHierarchy(str(row["path"]))
        for frame in (1, take.frames // 2):
            root.loadPose(frame)
            theirs = np.array([list(joint.PositionWorld) for joint, _, _ in root.layout()])
            ours = take.positions(np.array([frame]))[0, [bool(name) for name in take.skeleton.names]]
            assert np.abs(ours - theirs).max() < 1e-4 * np.ptp(theirs[1:], axis=0).max()


CHANGES = {
    "turned and moved": lambda take: takes.turned(take, 137, (50, 0, -20)),
    "rescaled": lambda take: takes.scaled(take, 0.0254),
    "resampled": lambda take: takes.resampled(take, 24),
    "trimmed": lambda take: trimmed(take, take.frames // 5 + 1, take.frames * 4 // 5),
    "reordered": lambda take: takes.reordered(take, ["YXZ", "XZY"]),
    "in place": takes.in_place,
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_altered_copy_finds_its_original_first(everything, corpus, change):
    paths = [row["path"] for name in ("cmu", "accad", "hdm05", "bandai2") for row in rows(corpus / name)[5::37]]
    with warnings.catch_warnings(action="ignore"):  # gimbal lock in the copy's angles
        found = [
            everything.search("-folder:cmu-daz", like=save(CHANGES[change](read_bvh(path)), "copy.bvh"), k=1)[0].path
            for path in paths
        ]
    assert found == list(map(str, paths))


def test_three_seconds_come_back_with_their_range(everything, corpus):
    for row in rows(corpus / "hdm05-takes"):
        take = read_bvh(row["path"])
        for start in np.linspace(121, take.frames - 480, 4).astype(int):
            hit = everything.search(like=save(trimmed(take, start, start + 360), "cut.bvh"), k=1)[0]
            assert hit.path == str(row["path"])
            assert (min(hit.end, start + 360) - max(hit.start, start)) / (
                max(hit.end, start + 360) - min(hit.start, start)
            ) >= 0.9


@pytest.mark.parametrize("length", [10, 17, 25, 31])
def test_a_brief_cut_comes_back_wherever_it_begins(everything, corpus, length):
    path = next(row["path"] for row in rows(corpus / "dancedb") if read_bvh(row["path"]).frames > 700)
    copy = shutil.copy(path, "copy.bvh")
    rate = round(read_bvh(path).fps / 30)
    for start in range(400 * rate, 416 * rate, rate):
        hit = everything.search(like=copy, frames=(start, start + length * rate), k=1)[0]
        assert (hit.path, hit.start) == (str(path), pytest.approx(start, abs=rate))


def test_retargeted_clips_find_their_trials(everything, corpus):
    found = [
        everything.search("folder:cmu", like=row["path"], k=1)[0].path == str(corpus / row["same_as"])
        for row in rows(corpus / "cmu-daz")
    ]
    print("found first:", sum(found))
    assert sum(found) >= 17


def test_every_humanoid_indexes_and_nothing_else_does(corpus, tmp_path):
    report = Library(tmp_path / "index").index(corpus / "rigs")
    skipped = {
        Path(each.path).name: "other" if each.reason.startswith("not a humanoid") else "broken"
        for each in report.skipped
    }
    assert skipped == {row["file"]: row["kind"] for row in rows(corpus / "rigs") if row["kind"] != "humanoid"}


def test_sides_and_up_axes(humanoids, tmp_path):
    for row in humanoids:
        found = Library(tmp_path).inspect(row["path"])
        assert found.up == ("+Z" if "up +Z" in row["oddities"] else "+Y"), row["file"]
        named = -1 if any("mirrored export" in note for note in found.notes) else 1
        assert (side(found.joints["left_knee"]), side(found.joints["right_wrist"])) == (named, -named) or not side(
            found.joints["left_knee"]
        ), row["file"]
        assert named == 1 or row["file"].startswith("kinect")


def test_names_and_sibling_order_do_not_matter(humanoids):
    same = []
    for row in humanoids:
        take = read_bvh(row["path"])
        nameless, old = disguised(take)
        same.append({joint: old[name] for joint, name in mapping(nameless).items()} == mapping(take))
    print(
        "mapped alike:",
        sum(same),
        "of",
        len(same),
        [row["file"] for row, alike in zip(humanoids, same, strict=True) if not alike],
    )
    assert np.mean(same) >= 0.95


def test_walks_on_other_rigs_find_a_walk(humanoids, accad):
    found = {
        row["file"]: names(accad.search(like=row["path"], k=1))[0]
        for row in humanoids
        if row["motion"].startswith("walk")
    }
    print(found)
    assert {file: name for file, name in found.items() if "Walk" not in name} == {}


def test_duplicates(corpus, tmp_path):
    cmu = [row["path"] for row in rows(corpus / "cmu")]
    origin = {str(path): str(path) for path in cmu} | {
        str(row["path"]): str(corpus / row["same_as"]) for row in rows(corpus / "cmu-daz")
    }
    for change, alter, first in (
        ("trimmed", CHANGES["trimmed"], 0),
        ("resampled", CHANGES["resampled"], 3),
        ("mirrored", takes.mirrored, 6),
    ):
        origin |= {str(save(alter(read_bvh(path)), f"{change}/{path.name}")): str(path) for path in cmu[first::9]}
    library = Library(tmp_path / "index")
    library.index(list(origin))
    found = {frozenset(pair) for group in library.dupes() for pair in itertools.combinations(group.paths, 2)}
    true = {frozenset(pair) for pair in itertools.combinations(origin, 2) if origin[pair[0]] == origin[pair[1]]}
    print("true pairs found:", len(found & true), "of", len(true), "missed:", true - found, "others:", found - true)
    assert len(found & true) >= 0.95 * len(true)
    assert not [pair for pair in found - true if any(Path(path).name[:3] in ("07_", "08_", "35_") for path in pair)]


@pytest.mark.parametrize("name", ["game", "formats"])
def test_every_humanoid_of_any_format_loads_and_every_other_file_gives_its_true_reason(corpus, name):
    reasons = {
        "other": (NotHumanoidError, NoAnimationError),
        "character": NoAnimationError,
        "broken": FormatError,
        "unsupported": UnsupportedError,
    }
    for row in rows(corpus / name):
        if row["kind"] != "humanoid":
            with pytest.raises(reasons[row["kind"]]):
                load_clips(row["path"], {})
            continue
        clips = load_clips(row["path"], {})
        assert len({clip.take for clip in clips}) == len(clips) == int(row["takes"]), row["file"]
        # Nobody is stood upright who lies, and nobody lies who walks or runs.
        for clip in clips:
            head = np.median(clip.motion.pose[:, JOINT["head"], 1])
            words = f"{row['path'].stem} {clip.take}".lower()
            if re.search("prone_idle|lie_idle|sleeping|push_?up|swim_fwd|crawl", words):
                assert head < 0.45, words
            elif re.search(r"walk|run(?!\w*jump)", words) and "anime" not in words:
                assert head > 0.45, words


def test_the_knight_maps_alike_from_its_file_and_from_each_take_as_bvh(corpus):
    file = AnimationFile(corpus / "game" / "kaykit" / "Knight.glb", {})
    bones = {"shoulder": "upperarm", "elbow": "lowerarm", "hip": "upperleg", "knee": "lowerleg", "ankle": "foot"}
    expected = {f"{each}_{joint}": f"{bone}.{each[0]}" for each in ("left", "right") for joint, bone in bones.items()}
    expected["head"] = "head"
    for take in file.takes:
        found = {joint: take.skeleton.label(node) for joint, node in file.characters(take)[0].joints.items()}
        assert found.items() >= expected.items(), take.name
        assert mapping(replace(take_to_bvh(take), up=None)).items() >= expected.items(), take.name


def test_awkward_files_load_alone_with_their_true_up_axis(corpus):
    for row in rows(corpus / "awkward"):
        (found,) = take_to_characters(read_bvh(row["path"]), {})
        assert found.up == (row["up"] or "+Y"), row["file"]
        assert not [note for note in found.notes if "up axis" in note], row["file"]


def test_the_same_trial_in_another_format_finds_it_first(everything, corpus):
    for row in rows(corpus / "formats"):
        if row["kind"] == "humanoid" and row["same_as"].startswith("cmu/"):
            assert everything.search("folder:cmu", like=row["path"], k=1)[0].path == str(corpus / row["same_as"])


def test_the_same_walk_as_gltf_and_as_glb(corpus):
    embedded, binary = (load_clip(corpus / "formats/gltf" / name, {}) for name in ("CesiumMan.gltf", "CesiumMan.glb"))
    assert binary.motion.pose[:-2] == pytest.approx(embedded.motion.pose[1 : len(binary.motion) - 1], abs=0.05)
