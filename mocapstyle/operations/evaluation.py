"""Score a tagger or a network on clips that it did not learn from. A clip is never on both sides of a split."""

from pathlib import Path

import numpy as np

from mocapstyle.choices import TrainingOptions
from mocapstyle.errors import MocapError
from mocapstyle.models.embed import Embedder, Summaries, pick, stack_summaries
from mocapstyle.models.model import read_model
from mocapstyle.operations.context import Context
from mocapstyle.operations.training import Labelled, fit_network, read_labelled, to_examples
from mocapstyle.results import Evaluation
from mocapstyle.tagging.rows import tidy
from mocapstyle.tagging.tagger import deal_folds, fit_tagger
from mocapstyle.training.charts import save_confusion, save_curves

MAX_FOLDS = 12
Curve = list[dict[str, float]]


def _folds(data: Labelled, split: str) -> np.ndarray:
    if split == "clip":
        folds = deal_folds(data.truth, np.array(data.recordings)) % 5
    else:
        if blank := [row.where for row in data.rows if split not in row.labels]:
            raise MocapError(f"{blank[0]}: {split} is blank, so the clip belongs to no group; fill it in")
        folds = np.unique([row.labels[split].casefold() for row in data.rows], return_inverse=True)[1] % MAX_FOLDS
        seen: dict[str, int] = {}
        for row, recording, fold in zip(data.rows, data.recordings, folds, strict=True):
            if seen.setdefault(recording, fold) != fold:
                raise MocapError(
                    f"{row.where}: one recording has two values of {split}, and would be on both sides; split by clip"
                )
    if split == data.kind or not folds.any() or any(len(set(data.truth[folds != fold])) < 2 for fold in set(folds)):
        raise MocapError(
            f"leaving out one {split} at a time leaves too little to learn from; add clips or split another way"
        )
    return folds


def _tagger_guesses(data: Labelled, summaries: Summaries, train: np.ndarray) -> np.ndarray:
    tagger = fit_tagger(
        pick(summaries, train), [str(each) for each in data.truth[train]], [data.recordings[row] for row in train]
    )
    return np.array(tagger.classes, int)[tagger.guess(summaries).best]


def _score_tagger(context: Context, data: Labelled, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray, Curve]:
    embedder = Embedder(read_model())  # never the index's own model, which may have been trained on these very clips
    drafts = ((None, [embedder.draft(motion)]) for motion in data.motions)
    summaries = stack_summaries([vectors[0].summaries for _, vectors in embedder.stream(drafts)])
    order, curve, guesses = np.random.default_rng(0).permutation(len(folds)), [], np.zeros_like(data.truth)
    most = int(np.bincount(data.truth).max())
    counts = sorted({min(count, most) for count in (2, 4, 8, 16, 32, most)})
    for done, count in enumerate(counts, start=1):
        seen = []
        for fold in np.unique(folds):
            rest = order[folds[order] != fold]
            train = np.concatenate([rest[data.truth[rest] == each][:count] for each in range(len(data.classes))])
            everything = _tagger_guesses(data, summaries, train)
            guesses[folds == fold] = everything[folds == fold]
            seen.append((everything[train] == data.truth[train]).mean())
        curve.append(
            {"examples of each label": count, "training": np.mean(seen), "held out": (guesses == data.truth).mean()}
        )
        context.progress("Evaluating", done, len(counts))
    return data.truth, guesses, curve


def _score_network(
    context: Context, data: Labelled, folds: np.ndarray, options: TrainingOptions, output: Path
) -> tuple[np.ndarray, np.ndarray, Curve]:
    """One split only, as each takes a whole training."""
    examples, held = to_examples(data, options), folds % 5 == 0
    train, test, checkpoint = (
        examples.pick(np.flatnonzero(~held)),
        examples.pick(np.flatnonzero(held)),
        output / "network.checkpoint",
    )
    classifier, history = fit_network(context, train, options, checkpoint, test)
    checkpoint.unlink()
    return (
        test.truth,
        np.array([logits.mean(axis=0).argmax() for logits in classifier.window_logits(test.images)]),
        history,
    )


def evaluate(
    context: Context, source: Path, kind: str, output: Path, split: str, network: TrainingOptions | None
) -> Evaluation:
    split = tidy(split).lower()
    data = read_labelled(context, source, kind, [] if split == "clip" else [split])
    folds = _folds(data, split)
    output.mkdir(parents=True, exist_ok=True)
    truth, guesses, curve = (
        _score_network(context, data, folds, network, output) if network else _score_tagger(context, data, folds)
    )
    counts = np.zeros((len(data.classes),) * 2, int)
    np.add.at(counts, (truth, guesses), 1)
    f1 = 2 * counts.diagonal() / np.maximum(counts.sum(axis=0) + counts.sum(axis=1), 1)
    pictures = [output / "confusion.png", output / "learning-curves.png"]
    save_confusion(counts, data.classes, f"{data.kind}, split by {split}", pictures[0])
    save_curves(curve, "step" if network else "examples of each label", pictures[1])
    return Evaluation(
        data.kind,
        split,
        len(truth),
        round(float((truth == guesses).mean()), 3),
        round(float(f1[counts.any(axis=1)].mean()), 3),
        dict(zip(data.classes, f1.round(3).tolist(), strict=True)),
        counts.tolist(),
        [str(path.resolve()) for path in pictures],
    )
