"""Labels stay with their recordings, whatever happens to the files."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.operations import indexing
from tests import takes
from tests.libraries import own_tags, swap, tags_by_name
from tests.takes import Rigger, names, save, trimmed

WALK = ["hero", "style=old"]


def walk_at(fps, seconds=6):
    return make_take("walk", "sad", "dora", replace(RIGS["game"], fps=fps), seconds)


@pytest.fixture
def tagged(small, clips):
    small.tag(clips / "walk.bvh", set={"style": "old"}, add="hero")
    return small


@pytest.fixture
def ranged(small, clips):
    small.tag(save(walk_at(120), clips / "take.bvh"), set={"event": "trip"}, frames=(400, 520))
    small.tag(clips / "take.bvh", add="hero")
    return small


def test_a_file_tagged_under_a_name_that_was_just_vacated(tagged, clips):
    (clips / "walk.bvh").rename(clips / "t2.bvh")
    new = save(make_take("kick", "sad"), clips / "walk.bvh")
    assert [own_tags(clip) for clip in tagged.tag([new, clips / "t2.bvh"])] == [[], WALK]
    assert own_tags(tagged.tag(new, add="new")[0]) == ["new"]
    for _ in ("before", "after"):
        assert tags_by_name(tagged) == {"t2": WALK, "walk": ["new"]}
        tagged.index()


def test_a_stranger_under_a_name_that_was_seen_empty_takes_nothing(tagged, clips, tmp_path):
    away = (clips / "walk.bvh").rename(tmp_path / "away")
    tagged.index()
    save(make_take("kick", "sad"), clips / "walk.bvh")
    tagged.index()
    assert tags_by_name(tagged) == {}
    away.rename(clips / "back.bvh")
    tagged.index()
    assert tags_by_name(tagged) == {"back": WALK}


def test_the_same_for_the_only_file_of_a_folder(small, clips, tmp_path):
    small.tag(save(make_take("walk", "sad"), clips / "day" / "t1.bvh"), add="hero")
    (clips / "day" / "t1.bvh").rename(tmp_path / "away")
    small.index()
    save(make_take("kick", "sad"), clips / "day" / "t1.bvh")
    small.index()
    assert tags_by_name(small) == {}
    (tmp_path / "away").rename(clips / "day" / "t2.bvh")
    small.index()
    assert tags_by_name(small) == {"t2": ["hero"]}


def test_an_overwritten_file_keeps_its_labels_until_the_old_content_turns_up(tagged, clips):
    tagged.tag(clips / "walk.bvh", set={"event": "trip"}, frames=(20, 50))
    old = (clips / "walk.bvh").read_bytes()
    save(make_take("kick", "sad"), clips / "walk.bvh")
    assert "event=trip on frames 20:50" in tagged.index().notes[0].reason
    assert (tags_by_name(tagged), tagged.info().labels) == ({"walk": WALK}, 3)
    tagged.tag(clips / "walk.bvh", set={"style": "young"})
    (clips / "found.bvh").write_bytes(old)
    tagged.index()
    assert tags_by_name(tagged) == {"walk": ["style=young"], "found": ["event=trip 20:50", *WALK]}


@pytest.mark.parametrize("move", [shutil.move, shutil.copy])
def test_a_known_recording_put_over_a_tagged_file_takes_nothing(tagged, clips, move):
    move(clips / "run.bvh", clips / "walk.bvh")
    tagged.index()
    assert (tags_by_name(tagged), tagged.info().missing) == ({}, [str(clips / "walk.bvh")])


@pytest.fixture
def quadruplets(small, clips):
    (clips / "set").mkdir()
    for name in "dbca":  # not in the order of the alphabet
        small.tag(shutil.copy(clips / "kick.bvh", clips / "set" / f"{name}.bvh"), set={"which": name}, add=name)
    (clips / "kick.bvh").unlink()
    small.index()
    return {name: [name, f"which={name}"] for name in "abcd"}


@pytest.mark.parametrize("way", ["renamed", "copied", "away and back"])
def test_among_identical_files_the_name_decides(small, clips, quadruplets, tmp_path, way):
    if way == "copied":
        shutil.copytree(clips / "set", clips / "new")
        small.index()
        shutil.rmtree(clips / "set")
    elif way == "away and back":
        (clips / "set").rename(tmp_path / "away")
        small.index()
        (tmp_path / "away").rename(clips / "new")
    else:
        (clips / "set").rename(clips / "new")
    small.index()
    assert tags_by_name(small, 2) == {f"new/{name}": tags for name, tags in quadruplets.items()}


def test_an_identical_file_that_is_away_for_a_while_comes_back_as_it_was(small, clips, quadruplets, tmp_path):
    (clips / "set" / "c.bvh").rename(tmp_path / "away")
    small.index()
    assert len(small.search("keyword:c")) == 1
    (tmp_path / "away").rename(clips / "set" / "c.bvh")
    small.index()
    assert tags_by_name(small) == quadruplets


def test_a_copy_takes_over_when_the_original_goes(tagged, clips):
    shutil.copy(clips / "walk.bvh", clips / "copy.bvh")
    tagged.index()
    assert tags_by_name(tagged) == {"walk": WALK}
    (clips / "walk.bvh").unlink()
    tagged.index()
    assert (tags_by_name(tagged), tagged.info().missing) == ({"copy": WALK}, [])


def test_index_new_then_forget_old(tagged, clips, tmp_path):
    tagged.index(shutil.copytree(clips, tmp_path / "new"))
    tagged.forget(clips)
    tagged.index()
    assert tags_by_name(tagged, 2) == {"new/walk": WALK}
    tagged.index(clips)
    assert tags_by_name(tagged, 2) == {"new/walk": WALK, "clips/walk": WALK}


def test_a_backup_indexed_while_the_drive_is_unplugged_does_not_strip_it(tagged, clips, tmp_path):
    shutil.copytree(clips, tmp_path / "backup")
    away = clips.rename(tmp_path / "away")
    tagged.index(tmp_path / "backup")
    away.rename(clips)
    tagged.index()
    assert tags_by_name(tagged, 2) == {"backup/walk": WALK, "clips/walk": WALK}


def cut_out(take, start, end):
    return takes.joined(trimmed(take, 0, start), trimmed(take, end, None))


@pytest.mark.parametrize("name", ["take", "renamed"])
@pytest.mark.parametrize(
    ("new", "frames"),
    [
        (lambda: walk_at(30), "100:130"),
        (lambda: walk_at(24), "80:104"),
        (lambda: trimmed(walk_at(120), 151, 650), "249:369"),
        (lambda: trimmed(walk_at(60), 33, None), "167:227"),
        (lambda: trimmed(walk_at(120), 0, 490), "400:490"),
        (lambda: walk_at(120, seconds=9), "400:520"),
        (lambda: takes.scaled(takes.turned(walk_at(120), 90), 0.01), "400:520"),
        (lambda: cut_out(walk_at(120), 60, 160), "300:420"),
    ],
    ids=["30 fps", "24 fps", "trimmed", "both", "range cut short", "longer", "turned", "middle cut out"],
)
def test_a_range_is_a_time_in_the_recording(ranged, clips, name, new, frames):
    (clips / "take.bvh").unlink()
    save(new(), clips / f"{name}.bvh")
    ranged.index()
    assert tags_by_name(ranged) == {name: [f"event=trip {frames}", "hero"]}


@pytest.mark.parametrize(
    ("new", "frames"),
    [(lambda: replace(walk_at(120), fps=60), "400:520"), (lambda: cut_out(walk_at(120), 560, 660), "400:520")],
    ids=["only the stated rate", "cut after it"],
)
def test_a_range_keeps_its_frames_if_they_are_the_same(ranged, clips, new, frames):
    save(new(), clips / "take.bvh")
    assert own_tags(ranged.tag(clips / "take.bvh")[0]) == [f"event=trip {frames}", "hero"]  # even before `index`
    ranged.index()
    assert tags_by_name(ranged) == {"take": [f"event=trip {frames}", "hero"]}


def test_a_range_that_was_trimmed_away_is_kept_aside_and_comes_back(ranged, clips):
    save(trimmed(walk_at(120), 0, 380), clips / "take.bvh")
    assert "kept aside" in ranged.index().notes[0].reason
    (clip,) = ranged.tag(clips / "take.bvh")
    assert (own_tags(clip), [(span.start, span.end) for span in clip.aside]) == (["hero"], [(400, 520)])
    assert ranged.search("event:trip") == []
    assert "trip" in ranged.export_csv()
    assert ranged.tag(clips / "take.bvh", unset="event", frames=(400, 520))[0].aside == []
    ranged.undo()
    save(walk_at(60), clips / "take.bvh")
    ranged.index()
    assert tags_by_name(ranged) == {"take": ["event=trip 200:260", "hero"]}


def test_a_file_put_back_to_an_earlier_version_has_the_latest_labels(ranged, clips):
    first = (clips / "take.bvh").read_bytes()
    ranged.tag(clips / "take.bvh", set={"style": "old"}, add="odd", frames=(401, 523))
    save(walk_at(30), clips / "take.bvh")
    ranged.tag(clips / "take.bvh", unset=["hero", "style"], add="later")
    (clips / "take.bvh").write_bytes(first)
    ranged.index()
    assert tags_by_name(ranged) == {"take": ["event=trip 400:520", "later", "odd 401:523"]}


def test_an_export_at_another_rate_that_was_indexed_first_takes_over(ranged, clips):
    ranged.index(save(walk_at(30), clips / "game" / "hero_walk.bvh"))
    (clips / "take.bvh").unlink()
    ranged.index()
    assert tags_by_name(ranged) == {"hero_walk": ["event=trip 100:130", "hero"]}


def test_a_clean_take_does_not_inherit_from_its_damaged_twin(small, clips):
    values = walk_at(30).values.copy()
    values[90:, 0] += 60
    small.index(save(walk_at(30), clips / "clean.bvh"))
    small.tag(save(takes.with_values(walk_at(30), values), clips / "damaged.bvh"), add="broken")
    (clips / "damaged.bvh").unlink()
    small.index()
    assert tags_by_name(small) == {}


def test_another_take_of_the_same_move_inherits_nothing(tagged, clips):
    (clips / "walk.bvh").unlink()
    for take in range(1, 6):
        save(make_take("walk", take=take), clips / f"walk{take}.bvh")
    tagged.index()
    assert tags_by_name(tagged) == {}


def couple(*parts):
    riggers = [Rigger(part) for part in parts]
    for number, rigger in enumerate(riggers):
        for node in rigger.nodes:
            node["name"] = node["name"] and f"p{number}{node['name']}"
    riggers[0].nodes += riggers[1].nodes
    return riggers[0].take()


def test_labels_follow_characters_that_change_order(small, clips):
    pair = make_take("walk", "sad"), make_take("kick", "proud")
    path = save(couple(*pair), clips / "two.bvh")
    small.tag(path, add="walker", character=0)
    small.tag(path, add="kicker", frames=(10, 40), character=1)
    save(couple(*reversed(pair)), path)
    small.index()
    assert tags_by_name(small) == {"two": ["kicker 10:40"], "two#1": ["walker"]}


@pytest.mark.parametrize("way", ["renamed", "copied over"])
def test_two_files_of_one_size_and_time_that_swap(tmp_path, way):
    paths = [
        save(make_take(action), tmp_path / "pair" / f"{name}.bvh") for name, action in (("a", "walk"), ("b", "kick"))
    ]
    size = max(path.stat().st_size for path in paths)
    data = [path.read_bytes().ljust(size) for path in paths]

    def write(contents):
        for path, each in zip(paths, contents, strict=True):
            path.write_bytes(each)
            os.utime(path, (1e9, 1e9))

    write(data)
    library = Library(tmp_path / "index")
    library.index(paths[0].parent)
    library.tag(paths[0], add="walker")
    swap(*paths) if way == "renamed" else write(reversed(data))
    assert (library.index().updated, tags_by_name(library)) == (2, {"b": ["walker"]})
    assert names(library.search(like=save(make_take("walk"), "query.bvh"), k=1)) == ["b"]


def test_labels_are_followed_after_an_interruption(ranged, clips, monkeypatch):
    def interrupt(context):
        raise KeyboardInterrupt

    save(walk_at(30), clips / "take.bvh")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing, "follow_labels", interrupt)
        ranged.index()
    assert "hero" in ranged.export_csv()
    ranged.index()
    assert tags_by_name(ranged) == {"take": ["event=trip 100:130", "hero"]}


def test_a_range_in_a_keyframed_loop_that_was_trimmed_has_no_one_place(small, clips):
    cycle = takes.in_place(trimmed(walk_at(30), 0, 40))
    loop = takes.with_values(cycle, np.tile(cycle.values, (6, 1)))
    small.tag(save(loop, clips / "loop.bvh"), add="third", frames=(80, 120))
    save(trimmed(loop, 45, 200), clips / "loop.bvh")
    small.index()
    (clip,) = small.tag(clips / "loop.bvh")
    assert (clip.ranges, len(clip.aside)) == ([], 1)


def test_a_file_that_is_backed_up_and_then_trimmed_keeps_its_labels(ranged, clips):
    shutil.copy(clips / "take.bvh", clips / "backup.bvh")
    save(trimmed(walk_at(120), 50, None), clips / "take.bvh")
    ranged.index()
    assert tags_by_name(ranged) == {"backup": ["event=trip 400:520", "hero"], "take": ["event=trip 350:470", "hero"]}


def test_a_trimmed_copy_moved_over_the_original_takes_over(ranged, clips):
    ranged.index(save(trimmed(walk_at(120), 350, None), clips / "cut.bvh"))
    (clips / "cut.bvh").replace(clips / "take.bvh")
    ranged.index()
    assert tags_by_name(ranged) == {"take": ["event=trip 50:170", "hero"]}


def test_each_part_of_a_split_take_gets_its_ranges(ranged, clips):
    ranged.tag(clips / "take.bvh", add="early", frames=(40, 160))
    save(trimmed(walk_at(120), 0, 300), clips / "take.bvh")
    save(trimmed(walk_at(120), 300, None), clips / "rest.bvh")
    ranged.index()
    assert tags_by_name(ranged) == {"take": ["early 40:160", "hero"], "rest": ["event=trip 100:220"]}


def test_a_range_whose_frames_were_replaced_by_other_motion_is_kept_aside(small, clips):
    def ending_in(action):
        return takes.joined(walk_at(30), make_take(action, seconds=2))

    small.tag(save(ending_in("kick"), clips / "take.bvh"), add="finale", frames=(180, 240))
    save(ending_in("run"), clips / "take.bvh")
    small.index()
    (clip,) = small.tag(clips / "take.bvh")
    assert (clip.ranges, len(clip.aside)) == ([], 1)


def test_a_take_saved_again_in_a_folder_that_has_moved(ranged, clips):
    moved = clips.rename(clips.with_name("moved"))
    save(walk_at(30), moved / "take.bvh")
    ranged.index(moved)
    assert tags_by_name(ranged, 2) == {"moved/take": ["event=trip 100:130", "hero"]}


def test_a_guest_that_the_user_sets_stays(small, clips, quadruplets, tmp_path):
    (clips / "set" / "c.bvh").rename(tmp_path / "away")
    small.index()
    small.tag(clips / "set", add="c")
    (tmp_path / "away").rename(clips / "set" / "c.bvh")
    small.index()
    assert len(small.search("keyword:c")) == 4


def test_the_labels_of_a_file_that_is_gone_can_be_removed(tagged, clips):
    (clips / "walk.bvh").unlink()
    tagged.index()
    assert tagged.tag(clips / "walk.bvh", unset=["hero", "style"]) == []
    assert (tagged.info().labels, tagged.info().missing) == (0, [])


@pytest.mark.parametrize("command", ["teach", "import_tags"])
def test_a_table_read_again_does_not_put_its_ranges_on_the_new_frames(small, clips, command):
    save(walk_at(120), clips / "take.bvh")
    (clips / "log.csv").write_text("file,move,in,out\ntake,spin,40,160\n")
    getattr(small, command)(clips / "log.csv")
    save(walk_at(30), clips / "take.bvh")
    assert "now on frames 10:40" in getattr(small, command)(clips / "log.csv").unmatched[0].reason
    assert tags_by_name(small) == {"take": ["move=spin 10:40"]}
