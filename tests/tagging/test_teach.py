import shutil
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library, MocapError
from mocapstyle.demo.generate import make_take
from mocapstyle.demo.moves import ACTIONS, STYLES
from mocapstyle.tagging.pattern import Pattern
from mocapstyle.tagging.table import read_table
from tests.takes import joined, names, save, with_skeleton

CLEAN = "file,style,start,end\nwalk.bvh,old man,,\nsub/run.bvh,sad,10,40\n"


def rows(text, encoding="utf-8"):
    Path("labels.csv").write_bytes(text.encode(encoding))
    return [row[:4] for row in read_table(Path("labels.csv"))]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("file,style", " File , STYLE "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My labels,,,\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("old man", '"old\u00a0 man"').replace(",10,", ', "10.0", ').replace("\n", ",,\n"),
        CLEAN.replace("man,,", "man") + CLEAN.splitlines()[0],
    ],
)
def test_a_table_as_spreadsheets_save_it(text):
    assert rows(text) == [("walk.bvh", {"style": "old man"}, None, None), ("sub/run.bvh", {"style": "sad"}, 10, 40)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,style\na,b", "no column named 'file'"),
        ("file,style,Style\na,b,c", "two columns"),
        ("file,style\na,old, tired", "line 2: more cells"),
        (CLEAN.replace("40", "1.200"), "line 3: end is '1.200'"),
        ('file,style\na.bvh,"old\nb.bvh,sad\n', "never closed"),
        ("file\na", "no labels"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(text, message):
    with pytest.raises(MocapError, match=message):
        rows(text, "cp1252")


def test_paths_as_people_write_them(small, clips):
    (clips / "sub").mkdir()
    (clips / "run.bvh").rename(clips / "sub" / "run.bvh")
    written = [
        "WALK.BVH",
        "sub\\run.bvh",
        "D:\\mocap\\kick.bvh",
        "./wave",
        str(clips / "squat.bvh"),
        "other/punch.bvh",
        "nothing.bvh",
    ]
    (clips / "labels.csv").write_text(
        "file,team\n" + "".join(f"{path},{('Red', 'blue', 'RED')[n % 3]}\n" for n, path in enumerate(written))
    )
    report = small.teach(clips / "labels.csv")
    assert [each.path for each in report.unmatched] == written[-2:]
    assert report.kinds[0].examples == {"Red": 3, "blue": 2}


def test_conflicting_rows_teach_nothing(small, clips):
    (clips / "labels.csv").write_text("file,style\nrun.bvh,old\nwalk.bvh,old\nwalk.bvh,young\n")
    with pytest.raises(MocapError, match=r"line 4.*line 3"):
        small.teach(clips / "labels.csv")
    assert small.info().labels == 0


def test_patterns():
    pattern = Pattern("{who}/{style}_{action}_*")
    found, others = (pattern.rows(path, [""]) for path in ("/x/Ann/sad_walk_01_b.BVH", "/x/Ann/odd.bvh"))
    assert (found[0].labels, others) == ({"who": "Ann", "style": "sad", "action": "walk"}, [])


def test_taught_kinds_are_named_on_new_clips(library):
    report = library.teach(pattern="synthetic_{style}_{action}_{performer}")
    assert [(each.kind, each.accuracy > 0.95) for each in report.kinds] == [
        ("action", True),
        ("performer", True),
        ("style", True),
    ]
    (clip,) = library.tag(save(make_take("kick", "proud", "ben", take=5), "sad_walk_ada.bvh"))
    assert [(clip.tags[kind].label, clip.tags[kind].source) for kind in ("action", "style", "performer")] == [
        (each, "taught") for each in ("kick", "proud", "ben")
    ]
    assert library.tag(save(make_take("kick", "proud", "dora"), "new.bvh"))[0].tags["performer"].label is None
    assert all("_ben" in name for name in names(library.search(like="sad_walk_ada.bvh", by="performer", k=15)))


def test_two_examples_of_each_are_enough_and_need_no_index(demo, tmp_path):
    chosen = [(f"{demo}/synthetic_{style}_{action}_ada.bvh", style) for style in STYLES for action in ("walk", "wave")]
    Path("few.csv").write_text("file,style\n" + "".join(f"{path},{style}\n" for path, style in chosen))
    library = Library(tmp_path / "new")
    library.teach("few.csv")
    tags = [(clip.tags["style"].label, clip.path) for clip in library.tag(sorted(demo.glob("*_ada.bvh")))]
    assert sum(f"_{label}_" in path for label, path in tags) >= 18


def test_an_accuracy_on_few_examples_comes_with_a_caution(library, demo):
    chosen = [
        (f"{demo}/synthetic_{style}_walk_{who}.bvh", style) for style in ("sad", "proud") for who in ("ada", "ben")
    ]
    Path("few.csv").write_text("file,style\n" + "".join(f"{path},{style}\n" for path, style in chosen))
    assert "on 4 examples says little" in library.teach("few.csv").kinds[0].note
    assert [each.note for each in library.teach(pattern="synthetic_{style}_*").kinds] == [""]


def test_bone_lengths_change_no_prediction(library, demo):
    library.teach(demo / "labels.csv")
    for number, action in enumerate(ACTIONS):
        take = make_take(action, "sad", "cleo", take=3)
        factors = np.random.default_rng(number).uniform(0.8, 1.25, (len(take.skeleton.names), 1))
        plain, changed = library.tag(
            [save(take, "a.bvh"), save(with_skeleton(take, offsets=take.skeleton.offsets * factors), "b.bvh")]
        )
        assert {kind: tag.label for kind, tag in plain.tags.items()} == {
            kind: tag.label for kind, tag in changed.tags.items()
        }


def test_a_timeline_and_teaching_by_ranges(small):
    plan = [("walk", 6), ("wave", 5), ("walk", 4), ("wave", 5)]
    save(joined(*(make_take(action, seconds=seconds, take=n) for n, (action, seconds) in enumerate(plan))), "long.bvh")
    Path("ranges.csv").write_text(
        "file,start,end,move\nlong,0,180,step\nlong,180,330,greet\nlong,330,450,step\nlong,450,,greet\nlong,700,800,x\n"
    )
    report = small.teach("ranges.csv")
    assert (report.kinds[0].accuracy, "lie beyond" in report.unmatched[0].reason) == (None, True)
    (clip,) = small.tag(
        save(joined(make_take("wave", seconds=8, take=9), make_take("walk", seconds=8, take=9)), "new.bvh"),
        timeline=True,
    )
    spans = [span for span in clip.timeline if span.kind == "move" and span.label]
    assert [span.label for span in spans] == ["greet", "step"]
    assert (spans[0].start, spans[0].end, spans[1].end) == (0, pytest.approx(240, abs=50), 480)


def test_users_tags_outrank_predictions_and_feed_teach(library, demo):
    sad, proud = (sorted(demo.glob(f"*_{style}_*_ada.bvh")) for style in ("sad", "proud"))
    library.tag(sad, set={"Style": "sneaky"}, add=["hero", "two words"])
    (clip,) = library.tag(proud[0], set={"style": "bold"})
    assert (clip.tags["style"].label, clip.tags["style"].source, clip.tags["style"].confidence) == ("bold", "user", 1)
    assert len(library.search('style:sneaky hero keyword:"two words"')) == 6
    library.tag(proud, set={"style": "Bold"})
    assert library.teach().kinds[0].examples == {"Bold": 6, "sneaky": 6}
    assert library.tag(demo / "synthetic_sad_run_ben.bvh")[0].tags["style"].guess == "sneaky"
    (clip,) = library.tag(sad[0], unset=["style", "hero"])
    assert (clip.tags["style"].source, clip.keywords) == ("taught", ["two words"])


def test_a_tag_on_a_range(small, clips):
    small.tag(clips / "walk.bvh", set={"event": "trip"}, frames=(20, 50))
    assert [(hit.start, hit.end) for hit in small.search("event:trip")] == [(20, 50)]
    with pytest.raises(MocapError, match="lie beyond"):
        small.tag(clips, set={"event": "fall"}, frames=(0, 100))
    assert small.tag(clips / "walk.bvh", unset="event", frames=(20, 50))[0].ranges == []
    assert small.info().labels == 0


@pytest.mark.parametrize("form", ["tags.csv", "tags.json", "sidecars"])
def test_an_export_restores_users_tags_and_no_others(small, clips, tmp_path, form):
    small.tag(clips / "walk.bvh", set={"style": "=SUM(A1)", "note": '\'@a, "b"; é'}, add=["-x", "a, b"])
    small.tag(clips / "walk.bvh", set={"style": "+limp"}, add="slip", frames=(5, 25))
    (before,) = small.tag(clips / "walk.bvh")
    {"tags.csv": small.export_csv, "tags.json": small.export_json, "sidecars": lambda _: small.export_sidecars()}[form](
        form
    )
    if form == "tags.csv":
        assert ",'=SUM(A1)," in Path(form).read_text(encoding="utf-8")
    moved = Path(shutil.move(clips, tmp_path / "elsewhere"))
    if form != "sidecars":
        (moved / "walk.bvh").rename(moved / "renamed.bvh")
    fresh = Library(tmp_path / "fresh")
    fresh.index(moved)
    assert fresh.import_tags(moved if form == "sidecars" else form).labels == fresh.info().labels == 6
    (after,) = [clip for clip in fresh.tag() if clip.keywords]
    assert (after.tags, after.keywords, after.ranges) == (before.tags, before.keywords, before.ranges)


def test_teaching_again_follows_the_table_but_keeps_corrections(small, clips):
    (clips / "labels.csv").write_text("file,style\nwalk,OLD\nrun,OLD\n")
    small.teach(clips / "labels.csv")
    small.tag(clips / "walk.bvh", set={"style": "limping"})
    (clips / "labels.csv").write_text("file,style\nwalk,old\nrun,young\nkick,old\n")
    report = small.teach(clips / "labels.csv")
    assert report.kinds[0].examples == {"limping": 1, "old": 1, "young": 1}
    assert "keeps the style 'limping'" in report.unmatched[0].reason


def test_an_export_replaces_only_an_earlier_export(small):
    Path("mine.csv").write_text(CLEAN)
    with pytest.raises(MocapError, match="not an earlier export"):
        small.export_csv("mine.csv")
    assert Path("mine.csv").read_text() == CLEAN
    assert small.export_csv("tags.csv") == small.export_csv("tags.csv")
    assert small.export_json("tags.json") == small.export_json("tags.json")
