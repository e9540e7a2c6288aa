"""Teaching against the library's unlabelled clips."""

from pathlib import Path

import numpy as np
import pytest

from mocapstyle.demo.generate import make_take
from mocapstyle.features.summaries import pick
from mocapstyle.models.manner import ANCHOR_SUMMARIES
from mocapstyle.search.manner import with_labels
from mocapstyle.tagging.background import Background
from mocapstyle.tagging.home import make_home
from mocapstyle.tagging.tagger import fit_tagger
from tests.takes import save


@pytest.fixture(scope="module")
def everything(indexed):
    """The demo's background, and each clip's style, action and performer."""
    snapshot = indexed._context.view().snapshot
    labels = np.array([Path(clip.path).stem.split("_")[1:] for clip in snapshot.clips]).T
    return Background(snapshot.summaries(snapshot.clips, ANCHOR_SUMMARIES)), *labels


def fit(background, labels, is_example):
    rows = np.flatnonzero(is_example)
    unlabelled = np.flatnonzero(~is_example).tolist()
    library = make_home(background, unlabelled)
    return fit_tagger(pick(background.summaries, rows), labels[rows], rows, library, library)


def test_two_styles_are_named_in_other_actions_and_the_others_are_null(everything):
    background, styles, actions, _ = everything
    is_taught = np.isin(styles, ["sad", "proud"])
    is_example = is_taught & np.isin(actions, ["walk", "wave", "kick"])
    guesses = fit(background, styles, is_example).guess(background.summaries)
    is_named = guesses.sure & (np.array(guesses.classes)[guesses.best] == styles)
    assert is_named[is_taught & ~is_example].mean() > 0.85
    assert guesses.sure[~is_taught].mean() < 0.15


def test_styles_taught_on_one_performer_are_named_on_the_others(everything):
    background, styles, _, performers = everything
    is_taught = np.isin(styles, ["sad", "proud"])
    guesses = fit(background, styles, is_taught & (performers == "ada")).guess(background.summaries)
    is_named = guesses.sure & (np.array(guesses.classes)[guesses.best] == styles)
    assert is_named[is_taught & (performers != "ada")].mean() > 0.85


def test_the_labels_decide_whether_the_action_is_taken_out(everything):
    background, styles, actions, performers = everything
    aspects = [fit(background, labels, performers == "ada").aspect for labels in (styles, actions)]
    assert aspects == ["manner", "action"]


def test_accuracy_counts_a_withheld_answer_as_wrong(everything, monkeypatch):
    background, styles, _, performers = everything
    assert fit(background, styles, performers == "ada").accuracy > 0.9
    monkeypatch.setattr("mocapstyle.tagging.tagger.SURE", 1.01)
    assert fit(background, styles, performers == "ada").accuracy == 0


def test_strangers_are_ranked_as_before_teaching(everything):
    background, styles, _, _ = everything
    is_taught = np.isin(styles, ["sad", "proud"])
    strangers = pick(background.summaries, ~is_taught)
    before = background.space("style").embed(strangers)
    after = with_labels(before, fit(background, styles, is_taught), strangers)
    assert np.linalg.norm(after, axis=1) == pytest.approx(1, abs=1e-4)
    assert np.abs(after @ after.T - before @ before.T).mean() < 0.02


@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [0, 40]])
def test_a_library_of_next_to_nothing_still_gives_directions(everything, rows):
    summaries = everything[0].summaries
    embedded = Background(pick(summaries, np.array(rows))).space("style").embed(summaries)
    assert np.linalg.norm(embedded, axis=1) == pytest.approx(1, abs=1e-4)


def test_teach_says_how_many_other_clips_it_labelled(library, demo):
    examples = [(path, style) for style in ("sad", "proud") for path in demo.glob(f"*_{style}_wa*.bvh")]
    Path("two.csv").write_text("file,mood\n" + "".join(f"{path},{style}\n" for path, style in examples))
    (outcome,) = library.teach("two.csv").kinds
    tags = [clip.tags["mood"] for clip in library.tag() if clip.tags["mood"].source == "taught"]
    given = sum(tag.label is not None for tag in tags)
    assert (outcome.labelled, outcome.withheld) == (given, 60 - given)
    assert given == pytest.approx(24, abs=5)


def test_a_new_clip_that_is_no_anchor_refits_no_tagger(library, demo, monkeypatch):
    monkeypatch.setattr("mocapstyle.tagging.background.MAX_ANCHORS", 4)  # as in a large library
    library.teach(demo / "labels.csv", kinds=["style"])
    before = set(library.path.glob("derived/*tagger*"))
    library.index(save(make_take("squat", "sad", "dora"), "new.bvh"))
    assert len(before) == 1
    assert set(library.path.glob("derived/*tagger*")) == before
