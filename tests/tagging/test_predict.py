"""Taught labels beside stock ones."""

from pathlib import Path

import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import make_take
from tests.takes import joined, save


def actions(library):
    return {Path(clip.path).stem: (clip.tags["action"].label, clip.tags["action"].source) for clip in library.tag()}


def test_four_ranges_do_not_rename_the_library_and_their_tagger_goes_with_them(library, demo):
    before = actions(library)
    marked = {"stumble": ["sad_walk_ada", "proud_walk_ben"], "turn": ["angry_run_ada", "neutral_run_cleo"]}
    paths = {label: [demo / f"synthetic_{name}.bvh" for name in own] for label, own in marked.items()}
    for label, own in paths.items():
        library.tag(own, set={"action": label}, frames=(10, 50))
    assert library.teach().kinds[0].examples == {"stumble": 2, "turn": 2}
    renamed = {name for name, (label, _) in actions(library).items() if label != before[name][0]}
    assert len(renamed) <= 2, renamed
    library.tag([*paths["stumble"], *paths["turn"]], unset="action")
    assert (actions(Library(library.path)), library.info().taught) == (before, [])
    library.undo()
    assert library.info().taught == ["action"]


def test_a_range_names_the_clips_that_are_like_it_and_no_others(library):
    before = actions(library)
    for number, (action, label) in enumerate([("squat", "duck"), ("wave", "greet")] * 2):
        take = joined(make_take("walk", seconds=6, take=number), make_take(action, take=number + 1))
        library.tag(save(take, f"long{number}.bvh"), set={"action": label}, frames=(180, 270))
    library.teach()
    after = actions(library)
    for name in before:
        if "squat" not in name and "wave" not in name:
            assert after[name][0] == before[name][0], name
    assert after["synthetic_neutral_squat_ada"] == ("duck", "taught")
    assert after["synthetic_neutral_wave_ada"] == ("greet", "taught")


@pytest.mark.parametrize("is_replaced", [True, False])
def test_a_tagger_never_outlives_a_label_but_learns_new_ones_only_when_the_index_changes(library, demo, is_replaced):
    known = [path for path in sorted(demo.glob("*.bvh")) if is_replaced or "_sad_" not in path.name]
    Path("labels.csv").write_text("file,mood\n" + "".join(f"{path},{path.stem.split('_')[1]}\n" for path in known))
    library.teach("labels.csv")
    library.tag(sorted(demo.glob("*_sad_*.bvh")), set={"mood": "blue"})
    query = save(make_take("walk", "sad", "dora"), "query.bvh")
    assert (Library(library.path).tag(query)[0].tags["mood"].guess == "blue") == is_replaced
    library.index(query)
    assert Library(library.path).tag(query)[0].tags["mood"].guess == "blue"
