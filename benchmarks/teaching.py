"""What taught taggers do with strangers, new clips and searches: `python -m benchmarks.teaching`."""

import argparse
import sys
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.corpus import Set, load_set, print_table, write_labels
from benchmarks.protocols import LABELS, SEARCHES, Row, mean_average_precision
from benchmarks.quality import Bench, gather, rankings, taught_label
from mocapstyle import Library
from mocapstyle.results import Tag

EXAMPLES = 3  # of each of two styles
DRAWS = {"xia": 3, "bandai1": 1}  # of the examples, for each pair of styles; xia has only four more clips of each
MIXES = (("xia", "hdm05"), ("xia", "cmu"), ("bandai1", "cmu"))  # a third of cmu is on the same rig as xia
NULL_FLOOR = 0.75
NAMED_FLOOR = 0.70


def _two_styles(data: Set, draws: int) -> list[np.ndarray]:
    """For every pair of styles, the clips that are taught, drawn at random."""
    random = np.random.default_rng(0)
    clips = [np.flatnonzero(data["style"] == style) for style in np.unique(data["style"])]
    return [
        np.concatenate([random.choice(own, EXAMPLES, replace=False) for own in pair])
        for pair in combinations(clips, 2)
        for _ in range(draws)
    ]


def _null_and_named(bench: Bench, data: Set, draws: int) -> list[float]:
    """The shares of the other styles' clips that are null, of those two styles' that are named, and of the clips
    beside the set, if there are any, that are null."""
    beside = [path for name in bench.beside for path in load_set(name).paths]
    null = []
    named = []
    beside_null = []
    for train in _two_styles(data, draws):
        with bench.taught(data, "style", train) as library:
            answers = {clip.path: taught_label(clip.tags["style"]) for clip in library.tag()}
        for clip in np.setdiff1d(np.arange(len(data.rows)), train):
            style = data.rows[clip]["style"]
            if style in data["style"][train]:
                named.append(answers[data.paths[clip]] == style)
            else:
                null.append(answers[data.paths[clip]] is None)
        beside_null += [answers[path] is None for path in beside]
    return [float(np.mean(each)) for each in (null, named, beside_null) if each]


def two_styles(bench: Bench) -> bool:
    rows = [(name, *_null_and_named(bench, load_set(name), draws)) for name, draws in DRAWS.items()]
    header = ("Set", f"Other styles null ({NULL_FLOOR:.2f})", f"Those two named ({NAMED_FLOOR:.2f})")
    print_table("Two styles taught from three clips each", header, rows)
    return all(null >= NULL_FLOOR and named >= NAMED_FLOOR for _, null, named in rows)


def mixed(bench: Bench) -> bool:
    rows = []
    for name, other in MIXES:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
            both = Bench(Path(folder), workers=bench.workers, beside=[other])
            rows.append((name, other, *_null_and_named(both, load_set(name), draws=1)))
    header = ("Set", "Indexed with", "Other styles null", "Those two named", "The other set null")
    print_table("The same in a mixed library", header, rows)
    return True


def strangers(bench: Bench) -> bool:
    """Each dancer in turn is left out of teaching, and two moods at a time of the others are held back."""
    data = load_set("dancedb")
    people = data["performer"]
    moods = data["mood"]
    rows = []
    for stranger in np.unique(people):
        null = []
        right = []
        for held in np.unique(moods).reshape(-1, 2):
            unseen = (people == stranger) | np.isin(moods, held)
            tags = bench.tags(data, "performer", np.flatnonzero(~unseen), np.flatnonzero(unseen))
            for tag, person in zip(tags, people[unseen], strict=True):
                (null if person == stranger else right).append(tag.label == (None if person == stranger else person))
        rows.append([stranger, float(np.mean(null)), float(np.mean(right))])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    print_table("A dancer who was never taught", ("Left out", "Their clips null", "Others' unseen clips right"), rows)
    return True


def _before_and_after(bench: Bench, row: Row, train: np.ndarray) -> list[float]:
    """The mean average precision among the clips that are not in `train`, before and after those are taught."""
    rest = np.setdiff1d(np.arange(len(row.data.rows)), train)
    part = Set(row.set, [row.data.rows[clip] for clip in rest])
    with bench.taught(row.data, row.label, train) as taught:
        likenesses = [rankings(library, row, rest)[np.ix_(rest, rest)] for library in (bench.library(row.data), taught)]
    return [mean_average_precision(row, likeness, part) for likeness in likenesses]


def searches(bench: Bench) -> bool:
    rows = []
    for row in (row for row in SEARCHES if row.task != "motion"):
        groups = row.data[row.hidden]
        half = np.flatnonzero(np.isin(groups, np.unique(groups)[::2]))
        rows.append([row.task, row.set, "half of the groups", *_before_and_after(bench, row, half)])
        if row.set == "xia":
            scores = np.mean([_before_and_after(bench, row, train) for train in _two_styles(row.data, 1)], axis=0)
            rows.append([row.task, row.set, "two styles, every pair", *scores.tolist()])
    print_table(
        "Search among unlabelled clips, when others are taught", ("By", "Set", "Taught", "Before", "After"), rows
    )
    return all(after >= before for *_, before, after in rows)


def outside(bench: Bench) -> bool:
    """The label rows, with an index that holds the taught clips and no others."""

    def tags(row: Row, train: np.ndarray, test: np.ndarray) -> list[Tag]:
        paths = np.array(row.data.paths)
        with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
            library = Library(Path(folder, "index"), device="cpu", workers=bench.workers)
            library.teach(write_labels(Path(folder, "labels.csv"), row.label, paths[train], row.data[row.label][train]))
            return [clip.tags[row.label] for clip in library.tag(paths[test].tolist())]

    rows = []
    for row in LABELS:
        answers = gather(row, partial(tags, row))
        rows.append([*row.title[1:], answers.macro_f1, answers.precision, answers.coverage])
    print_table("Clips that were not in the library", ("Set", "Label", "Hidden", "F1", "Precision", "Coverage"), rows)
    return True


TASKS = {"pairs": two_styles, "mixed": mixed, "strangers": strangers, "searches": searches, "outside": outside}


def main() -> None:
    """Each task prints its table, and says whether it is above its floors, if it has any."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        verdicts = [TASKS[name](bench) for name in args.only]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
