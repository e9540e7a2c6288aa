"""The log of changes to labels, `undo`, and the backups."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import make_take
from mocapstyle.errors import UsageError
from mocapstyle.store import backups
from mocapstyle.store.location import list_backups
from tests.libraries import tags_by_name
from tests.takes import names, save, trimmed


def test_undo_walks_back_and_can_itself_be_undone(small, clips, monkeypatch):
    monkeypatch.setenv("MOCAPSTYLE_AUTHOR", "Ann")
    states = [{}]
    for edit in ({"set": {"style": "old"}, "add": "hero"}, {"set": {"style": "young"}}, {"unset": ["hero", "style"]}):
        small.tag(clips / "walk.bvh", **edit)
        states.append(tags_by_name(small))
    small.tag(clips / "walk.bvh", unset="nothing")
    assert [(change.id, change.author, change.summary) for change in small.history()] == [
        (3, "Ann", "remove hero, remove style on walk.bvh"),
        (2, "Ann", "set style=young on walk.bvh"),
        (1, "Ann", "set style=old, add hero on walk.bvh"),
    ]
    assert abs(datetime.fromisoformat(small.history()[0].time) - datetime.now(UTC)) < timedelta(hours=1)
    for expected in reversed(states[:-1]):
        last = small.undo()
        assert tags_by_name(small) == expected
    for id, message in ((None, "nothing to undo"), (1, "already undone"), (10**30, "no change")):
        with pytest.raises(MocapError, match=message):
            small.undo(id)
    small.undo(last.id)
    assert tags_by_name(small) == states[1]
    small.undo()
    assert tags_by_name(small) == {}


def test_undoing_an_earlier_change_leaves_later_ones(small, clips):
    small.tag(clips / "walk.bvh", set={"style": "old"})
    small.tag([clips / "walk.bvh", clips / "run.bvh"], set={"style": "young"})
    small.tag(clips / "walk.bvh", set={"style": "latest"})
    small.undo(2)
    assert tags_by_name(small) == {"walk": ["style=latest"]}


def test_undo_finds_a_label_wherever_its_recording_has_gone(small, clips):
    take = make_take("walk", "sad", seconds=5)
    small.tag(save(take, clips / "take.bvh"), add="trip", frames=(60, 90))
    small.tag(clips / "take.bvh", unset="trip")
    (clips / "take.bvh").unlink()
    small.index()
    save(trimmed(take, 20, None), clips / "again.bvh")
    small.index()
    small.undo()
    assert tags_by_name(small) == {"again": ["trip 40:70"]}


def test_the_commands(command, small, clips, monkeypatch):
    monkeypatch.setenv("MOCAPSTYLE_INDEX", str(small.path))
    small.tag(clips, add="hero")
    (change,) = json.loads(command("history", "--json").stdout)["changes"]
    assert change.keys() >= {"id", "time", "author", "summary"}
    assert "add hero on 6 clips" in command("undo").stdout
    assert "(undone)" in command("history").stdout
    assert "nothing to undo" in command("undo", status=1).stderr


def test_a_removal_says_which_label(small, clips):
    walk = clips / "walk.bvh"
    small.tag(walk, set={"style": "old", "action": "stroll"}, add=["style", "a=b"])
    small.tag(walk, set={"action": "trip"}, frames=(5, 25))
    with pytest.raises(UsageError, match="both a keyword and a kind"):
        small.tag(walk, unset="style")
    small.tag(walk, unset=["=style", "action=TRIP", "a=b"])
    assert tags_by_name(small) == {"walk": ["action=stroll", "style=old"]}


def test_a_label_takes_the_spelling_that_others_have(small, clips):
    small.tag(clips / "walk.bvh", set={"performer": "McKay"})
    small.tag(clips / "run.bvh", set={"performer": "mCKAY"})
    assert tags_by_name(small) == {"walk": ["performer=McKay"], "run": ["performer=McKay"]}
    small.tag([clips / "walk.bvh", clips / "run.bvh"], set={"performer": "MCKAY"})
    assert tags_by_name(small) == {"walk": ["performer=MCKAY"], "run": ["performer=MCKAY"]}


DAMAGE = {
    "overwritten": lambda data: b"oops" * 999,
    "cut": lambda data: data[: len(data) // 2],
    "holed": lambda data: data[:8192] + bytes(len(data) - 8192),
    "emptied": lambda data: b"",
    "deleted": None,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_catalog_is_restored_with_its_last_change(small, clips, damage):
    small.tag(clips / "walk.bvh", set={"style": "old"})
    small.tag(clips / "run.bvh", add="trip", frames=(5, 25))
    expected = tags_by_name(small), small.history(), small.search(like=clips / "walk.bvh")
    catalog = small.path / "catalog.sqlite"
    catalog.write_bytes(DAMAGE[damage](catalog.read_bytes())) if DAMAGE[damage] else catalog.unlink()
    library = Library(small.path)
    with pytest.raises(MocapError, match="check --repair"):
        library.search("old")
    assert [problem.path for problem in library.check().problems] == [str(catalog)]
    assert library.check(repair=True).repaired
    assert (tags_by_name(library), library.history(), library.search(like=clips / "walk.bvh")) == expected
    assert library.check().problems == []


def test_a_damaged_backup_is_passed_over(small, clips):
    small.tag(clips / "walk.bvh", add="first")
    small.tag(clips / "walk.bvh", add="second")
    for path in (small.path / "catalog.sqlite", list_backups(small.path)[0]):
        path.write_bytes(b"oops" * 999)
    small.check(repair=True)
    assert tags_by_name(small) == {"walk": ["first"]}
    assert (small.path / "catalog-damaged.sqlite").read_bytes() == b"oops" * 999


def test_backups_roll(small, clips):
    (first,) = list_backups(small.path)
    for day in range(1, 20):
        shutil.copy(first, first.with_name(f"catalog_2020-01-{day:02}_120000.0_none.sqlite"))
    for number in range(5):
        small.tag(clips / "walk.bvh", add=f"word{number}")
    assert len(list_backups(small.path)) == backups.KEPT_LATEST + backups.KEPT_DAYS - 1


def test_a_new_catalog_never_pushes_out_the_backups_of_the_old_one(small, clips):
    small.tag(clips / "walk.bvh", add="hero")
    last = list_backups(small.path)[0]
    (small.path / "catalog.sqlite").unlink()
    heard = []
    library = Library(small.path, warn=heard.append)
    library.index(clips)
    for number in range(4):
        library.tag(clips / "run.bvh", set={"count": str(number)})
    assert any(str(last) in warning for warning in heard)
    library.import_tags(last)
    assert tags_by_name(library) == {"walk": ["hero"], "run": ["count=3"]}


def test_a_catalog_restored_over_a_rebuilt_index_never_reads_its_poses(small, clips, demo, tmp_path):
    small.tag(clips / "walk.bvh", add="hero")
    saved = (small.path / "catalog.sqlite").read_bytes()
    shutil.rmtree(small.path)
    small.index(sorted(demo.glob("*_sad_*_ben.bvh"), reverse=True))
    small.search("run")
    (small.path / "catalog.sqlite").write_bytes(saved)
    query = shutil.copy(clips / "walk.bvh", tmp_path / "query.bvh")
    with pytest.raises(MocapError, match="check --repair"):
        small.search(like=query)
    assert small.check().problems
    small.check(repair=True)
    assert (names(small.search(like=query, k=1)), tags_by_name(small)) == (["walk"], {"walk": ["hero"]})
    assert small.check().problems == []


def test_undoing_out_of_order_ends_where_the_changes_began(small, clips):
    for label in ("first", "second", "third"):
        small.tag(clips / "walk.bvh", set={"style": label})
    small.undo(2)
    small.undo()
    assert tags_by_name(small) == {"walk": ["style=first"]}


def test_only_setting_a_label_pins_it_and_that_can_be_undone(small, clips):
    def teach(label):
        (clips / "labels.csv").write_text(f"file,style\nwalk,{label}\nrun,{label}\n")
        small.teach(clips / "labels.csv")

    teach("old")
    small.export_csv("tags.csv")
    small.import_tags("tags.csv")
    small.tag([clips / "walk.bvh"], set={"style": "old"})
    teach("young")
    assert tags_by_name(small) == {"walk": ["style=old"], "run": ["style=young"]}
    small.undo()
    small.undo()
    teach("young")
    assert tags_by_name(small) == {"walk": ["style=young"], "run": ["style=young"]}
