"""Results stay as pinned, unless a change means to alter them: see `pin.py`."""

import json
import shutil
from contextlib import chdir

import pytest

from mocapstyle import Library
from mocapstyle.models.model import read_model
from tests.golden.pin import ANSWERS, SEARCHES, changed_vectors, present_answers

PINNED = json.loads(ANSWERS.read_text())
TOLERANCE = 0.005
FIRST_HITS = 10  # of the 16 pinned; near ties may change places at the end of the list


@pytest.fixture(scope="module")
def answers(indexed, demo, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("golden")):
        return present_answers(Library(shutil.copytree(indexed.path, "index"), device="cpu"), demo)


def test_vectors_change_only_with_the_features_version():
    assert PINNED["model"] == read_model().id, "pin the new vectors: python -m tests.golden.pin"
    assert changed_vectors() == [], "raise FEATURES_VERSION, so that indexes embed their poses again"


@pytest.mark.parametrize("search", SEARCHES)
def test_hits(answers, search):
    pinned, present = PINNED["hits"][search], answers["hits"][search]
    for name in list(pinned)[:FIRST_HITS]:
        assert present.get(name) == pytest.approx(pinned[name], abs=TOLERANCE), name
    assert set(list(present)[:FIRST_HITS]) <= set(pinned)


def test_tags_and_facts(answers):
    assert answers["tags"].keys() == PINNED["tags"].keys()
    for name, pinned in PINNED["tags"].items():
        present = answers["tags"][name]
        for fact, value in pinned["facts"].items():
            expected = pytest.approx(value, abs=TOLERANCE, rel=1e-3) if isinstance(value, float) else value
            assert present["facts"][fact] == expected, (name, fact)
        for kind, (guess, confidence) in pinned["guesses"].items():
            assert present["guesses"][kind] == [guess, pytest.approx(confidence, abs=TOLERANCE)], (name, kind)
