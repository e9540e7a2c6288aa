"""Teaching in a library from several studios, whose habits differ by more than any two styles do."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import make_take
from mocapstyle.demo.moves import ACTIONS, STYLES
from tests.takes import Rigger, renamed, save

TAUGHT = ("neutral", "angry")
HABIT_DEGREES = 25


def with_habits(take):
    """Another studio's calibration: each joint below the hips' is turned by a fixed angle."""
    random = np.random.default_rng(0)
    rigger = Rigger(take)
    for name in filter(None, take.skeleton.names[1:]):
        rigger[name]["values"] = rigger[name]["values"] + random.uniform(-HABIT_DEGREES, HABIT_DEGREES, 3)
    return rigger.take()


def write_studio(folder, numbers, change=lambda take: take):
    Path(folder).mkdir()
    for style, action, number in product(STYLES, ACTIONS, numbers):
        save(change(make_take(action, style, seconds=2, take=number)), f"{folder}/{style}_{action}_{number}.bvh")


def teach():
    """Teach the styles from examples in `ours`. By folder, it gives each other clip's style and its tag."""
    library = Library("index")
    library.index(["ours", "theirs"])
    rows = [f"ours/{style}_{action}_0.bvh,{style}\n" for style in TAUGHT for action in ACTIONS]
    Path("moods.csv").write_text("file,mood\n" + "".join(rows[::2]))
    library.teach("moods.csv")
    answers = {"ours": [], "theirs": []}
    for clip in library.tag():
        if clip.tags["mood"].source == "taught":
            answers[Path(clip.path).parent.name].append((Path(clip.path).name.split("_")[0], clip.tags["mood"].label))
    return answers


def named_and_null(answers):
    named = np.mean([label == style for style, label in answers if style in TAUGHT])
    null = np.mean([label is None for style, label in answers if style not in TAUGHT])
    return named, null


@pytest.mark.parametrize("rig", [renamed, lambda take: take], ids=["on another rig", "on the same rig"])
def test_the_studio_of_the_examples_is_not_taken_for_their_style(rig):
    write_studio("ours", [0, 1], with_habits)
    write_studio("theirs", [2, 3, 4], rig)
    answers = teach()
    assert min(named_and_null(answers["ours"])) > 0.85
    assert {label for _, label in answers["theirs"]} == {None}


def test_a_rig_that_differs_only_in_its_names_is_tagged_too():
    write_studio("ours", [0, 1])
    write_studio("theirs", [2, 3], renamed)
    answers = teach()
    assert min(named_and_null(answers["theirs"])) > 0.85


def test_a_taught_action_is_given_in_every_studio():
    write_studio("ours", [0])
    write_studio("theirs", [1], renamed)
    library = Library("index")
    library.index(["ours", "theirs"])
    names = {"wave": "greet", "squat": "duck"}
    rows = [f"ours/{style}_{action}_0.bvh,{name}\n" for style in STYLES for action, name in names.items()]
    Path("moves.csv").write_text("file,action\n" + "".join(rows))
    library.teach("moves.csv")
    assert {clip.tags["action"].label for clip in library.tag(sorted(Path("theirs").glob("*_wave_*")))} == {"greet"}


@pytest.mark.parametrize(("angry_from", "is_warned"), [("theirs", True), ("ours", False)])
def test_teach_says_when_the_rig_alone_tells_the_examples_apart(angry_from, is_warned):
    examples = [("ours", "neutral")] * 2 + [(angry_from, "angry")] * 2 + [("ours", "sad")]  # the last is not learnt
    rows = []
    for number, (studio, style) in enumerate(examples):
        take = make_take("walk", style, take=number)
        rows.append(f"{save(renamed(with_habits(take)) if studio == 'theirs' else take, f'{number}.bvh')},{style}\n")
    Path("moods.csv").write_text("file,mood\n" + "".join(rows))
    note = Library("index").teach("moods.csv").kinds[0].note
    assert note.endswith("; no rig has examples of two labels, so the tagger may go by the rig") == is_warned


def test_real_styles_do_not_leak_from_a_small_home_into_small_studios(corpus):
    styles = ("angry", "old", "proud")
    home = [path for style in (*styles, "happy") for path in sorted((corpus / "bandai1").glob(f"*_{style}_*"))[:9]]
    others = [path for name in ("hdm05", "accad", "xia") for path in sorted((corpus / name).glob("*.bvh"))[::9]]
    library = Library("index")
    library.index([*home, *others])
    rows = [f"{path},{path.stem.split('_')[-2]}\n" for path in home[: 9 * len(styles) : 3]]
    Path("moods.csv").write_text("file,mood\n" + "".join(rows))
    assert library.teach("moods.csv").kinds[0].labelled >= 10
    assert np.mean([clip.tags["mood"].label is None for clip in library.tag(others)]) > 0.95
