"""Disks as studios have them, and damage to what is on them."""

import os
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library, MocapError
from mocapstyle.models.cpu import CpuEncoder
from mocapstyle.store import paths
from tests.libraries import tags_by_name
from tests.takes import names

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's mounts or file names")


@pytest.mark.parametrize("bin", ["#recycle", "$RECYCLE.BIN", "$Recycle.Bin", ".Trashes", ".Trash-1000", ".snapshot"])
def test_recycle_bins_are_not_indexed_and_a_file_in_one_is_deleted(small, clips, bin):
    (clips / bin / "501").mkdir(parents=True)
    (clips / "walk.bvh").rename(clips / bin / "501" / "walk.bvh")
    assert (small.index().removed, small.info().clips) == (1, 5)


@linux
def test_a_folder_under_two_names_is_indexed_once(small, clips):
    """A second mount stands in for a disk that ignores letter case."""
    other = clips.with_name("Clips")
    other.mkdir()
    script = 'mount --bind "$1" "$2" && "$3" -m mocapstyle_cli index "$2" --index "$4"'
    command = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
        clips,
        other,
        sys.executable,
        small.path,
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    if "unshare" in result.stderr or "mount:" in result.stderr:
        pytest.skip(f"cannot mount here: {result.stderr}")
    assert result.stdout.startswith("0 added, 0 updated, 6 unchanged")
    assert small.info().folders == [str(clips)]


def test_a_path_is_spelt_as_the_disk_has_it(clips, monkeypatch):
    def lexists_in_any_case(path):
        return Path(path).name.lower() in {entry.name.lower() for entry in Path(path).parent.iterdir()}

    monkeypatch.setattr(paths.os.path, "lexists", lexists_in_any_case)
    assert paths.resolve(clips.with_name("CLIPS") / "Walk.BVH") == str(clips / "walk.bvh")


def test_a_decomposed_name_matches_a_typed_one(small, clips):
    typed = "Zoë"
    decomposed = unicodedata.normalize("NFD", typed)
    (clips / decomposed).mkdir()
    (clips / "walk.bvh").rename(clips / decomposed / f"{decomposed}_walk.bvh")
    small.index()
    assert [len(small.search(terms)) for terms in (typed, "name:ZOË", f"folder:{typed}")] == [1, 1, 1]
    small.teach(pattern=f"{{performer}}/{typed}_*")
    small.tag(clips / "run.bvh", set={"performer": typed})
    small.tag(clips / typed / f"{typed}_walk.bvh", add="hero")
    assert [len(small.search(f"performer:{name}")) for name in (typed, decomposed)] == [2, 2]
    assert (small.teach().kinds[0].examples, len(small.search("hero")), small.info().clips) == ({typed: 2}, 1, 6)


def test_an_empty_mount_point_below_a_folder_is_offline(small, clips, tmp_path):
    (clips / "drive" / "day").mkdir(parents=True)
    small.tag((clips / "walk.bvh").rename(clips / "drive" / "day" / "walk.bvh"), add="hero")
    (clips / "drive" / "day").rename(tmp_path / "unplugged")
    for _ in range(2):
        report = small.index()
        assert (report.removed, report.offline, small.info().offline) == (0, *[[str(clips / "drive")]] * 2)
    small.tag(clips / "drive" / "day" / "walk.bvh", add="meanwhile")
    assert [(name, hit.offline) for hit in small.search("hero") for name in names([hit])] == [("walk", True)]
    (tmp_path / "unplugged").rename(clips / "drive" / "day")
    assert (small.index().unchanged, small.info().offline) == (6, [])
    assert tags_by_name(small) == {"walk": ["hero", "meanwhile"]}
    shutil.rmtree(clips / "drive" / "day")
    small.index()
    assert (small.forget(clips / "drive"), small.index().offline, small.info().clips) == (1, [], 5)


@linux
def test_a_folder_whose_name_is_not_unicode(small, clips, command):
    odd = os.fsdecode(b"caf\xe9")
    shutil.copytree(clips, odd)
    for arguments in (["index", odd], ["tag", odd, "--add", "x"], ["relocate", clips, odd]):
        assert "not valid Unicode" in command(*arguments, "--index", small.path, status=1).stderr
    assert "not valid Unicode" in command("index", clips, "--index", odd, status=1).stderr
    shutil.move(odd, clips)
    assert [each.reason for each in small.index().skipped] == [paths.NOT_UNICODE] * 6


def test_damaged_bytes_never_reach_a_result(small, clips):
    def answers():
        library = Library(small.path)
        searches = [{}, {"by": "style"}, {"frames": (10, 20)}, {"body": "arms"}]
        return [library.search(like=clips / "walk.bvh", **options) for options in searches], library.tag()

    expected = answers()
    random = np.random.default_rng(0)
    refused = 0
    for path in sorted([*small.path.glob("shards/*"), *small.path.glob("derived/*")]):
        sound = path.read_bytes()
        for _ in range(8 if path.suffix == ".h5" else 2):
            data = bytearray(sound)
            data[random.integers(len(data) // 4, len(data))] ^= 0x40
            path.write_bytes(data)
            try:
                assert answers() == expected, path
            except MocapError as error:
                assert "check --repair" in str(error)
                refused += 1
        path.write_bytes(sound)
    assert refused >= 10


def test_a_vector_that_is_not_finite_is_never_stored(small, clips, demo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CpuEncoder, "run", lambda *arguments, run=CpuEncoder.run: run(*arguments) * np.nan)
        report = Library(small.path, device="cpu").index(demo / "synthetic_sad_run_ada.bvh")
    assert (report.added, "not finite" in report.skipped[0].reason) == (0, True)
    assert small.index(demo / "synthetic_sad_run_ada.bvh").added == 1


def test_a_call_opens_the_catalog_once(small, clips, demo, monkeypatch):
    opened = []
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda path, *rest, connect=sqlite3.connect, **options: (
            opened.append(Path(path).name) or connect(path, *rest, **options)
        ),
    )
    small.search("-style:old", like=clips / "walk.bvh")
    small.tag(demo / "synthetic_sad_run_ada.bvh", add="new")
    assert opened.count("catalog.sqlite") == 2
