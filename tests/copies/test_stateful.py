"""Ordinary life in any order: no label is ever lost, or on another recording."""

import json
import shutil
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from mocapstyle import Library
from mocapstyle.demo.generate import RIGS, make_take
from tests.libraries import swap
from tests.takes import save, trimmed

RECORDINGS = [("walk", "sad"), ("walk", "proud"), ("kick", "sad"), ("run", "angry"), ("wave", "neutral")]
RANGE_SECONDS = (1.0, 1.5)


class Export(NamedTuple):
    """One way of saving a recording."""

    recording: int
    fps: int
    trim: float  # seconds from its start

    def frames(self):
        return tuple(round((time - self.trim) * self.fps) for time in RANGE_SECONDS)


@cache
def export_bytes(export):
    take = make_take(*RECORDINGS[export.recording], rig=replace(RIGS["game"], fps=export.fps), seconds=2.5)
    with tempfile.TemporaryDirectory() as folder:
        return save(trimmed(take, round(export.trim * export.fps), None), Path(folder, "take.bvh")).read_bytes()


names = st.sampled_from(["t1.bvh", "t2.bvh", "t3.bvh", "day/t1.bvh", "day/t2.bvh"])
exports = st.builds(Export, st.integers(0, len(RECORDINGS) - 1), st.sampled_from([30, 60]), st.sampled_from([0, 0.2]))
picks = st.integers(0, 99)


class Studio(RuleBasedStateMachine):
    """The model knows each file's recording, and each label's. Every label is a keyword of its own."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=".")).resolve()
        self.clips = self.folder / "clips"
        for place in (self.clips, self.clips / "day"):
            place.mkdir()
            (place / "notes.txt").touch()  # or an emptied folder would count as unplugged
        self.files = {}
        self.held = defaultdict(set)  # by name, the recordings that it has had since the last `index`
        self.overwriters = defaultdict(set)  # by recording, those that have been saved over it
        self.labels = {}  # each word's recording
        self.active = set()
        self.changes = []  # the words that each added, and removed
        self.exported = None
        for number, name in enumerate(["t1.bvh", "t2.bvh", "day/t1.bvh"]):
            self.save(name, Export(number, 30, 0))
        self.library = Library(self.folder / "index", device="cpu")
        self.library.index(self.clips)
        for pick in range(3):
            self.tag(pick, on_range=pick == 1)

    def _pick(self, pick):
        return sorted(self.files)[pick % len(self.files)]

    def _note(self, name, export):
        for earlier in self.held[name] - {export.recording}:
            self.overwriters[earlier].add(export.recording)
        self.held[name].add(export.recording)
        self.files[name] = export

    @rule(name=names, export=exports)
    def save(self, name, export):
        (self.clips / name).write_bytes(export_bytes(export))
        self._note(name, export)

    @rule(pick=picks, export=exports)
    def export_again(self, pick, export):
        name = self._pick(pick)
        self.save(name, export._replace(recording=self.files[name].recording))

    @rule(pick=picks, name=names)
    def copy(self, pick, name):
        self.save(name, self.files[self._pick(pick)])

    @rule(pick=picks, name=names)
    def rename(self, pick, name):
        old = self._pick(pick)
        (self.clips / old).replace(self.clips / name)
        self._note(name, self.files.pop(old))

    @rule(pick=picks, other=picks)
    def swap(self, pick, other):
        pair = {self._pick(pick), self._pick(other)}
        if len(pair) == 2:
            swap(*(self.clips / name for name in pair))
            for name, export in zip(pair, [self.files[name] for name in pair][::-1], strict=True):
                self._note(name, export)

    @precondition(lambda self: len(self.files) > 1)
    @rule(pick=picks)
    def delete(self, pick):
        name = self._pick(pick)
        (self.clips / name).unlink()
        del self.files[name]

    @rule(pick=picks, on_range=st.booleans())
    def tag(self, pick, on_range):
        name = self._pick(pick)
        word = f"word{len(self.labels)}"
        self.library.tag(self.clips / name, add=word, frames=self.files[name].frames() if on_range else None)
        self.labels[word] = self.files[name].recording
        self.active.add(word)
        self.changes.append(({word}, set()))

    @rule(pick=picks)
    def untag(self, pick):
        self.index()
        present = {export.recording for export in self.files.values()}
        if words := sorted(word for word in self.active if self.labels[word] in present):
            word = words[pick % len(words)]
            self.library.tag(self.clips, unset=word)
            self.active.remove(word)
            self.changes.append((set(), {word}))

    @precondition(lambda self: self.changes)
    @rule()
    def undo(self):
        self.library.undo()
        added, removed = self.changes.pop()
        self.active = self.active - added | removed

    @rule(form=st.sampled_from(["csv", "json"]))
    def export(self, form):
        path = self.folder / f"tags.{form}"
        getattr(self.library, f"export_{form}")(path)
        self.exported = path, set(self.active)

    @precondition(lambda self: self.exported)
    @rule()
    def import_(self):
        path, words = self.exported
        count = len(self.library.history())
        self.library.import_tags(path)
        if len(self.library.history()) > count:
            self.changes.append((words - self.active, set()))
        self.active |= words

    @rule()
    def move_to_a_new_index(self):
        self.index()
        self.library.export_csv(path := self.folder / "moved.csv")
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        library = Library(self.folder / "new", device="cpu")
        library.index(self.clips)
        library.import_tags(path)
        path.unlink()
        self._check(library)

    @rule()
    def index(self):
        self.library.index()
        self.held = defaultdict(set, {name: {export.recording} for name, export in self.files.items()})
        self._check(self.library)

    def _may_borrow(self, lender):
        found = set(self.overwriters[lender])
        for _ in RECORDINGS:
            found = found.union(*(self.overwriters[each] for each in found))
        return found

    def _check(self, library):
        present = {export.recording for export in self.files.values()}
        shown = set()
        kept = set()
        for clip in json.loads(library.export_json())["clips"]:
            words = {*clip["keywords"], *(span["label"] for span in clip["ranges"])}
            kept |= words
            if not clip["facts"]:
                continue
            export = self.files[Path(clip["path"]).relative_to(self.clips).as_posix()]
            shown |= {word for word in words if self.labels[word] == export.recording}
            assert words <= self.active
            for word in clip["keywords"]:
                own = self.labels[word]
                assert own == export.recording or (own not in present and export.recording in self._may_borrow(own))
            for span in clip["ranges"]:
                assert (self.labels[span["label"]], (span["start"], span["end"])) == (export.recording, export.frames())
        assert shown == {word for word in self.active if self.labels[word] in present}
        assert self.active <= kept

    def teardown(self):
        self.index()
        shutil.rmtree(self.folder)


def test_no_label_is_lost_or_misplaced():
    run_state_machine_as_test(Studio, settings=settings(max_examples=30, stateful_step_count=25))
