"""Tags out of an index and back in. No export destroys one, and no import puts one on other motion."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import RIGS, make_take
from tests.libraries import contents, swap, tags_by_name
from tests.takes import save, trimmed

FORMS = ["tags.csv", "tags.json", "clips"]  # the last stands for sidecars
BOTH = {"walk": ["style=old", "walker"], "run": ["runner", "style=young"]}


def export(library, form):
    if form == "clips":
        return library.export_sidecars()
    return library.export_csv(form) if form.endswith("csv") else library.export_json(form)


@pytest.fixture
def tagged(small, clips):
    small.tag(clips / "walk.bvh", set={"style": "old"}, add="walker")
    small.tag(clips / "run.bvh", set={"style": "young"}, add="runner")
    return small


@pytest.fixture
def fresh(clips):
    def make():
        library = Library("fresh")
        library.index(clips)
        return library

    return make


def rewrite(path, change, encoding="utf-8-sig"):
    """As a spreadsheet would, with semicolons."""
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        rows = change(list(csv.DictReader(stream)))
    with Path(path).open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])


def edit_cell(path, name, column, value, encoding="utf-8-sig"):
    rewrite(
        path, lambda rows: [row | {column: value} if Path(row["file"]).stem == name else row for row in rows], encoding
    )


@pytest.mark.parametrize("form", FORMS)
def test_an_export_from_a_new_index_spares_the_tags_of_an_earlier_one(tagged, fresh, clips, form):
    export(tagged, form)
    (clips / "run.bvh").rename("away")
    library = fresh()
    if form == "clips":
        before = contents(clips)[clips / "walk.bvh.mocapstyle.json"]
        assert export(library, form) == 4
        assert contents(clips)[clips / "walk.bvh.mocapstyle.json"] == before
    else:
        with pytest.raises(MocapError, match="`mocapstyle import` it first"):
            export(library, form)
    assert len(library.import_tags(form).unmatched) == 2
    export(library, form)
    Path("away").rename(clips / "run.bvh")
    library.index()
    last = Library("last")
    last.import_tags(form)
    assert tags_by_name(library) == tags_by_name(last) == BOTH


@pytest.mark.parametrize("form", FORMS)
def test_an_export_replaces_one_whose_tags_were_since_changed_here(tagged, clips, form):
    tagged.tag(clips / "walk.bvh", add="trip", frames=(20, 60))
    export(tagged, form)
    save(make_take("walk", rig=replace(RIGS["game"], fps=24)), clips / "walk.bvh")
    tagged.tag(clips / "walk.bvh", set={"style": "new"}, unset="walker")
    export(tagged, form)
    last = Library("last")
    last.import_tags(form)
    assert tags_by_name(last)["walk"] == ["style=new", "trip 8:24"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("exported", ["before", "after"])
@pytest.mark.parametrize("is_run_tagged", [True, False])
def test_a_file_moved_over_another_gets_only_its_own_tags(tagged, fresh, clips, form, exported, is_run_tagged):
    if not is_run_tagged:
        tagged.undo()
    export(tagged, form)
    (clips / "run.bvh").replace(clips / "walk.bvh")
    tagged.index()
    if exported == "after":
        export(tagged, form)
    for library in (tagged, fresh()):
        library.import_tags(form)
        assert tags_by_name(library) == ({"walk": BOTH["run"]} if is_run_tagged else {})


@pytest.mark.parametrize("form", FORMS)
def test_files_swapped_since_the_export(tagged, clips, form):
    export(tagged, form)
    swap(clips / "walk.bvh", clips / "run.bvh")
    library = Library("new")
    library.import_tags(form)
    assert tags_by_name(library) == {"walk": BOTH["run"], "run": BOTH["walk"]}


def test_a_stranger_under_the_name_of_a_file_that_was_gone(tagged, fresh, clips):
    (clips / "walk.bvh").unlink()
    tagged.index()
    tagged.export_csv("tags.csv")
    save(make_take("kick", "sad"), clips / "walk.bvh")
    library = fresh()
    library.import_tags("tags.csv")
    assert tags_by_name(library) == {"run": BOTH["run"]}


def test_a_file_saved_again_since_the_export(tagged, fresh, clips):
    tagged.tag(clips / "walk.bvh", add="trip", frames=(20, 60))
    tagged.export_csv("tags.csv")
    tagged.tag(clips / "walk.bvh", unset=["trip", "walker"])
    save(make_take("walk"), clips / "walk.bvh")
    tagged.import_tags("tags.csv")
    assert tags_by_name(tagged)["walk"] == ["style=old", "trip 10:30", "walker"]
    library = fresh()  # which never had the poses that those frames refer to
    assert "trip on frames 20:60 is kept" in library.import_tags("tags.csv").unmatched[0].reason
    assert tags_by_name(library) == BOTH


@pytest.mark.parametrize("name", ["two\nlines", "return\rhere", 'a,"b".bvh\nrun', " spaced "])
def test_any_file_name_comes_back(small, fresh, clips, name):
    small.tag((clips / "walk.bvh").rename(clips / f"{name}.bvh"), add="hero")
    small.export_csv("tags.csv")
    small.export_csv("tags.csv")
    library = fresh()
    assert library.import_tags("tags.csv").unmatched == []
    assert tags_by_name(library) == {name: ["hero"]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_corrected_prediction_is_the_users_tag(tagged, encoding):
    tagged.export_csv("tags.csv")
    edit_cell("tags.csv", "kick", "action", "coup de pied levé", encoding)
    with pytest.raises(MocapError, match="coup de pied levé"):
        tagged.export_csv("tags.csv")
    tagged.import_tags("tags.csv")
    assert tags_by_name(tagged) == BOTH | {"kick": ["action=coup de pied levé"]}
    tagged.export_csv("tags.csv")


def test_a_prediction_corrected_in_json(tagged):
    data = json.loads(tagged.export_json())
    next(clip for clip in data["clips"] if clip["path"].endswith("kick.bvh"))["tags"]["action"]["label"] = "punt"
    Path("tags.json").write_text(json.dumps(data, indent=2))
    tagged.import_tags("tags.json")
    assert tags_by_name(tagged)["kick"] == ["action=punt"]


def test_an_old_export_does_not_replace_a_later_tag_but_an_edited_cell_does(tagged, clips):
    tagged.export_csv("tags.csv")
    tagged.tag([clips / "walk.bvh", clips / "run.bvh"], set={"style": "later"})
    edit_cell("tags.csv", "run", "style", "edited")
    (kept,) = tagged.import_tags("tags.csv").unmatched
    assert "keeps style=later" in kept.reason
    assert tags_by_name(tagged) == {"walk": ["style=later", "walker"], "run": ["runner", "style=edited"]}
    tagged.undo()
    assert tags_by_name(tagged)["run"] == ["runner", "style=later"]


def test_a_kind_called_take(small, fresh, clips):
    small.tag(clips / "walk.bvh", set={"take": "3"})
    small.export_csv("tags.csv")
    library = fresh()
    library.import_tags("tags.csv")
    assert tags_by_name(library) == {"walk": ["take=3"]}


def test_a_page_replaces_only_an_earlier_page(small):
    hits = small.search("walk")
    Path("mine.html").write_text("<p>notes")
    with pytest.raises(MocapError, match="not an earlier page"):
        small.save_page(hits, "mine.html")
    for title in ("first", "second"):
        small.save_page(hits, "page.html", title)
    assert (Path("mine.html").read_text(), "second" in Path("page.html").read_text()) == ("<p>notes", True)


def test_a_range_is_saved_only_from_the_motion_that_was_found(small, clips):
    hits = small.search("name:walk")
    (clips / "walk.bvh").rename(clips / "renamed.bvh")
    shutil.copy(clips / "run.bvh", clips / "walk.bvh")
    with pytest.raises(MocapError, match="as it was indexed"):
        small.save(hits, "cuts")
    small.index()
    assert small.search(like=small.save(hits, "cuts")[0], k=1)[0].path == str(clips / "renamed.bvh")


def test_a_saved_range_has_the_corrected_frame_rate(small, clips):
    (small.path / "rigs.toml").write_text(f"[{small.inspect(clips / 'walk.bvh').rig}]\nfps = 120\n")
    small.index()
    assert Library("none").inspect(small.save(small.search("name:walk"), "cuts")[0]).fps == 120


@pytest.mark.parametrize("form", FORMS[:2])
def test_identical_files_that_are_absent_keep_their_own_tags(small, clips, form):
    for name in "ab":
        small.tag(shutil.copy(clips / "kick.bvh", clips / f"{name}.bvh"), set={"which": name})
    export(small, form)
    clips.rename("away")
    library = Library("new")
    library.import_tags(form)
    library.index(Path("away").rename(clips))
    assert tags_by_name(library) == {"a": ["which=a"], "b": ["which=b"]}


@pytest.mark.parametrize("form", FORMS)
def test_a_range_that_a_trim_has_made_the_whole_clip(small, fresh, clips, form):
    take = make_take("walk", "sad", seconds=6)
    small.tag(save(take, clips / "take.bvh"), set={"style": "old"})
    small.tag(clips / "take.bvh", set={"style": "limp"}, frames=(30, 150))
    save(trimmed(take, 30, 150), clips / "take.bvh")
    small.index()
    export(small, form)
    library = fresh()
    library.import_tags(form)
    assert tags_by_name(library) == {"take": ["style=limp 0:120", "style=old"]}
    library.tag(clips / "take.bvh", unset="style=limp", frames=(0, 120))
    assert tags_by_name(library) == {"take": ["style=old"]}


@pytest.mark.parametrize("form", FORMS[:2])
@pytest.mark.parametrize("is_back_first", [False, True])
def test_a_loan_stays_a_loan_through_an_export(tagged, fresh, clips, form, is_back_first):
    old = (clips / "walk.bvh").read_bytes()
    save(make_take("kick", "sad"), clips / "walk.bvh")
    tagged.index()
    export(tagged, form)
    if is_back_first:
        (clips / "found.bvh").write_bytes(old)
    library = fresh()
    library.import_tags(form)
    assert is_back_first or tags_by_name(library) == BOTH
    (clips / "found.bvh").write_bytes(old)
    for each in (library, tagged):
        each.index()
        each.import_tags(form)
        assert tags_by_name(each) == {"found": BOTH["walk"], "run": BOTH["run"]}


def test_an_edit_counts_once_even_if_it_is_an_earlier_label(tagged, clips):
    tagged.tag(clips / "walk.bvh", set={"style": "new"})
    tagged.export_csv("tags.csv")
    edit_cell("tags.csv", "walk", "style", "old")
    with pytest.raises(MocapError, match="'old'"):
        tagged.export_csv("tags.csv")
    tagged.import_tags("tags.csv")
    assert tags_by_name(tagged) == BOTH
    tagged.tag(clips / "walk.bvh", set={"style": "newest"})
    assert "keeps style=newest" in tagged.import_tags("tags.csv").unmatched[0].reason
    tagged.export_csv("tags.csv")


@pytest.mark.parametrize("digest", ["copied", "blank"])
def test_a_row_that_is_copied_and_given_another_file_means_that_file(small, clips, digest):
    small.tag(clips / "walk.bvh", set={"event": "trip"}, frames=(20, 60))
    small.export_csv("tags.csv")
    typed = {"file": "kick.bvh", "event": "step", "start": "10"} | ({"#digest": ""} if digest == "blank" else {})
    rewrite("tags.csv", lambda rows: [*rows, next(row for row in rows if row["start"]) | typed])
    small.import_tags("tags.csv")
    assert tags_by_name(small) == {"walk": ["event=trip 20:60"], "kick": ["event=step 10:60"]}
    small.export_csv("tags.csv")


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"event": "fall"}, "event=fall 10:30"), ({"end": ""}, "event=trip 10:30"), ({"start": "99"}, "event=trip 10:30")],
)
def test_a_range_edited_in_an_export_of_an_earlier_version(small, clips, change, expected):
    small.tag(clips / "walk.bvh", set={"event": "trip"}, frames=(20, 60))
    small.export_csv("tags.csv")
    save(make_take("walk"), clips / "walk.bvh")
    rewrite("tags.csv", lambda rows: [row | change if row["start"] else row for row in rows])
    assert len(small.import_tags("tags.csv").unmatched) == ("event" not in change)
    assert (tags_by_name(small), small.info().labels) == ({"walk": [expected]}, 1)
