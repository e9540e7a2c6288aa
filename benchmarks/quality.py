"""Every label and search protocol, through `Library` with its defaults: `python -m benchmarks.quality`."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import baselines
from benchmarks.corpus import Set, corpus, load_set, print_table, write_labels
from benchmarks.protocols import LABELS, MEAN_FLOOR, SEARCHES, Row, folds, mean_average_precision
from mocapstyle import Library
from mocapstyle.results import Tag

TASKS = ("labels", "motion", "style", "performer", "strangers", "taught")


class Bench:
    """An index of each set, with no labels in it."""

    def __init__(self, scratch: Path, model: Path | None = None, workers: int | None = None) -> None:
        self.scratch = scratch
        self.model = model
        self.workers = workers

    def library(self, data: Set) -> Library:
        library = Library(self.scratch / data.name, device="cpu", workers=self.workers)
        if not library.path.exists():
            library.index(corpus() / data.name, model=self.model)
        return library

    @contextmanager
    def taught(self, data: Set, kind: str, train: np.ndarray) -> Iterator[Library]:
        """A copy that knows the labels of `train`. Taggers are fitted to labelled clips alone."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            library = Library(shutil.copytree(self.library(data).path, Path(folder, "index")), workers=self.workers)
            library.teach(
                write_labels(Path(folder, "labels.csv"), kind, np.array(data.paths)[train], data[kind][train])
            )
            yield library

    def tags(self, data: Set, kind: str, train: np.ndarray, test: np.ndarray) -> list[Tag]:
        with self.taught(data, kind, train) as library:
            return [clip.tags[kind] for clip in library.tag([data.paths[clip] for clip in test])]

    def score(self, row: Row) -> float:
        if row.task == "labels":
            return macro_f1(row, lambda train, test: [tag.guess for tag in self.tags(row.data, row.label, train, test)])
        return mean_average_precision(row, rankings(self.library(row.data), row))


def rankings(library: Library, row: Row, queries: np.ndarray | None = None) -> np.ndarray:
    paths = row.data.paths
    place = {path: number for number, path in enumerate(paths)}
    likeness = np.full((len(paths), len(paths)), -np.inf)
    for query in range(len(paths)) if queries is None else queries:
        for rank, hit in enumerate(library.search(like=paths[query], by=row.task, k=len(paths))):
            likeness[query, place[hit.path]] = -rank
    return likeness


def macro_f1(row: Row, predict: Callable[[np.ndarray, np.ndarray], object]) -> float:
    pairs = [(row.data[row.label][test], predict(train, test)) for train, test in folds(row)]
    return float(f1_score(*(np.concatenate(side) for side in zip(*pairs, strict=True)), average="macro"))


def baseline_scores(row: Row, imagenet: bool) -> list[float | str]:
    """ImageNet, DTW, statistics, whitened."""
    data = row.data

    def score(features: np.ndarray) -> float:
        if row.task == "labels":
            return macro_f1(row, lambda train, test: baselines.logistic(features, data[row.label], train, test))
        return mean_average_precision(row, baselines.cosines(features))

    first = score(baselines.imagenet(data)) if imagenet else ""
    plain = score(baselines.statistics(data))
    if row.task == "labels":
        return [first, "", plain, ""]
    whitened = baselines.cosines(baselines.statistics(data), whitened=True)
    return [
        first,
        mean_average_precision(row, baselines.dtw_likeness(data)),
        plain,
        mean_average_precision(row, whitened),
    ]


def strangers(bench: Bench) -> None:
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
    print_table(
        "A dancer who was never taught",
        ("Left out", "Their clips null (0.70)", "Others' unseen clips right (0.90)"),
        rows,
    )


def taught_search(bench: Bench) -> None:
    """Teach on half of the groups, and search among the other half only."""
    rows = []
    for row in (row for row in SEARCHES if row.task != "motion"):
        groups = row.data[row.hidden]
        known = np.isin(groups, np.unique(groups)[::2])
        rest = np.flatnonzero(~known)
        part = Set(row.set, [row.data.rows[clip] for clip in rest])
        with bench.taught(row.data, row.label, np.flatnonzero(known)) as taught:
            likenesses = [
                rankings(library, row, rest)[np.ix_(rest, rest)] for library in (bench.library(row.data), taught)
            ]
        rows.append([row.task, row.set, *(mean_average_precision(row, likeness, part) for likeness in likenesses)])
    print_table(
        "Search among unlabelled clips, before and after teaching others", ("By", "Set", "Before", "After"), rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--imagenet", action="store_true", help="add the ImageNet baseline, which downloads weights")
    parser.add_argument("--no-baselines", action="store_true")
    parser.add_argument("--model", type=Path, help="score this encoder instead of the shipped one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.model)
        table = []
        scores = []
        for row in [row for row in LABELS + SEARCHES if row.task in args.only]:
            others = [""] * 4 if args.no_baselines else baseline_scores(row, args.imagenet)
            score = bench.score(row)
            verdict = "met" if round(score, 3) >= row.target else "above floor" if score >= row.floor else "BELOW FLOOR"
            table.append([*row.title, *others, score, row.floor, f"{row.target:.2f}", verdict])
            scores.append(score)
            print(*row.title, f"{score:.3f}", file=sys.stderr)
        if len(scores) == len(LABELS + SEARCHES):
            mean = float(np.mean(scores))
            verdict = "above floor" if mean >= MEAN_FLOOR else "BELOW FLOOR"
            table.append(["mean", *[""] * 7, mean, MEAN_FLOOR, "", verdict])
        header = (
            "Task",
            "Set",
            "Label",
            "Hidden",
            "ImageNet",
            "DTW",
            "Statistics",
            "Whitened",
            "mocapstyle",
            "Floor",
            "Target",
            "",
        )
        print_table("Macro F1 for labels, mean average precision for searches", header, table)
        for task, run in (("strangers", strangers), ("taught", taught_search)):
            if task in args.only:
                run(bench)
    sys.exit(any(line[-1] == "BELOW FLOOR" for line in table))


if __name__ == "__main__":
    main()
