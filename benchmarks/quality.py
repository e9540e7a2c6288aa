"""Every label and search protocol, through `Library` with its defaults: `python -m benchmarks.quality`."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import baselines
from benchmarks.corpus import Set, corpus, print_table, write_labels
from benchmarks.protocols import LABELS, MEAN_FLOOR, SEARCHES, Row, folds, mean_average_precision
from mocapstyle import Library
from mocapstyle.results import Tag

TASKS = ("labels", "motion", "style", "performer")


class Bench:
    """An index of each set, with no labels in it. Each also holds the sets that are named in `beside`."""

    def __init__(
        self, scratch: Path, model: Path | None = None, workers: int | None = None, beside: Sequence[str] = ()
    ) -> None:
        self.scratch = scratch
        self.model = model
        self.workers = workers
        self.beside = beside

    def library(self, data: Set) -> Library:
        library = Library(self.scratch / data.name, device="cpu", workers=self.workers)
        if not library.path.exists():
            library.index([corpus() / name for name in (data.name, *self.beside)], model=self.model)
        return library

    @contextmanager
    def taught(self, data: Set, kind: str, train: np.ndarray) -> Iterator[Library]:
        """A copy that knows the labels of `train`. The other clips are in it too, unlabelled."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            library = Library(shutil.copytree(self.library(data).path, Path(folder, "index")), workers=self.workers)
            library.teach(
                write_labels(Path(folder, "labels.csv"), kind, np.array(data.paths)[train], data[kind][train])
            )
            yield library

    def tags(self, data: Set, kind: str, train: np.ndarray, test: np.ndarray) -> list[Tag]:
        with self.taught(data, kind, train) as library:
            return [clip.tags[kind] for clip in library.tag([data.paths[clip] for clip in test])]

    def label_row(self, row: Row) -> "Answers":
        """What `tag` says of each clip when its group is left out of teaching."""
        return gather(row, lambda train, test: self.tags(row.data, row.label, train, test))

    def score(self, row: Row) -> float:
        if row.task == "labels":
            return self.label_row(row).macro_f1
        return mean_average_precision(row, rankings(self.library(row.data), row))


class Answers(NamedTuple):
    truth: np.ndarray  # (clips,)
    guesses: np.ndarray  # (clips,)
    is_given: np.ndarray  # (clips,)

    @property
    def macro_f1(self) -> float:
        return float(f1_score(self.truth, self.guesses, average="macro"))

    @property
    def precision(self) -> float:
        return float((self.truth == self.guesses)[self.is_given].mean())

    @property
    def coverage(self) -> float:
        return float(self.is_given.mean())


def taught_label(tag: Tag) -> str | None:
    """A clip that fits no taught label may keep a stock one, which is no answer of the taught tagger."""
    return tag.label if tag.source == "taught" else None


def gather(row: Row, tags: Callable[[np.ndarray, np.ndarray], list[Tag]]) -> Answers:
    """From the `tags` of the clips to score, given those to learn from, for each of the row's folds."""
    pairs = [
        pair for train, test in folds(row) for pair in zip(row.data[row.label][test], tags(train, test), strict=True)
    ]
    answers = [(truth, tag.guess, taught_label(tag) is not None) for truth, tag in pairs]
    return Answers(*map(np.array, zip(*answers, strict=True)))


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
            answers = bench.label_row(row) if row.task == "labels" else None
            score = answers.macro_f1 if answers else bench.score(row)
            given = f"{answers.precision:.2f} at {answers.coverage:.2f}" if answers else ""
            verdict = "met" if round(score, 3) >= row.target else "above floor" if score >= row.floor else "BELOW FLOOR"
            table.append([*row.title, *others, score, given, row.floor, f"{row.target:.2f}", verdict])
            scores.append(score)
            print(*row.title, f"{score:.3f}", file=sys.stderr)
        if len(scores) == len(LABELS + SEARCHES):
            mean = float(np.mean(scores))
            verdict = "above floor" if mean >= MEAN_FLOOR else "BELOW FLOOR"
            table.append(["mean", *[""] * 7, mean, "", MEAN_FLOOR, "", verdict])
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
            "Precision at coverage",
            "Floor",
            "Target",
            "",
        )
        print_table("Macro F1 for labels, mean average precision for searches", header, table)
    sys.exit(any(line[-1] == "BELOW FLOOR" for line in table))


if __name__ == "__main__":
    main()
