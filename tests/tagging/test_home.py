"""Teaching in a library from several studios, whose habits differ by more than any two styles do."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mocapstyle import Library
from mocapstyle.demo.generate import make_take
from mocapstyle.demo.moves import ACTIONS, STYLES
from tests import takes
from tests.takes import Rigger, save

TAUGHT = ("neutral", "angry")
HABIT_DEGREES = 25


def with_habits(take):
    """Another studio's calibration: each joint below the hips' is turned by a fixed angle."""
    random = np.random.default_rng(0)
    rigger = Rigger(take)
    for name in filter(None, take.skeleton.names[1:]):
        rigger[name]["values"] = rigger[name]["values"] + random.uniform(-HABIT_DEGREES, HABIT_DEGREES, 3)
    return rigger.take()


def renamed(take):
    return takes.with_skeleton(take, names=tuple(name.replace("rig:", "") for name in take.skeleton.names))


def write_studio(folder, numbers, change=lambda take: take):
    Path(folder).mkdir()
    for style, action, number in product(STYLES, ACTIONS, numbers):
        save(change(make_take(action, style, seconds=2, take=number)), f"{folder}/{style}_{action}_{number}.bvh")


def teach(**examples):
    """The folder of each style's examples is given. The result is the note, and by folder each clip's style and tag."""
    library = Library("index")
    library.index(["ours", "theirs"])
    rows = [f"{folder}/{style}_{action}_0.bvh,{style}\n" for style, folder in examples.items() for action in ACTIONS]
    Path("moods.csv").write_text("file,mood\n" + "".join(rows[::2]))
    (outcome,) = library.teach("moods.csv").kinds
    answers = {"ours": [], "theirs": []}
    for clip in library.tag():
        if clip.tags["mood"].source == "taught":
            answers[Path(clip.path).parent.name].append((Path(clip.path).name.split("_")[0], clip.tags["mood"].label))
    return outcome.note, answers


def named_and_null(answers):
    named = np.mean([label == style for style, label in answers if style in TAUGHT])
    null = np.mean([label is None for style, label in answers if style not in TAUGHT])
    return named, null


@pytest.mark.parametrize("rig", [renamed, lambda take: take], ids=["on another rig", "on the same rig"])
def test_the_studio_of_the_examples_is_not_taken_for_their_style(rig):
    write_studio("ours", [0, 1], with_habits)
    write_studio("theirs", [2, 3, 4], rig)
    _, answers = teach(neutral="ours", angry="ours")
    assert min(named_and_null(answers["ours"])) > 0.85
    assert {label for _, label in answers["theirs"]} == {None}


def test_a_rig_that_differs_only_in_its_names_is_tagged_too():
    write_studio("ours", [0, 1])
    write_studio("theirs", [2, 3], renamed)
    note, answers = teach(neutral="ours", angry="ours")
    assert min(named_and_null(answers["theirs"])) > 0.85
    assert "rig" not in note


def test_teach_says_when_the_rig_alone_tells_the_examples_apart():
    write_studio("ours", [0])
    write_studio("theirs", [0], renamed)
    note, _ = teach(neutral="ours", angry="theirs")
    assert note.endswith("; no rig has examples of two labels, so the tagger may go by the rig")
