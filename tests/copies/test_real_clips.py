"""Labels follow real recordings, whose takes are far more alike than generated ones."""

import csv
import shutil
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from mocapstyle import Library
from mocapstyle.copies.links import find_links
from mocapstyle.formats.bvh.read import read_bvh
from mocapstyle.loading import load_clip
from mocapstyle.motion.motion import Packed
from tests import takes
from tests.takes import save, trimmed

TARGET_PAIRS = 274  # of the 282 recordings that are on both CMU rigs
SETS = {"accad": slice(0, None, 4), "bandai2": slice(0, 60), "cmu": slice(0, 60), "hdm05": slice(0, None, 6)}


def tagged_library(corpus, name):
    """Each clip has its own name as a keyword, on the whole and on its middle fifth."""
    Path("clips").mkdir()
    paths = [Path(shutil.copy(path, "clips")) for path in sorted((corpus / name).glob("*.bvh"))[SETS[name]]]
    library = Library("index")
    library.index("clips")
    rows = [
        f"{clip.path},{Path(clip.path).stem},{frames}\n"
        for clip in library.tag()
        for frames in (",", f"{clip.frames * 2 // 5},{clip.frames * 3 // 5}")
    ]
    Path("tags.csv").write_text("file,#keywords,start,end\n" + "".join(rows))
    library.import_tags("tags.csv")
    return library, paths


@pytest.mark.parametrize("name", SETS)
def test_a_folder_that_is_renumbered_trimmed_and_resampled(corpus, name):
    library, paths = tagged_library(corpus, name)
    sources = [read_bvh(path) for path in paths]
    expected = {}
    for path, take, renamed in zip(paths, sources, paths[1:] + paths[:1], strict=True):
        cut = take.frames // 7
        with warnings.catch_warnings(action="ignore"):
            save(takes.resampled(trimmed(take, cut, None), 25), renamed)
        expected[renamed.stem] = path.stem, (take.frames * 2 // 5 - cut) * 25 / take.fps
    library.index()
    placed = 0
    for clip in library.tag():
        source, start = expected[Path(clip.path).stem]
        assert clip.keywords == [source]
        assert [(span.label, span.start) for span in clip.ranges] in ([], [(source, pytest.approx(start, abs=1))])
        placed += len(clip.ranges)
    print("ranges placed:", placed, "of", len(paths))
    assert placed >= 0.95 * len(paths)


@pytest.mark.parametrize("name", SETS)
def test_a_deleted_take_leaves_nothing_to_its_neighbours(corpus, name):
    library, paths = tagged_library(corpus, name)
    for path in paths[::2]:
        path.unlink()
    for path in sorted((corpus / name).glob("*.bvh"))[61::5]:
        if path.name not in {each.name for each in paths}:
            shutil.copy(path, "clips")
    library.index()
    assert all(clip.keywords in ([], [Path(clip.path).stem]) for clip in library.tag())


def test_only_an_in_place_twin_is_a_copy_of_another_take_of_its_pack(corpus):
    library = Library("index")
    library.index(corpus / "game")
    groups = library.dupes()
    within_packs = [group for group in groups if len(set(group.paths)) < len(group.paths)]
    assert sorted((*sorted(group.takes), group.relation) for group in within_packs) == [
        ("Crawl", "Crawl RM", "in-place"),
        ("Roll", "Roll_RM", "in-place"),
        ("Sword_Attack", "Sword_Attack_RM", "in-place"),
    ]
    assert not [group for group in groups if "mirrored" in group.relations]


def test_recordings_are_paired_across_rigs_and_no_others_are(corpus):
    with (corpus / "cmu-all" / "labels.csv").open(encoding="utf-8") as stream:
        retargeted = [corpus / "cmu-all" / row["file"] for row in csv.DictReader(stream) if row["same_as"]]
    clips = []
    for path in (*retargeted, *sorted((corpus / "cmu").glob("*.bvh"))):
        clip = load_clip(path, {})
        poses = Packed(clip.motion.pose, clip.motion.heading, clip.motion.root)
        facts = {"rig": clip.rig, "take": "", "length": len(clip.motion)}
        clips.append(SimpleNamespace(name=path.name, content=path, digest=path, poses=poses, **facts))
    pairs = [(clips[link.one].name, clips[link.other].name) for link in find_links(clips, lambda clip: clip.poses)]
    print("paired:", len(pairs), "of", len(retargeted))
    assert ([pair for pair in pairs if pair[0] != pair[1]], len(pairs) >= TARGET_PAIRS) == ([], True)
