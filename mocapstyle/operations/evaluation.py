"""Score a tagger or a network on clips that it did not learn from. A clip is never on both sides of a split."""

from pathlib import Path

import numpy as np

from mocapstyle.choices import TrainingOptions
from mocapstyle.errors import MocapError
from mocapstyle.features.summaries import stack_summaries
from mocapstyle.models.embed import Embedder
from mocapstyle.models.model import read_model
from mocapstyle.operations.context import Context
from mocapstyle.operations.training import Labelled, fit_network, read_labelled, to_examples
from mocapstyle.results import Evaluation
from mocapstyle.tagging.rows import tidy
from mocapstyle.tagging.scoring import EXAMPLES_AXIS, Scored, cross_validate, f1_scores
from mocapstyle.tagging.tagger import deal_folds
from mocapstyle.training.charts import save_confusion, save_curves

MAX_FOLDS = 12
CLIP_FOLDS = 5


def _folds(data: Labelled, split: str) -> np.ndarray:
    if split == "clip":
        folds = deal_folds(data.truth, np.array(data.recordings)) % CLIP_FOLDS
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


def _score_tagger(context: Context, data: Labelled, folds: np.ndarray) -> Scored:
    embedder = Embedder(read_model())  # never the index's own model, which may have been trained on these very clips
    drafts = ((None, [embedder.draft(motion)]) for motion in data.motions)
    summaries = stack_summaries([vectors[0].summaries for _, vectors in embedder.stream(drafts)])
    return cross_validate(summaries, data.truth, data.recordings, folds, context.progress)


def _score_network(
    context: Context, data: Labelled, folds: np.ndarray, options: TrainingOptions, output: Path
) -> Scored:
    """One split only, as each takes a whole training."""
    examples = to_examples(data, options)
    is_held_out = folds % CLIP_FOLDS == 0
    train = examples.pick(np.flatnonzero(~is_held_out))
    test = examples.pick(np.flatnonzero(is_held_out))
    checkpoint = output / "network.checkpoint"
    classifier, history = fit_network(context, train, options, checkpoint, test)
    checkpoint.unlink()
    guesses = [logits.mean(axis=0).argmax() for logits in classifier.window_logits(test.images)]
    return Scored(test.truth, np.array(guesses), history)


def evaluate(
    context: Context, source: Path, kind: str, output: Path, split: str, network: TrainingOptions | None
) -> Evaluation:
    split = tidy(split).lower()
    data = read_labelled(context, source, kind, [] if split == "clip" else [split])
    folds = _folds(data, split)
    output.mkdir(parents=True, exist_ok=True)
    scored = _score_network(context, data, folds, network, output) if network else _score_tagger(context, data, folds)
    confusion = scored.confusion(len(data.classes))
    f1 = f1_scores(confusion)
    pictures = [output / "confusion.png", output / "learning-curves.png"]
    save_confusion(confusion, data.classes, f"{data.kind}, split by {split}", pictures[0])
    save_curves(scored.curve, "step" if network else EXAMPLES_AXIS, pictures[1])
    return Evaluation(
        data.kind,
        split,
        clips=len(scored.truth),
        accuracy=round(float((scored.truth == scored.guesses).mean()), 3),
        macro_f1=round(float(f1[confusion.any(axis=1)].mean()), 3),
        f1=dict(zip(data.classes, f1.round(3).tolist(), strict=True)),
        confusion=confusion.tolist(),
        pictures=[str(path.resolve()) for path in pictures],
    )
