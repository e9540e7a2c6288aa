"""Train the stock taggers and the gait LSTM: `python -m mocapstyle.training.stock CORPUS`."""

import argparse
import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from mocapstyle.demo.generate import make_take
from mocapstyle.demo.moves import PERFORMERS
from mocapstyle.demo.moves import STYLES as DEMO_STYLES
from mocapstyle.gait.typical import PHASES, has_gait, whole_cycles
from mocapstyle.models.embed import Summaries, hand_made, pick, stack_summaries
from mocapstyle.motion.motion import Motion
from mocapstyle.rig.load import load_characters, take_to_characters
from mocapstyle.store.arrays import write_records
from mocapstyle.tagging.stock import EMOTIONS, STOCK, Stock, action_features, emotion_features, style_features
from mocapstyle.training.emotion_gait import gaits_to_summaries
from mocapstyle.training.gait import deep_features, fit_forest, fit_lstms
from mocapstyle.training.vocabulary import actions_of, style_of

SETS = ("cmu", "accad", "hdm05", "dancedb", "xia", "bandai1", "bandai2")


@dataclass(frozen=True, eq=False)
class Source:
    """Labelled examples from one set. An empty label says nothing."""

    name: str
    summaries: Summaries
    styles: np.ndarray
    actions: list[set[str]]


def _source(name: str, motions: Sequence[Motion], rows: Sequence[dict[str, str]]) -> Source:
    actions = [actions_of(row) for row in rows]
    # Sets with no style labels are everyday motion: their plain actions show what neutral looks like on other rigs.
    plain = [
        name in ("cmu", "accad", "hdm05") and len(each) == 1 and each <= {"walk", "run", "jump", "kick", "punch"}
        for each in actions
    ]
    styles = np.array([style_of(row) or "neutral" * is_plain for row, is_plain in zip(rows, plain, strict=True)])
    summaries = [hand_made(motion) for motion in (*motions, *(motion.mirrored() for motion in motions))]
    return Source(name, stack_summaries(summaries), np.tile(styles, 2), actions * 2)


def read_sources(corpus: Path) -> list[Source]:
    """Each BVH set, followed by its mirror image; generated actions; and the Emotion-Gait walks."""
    sources = []
    for name in SETS:
        with (corpus / name / "labels.csv").open(encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table))
        sources.append(_source(name, [load_characters(corpus / name / row["file"])[0].motion for row in rows], rows))
    made = list(product(("squat", "wave", "kick", "punch"), DEMO_STYLES, PERFORMERS))
    takes = (make_take(*each, seconds=2 + number % 3) for number, each in enumerate(made))
    sources.append(
        _source(
            "generated",
            [take_to_characters(take, {})[0].motion for take in takes],
            [{"action": each[0]} for each in made],
        )
    )
    with np.load(corpus / "emotion-gait" / "gaits.npz") as gaits:
        summaries = gaits_to_summaries(gaits["positions"], gaits["length"], gaits["source"])
        return [*sources, Source("emotion-gait", summaries, gaits["emotion"], [])]


def _gather(parts: Sequence[tuple[Source, np.ndarray]]) -> tuple[Summaries, np.ndarray, np.ndarray]:
    """The labelled examples, weighted so that classes count equally and no set drowns a smaller one."""
    names = set.intersection(*(set(source.summaries) for source, _ in parts))
    summaries = {name: np.concatenate([source.summaries[name] for source, _ in parts]) for name in names}
    labels = np.concatenate([labels for _, labels in parts])
    origins = np.concatenate([[source.name] * len(labels) for source, labels in parts])
    summaries, origins, labels = pick(summaries, labels != ""), origins[labels != ""], labels[labels != ""]
    _, group, sizes = np.unique(np.char.add(labels, origins), return_inverse=True, return_counts=True)
    weights = sizes[group] ** -0.75
    weights[origins == "transferred"] *= 3
    for label in set(labels):
        weights[labels == label] /= weights[labels == label].sum()
    return summaries, labels, weights / weights.mean()


def _transferred(walks: Sequence[tuple[Source, np.ndarray]], count: int = 300) -> Source:
    """Walks that add one set's departure from its own neutral to another set's neutral walk.

    Only neutral walks come from many rigs. Without these, an unfamiliar rig would itself be taken for an emotion.
    """
    random = np.random.default_rng(0)
    bases: list[np.ndarray] = []
    departures: dict[str, list[np.ndarray]] = {emotion: [] for emotion in EMOTIONS}
    for source, labels in walks:
        values = np.hstack([source.summaries["cycle"], source.summaries["affective"]])
        labels = np.where([each == {"walk"} for each in source.actions] or True, labels, "")
        if (neutral := labels == "neutral").any():
            bases += [values[neutral]] * bool(source.actions)
            for emotion in set(labels.tolist()) - {""}:
                departures[emotion].append(values[labels == emotion] - values[neutral].mean(axis=0))

    def draw(sets: list[np.ndarray]) -> np.ndarray:
        return np.stack([random.choice(sets[each]) for each in random.integers(len(sets), size=count)])

    made = np.concatenate(
        [draw(bases) + draw(departures[emotion]) * random.uniform(0.7, 1.3, (count, 1)) for emotion in EMOTIONS]
    )
    cycle, affective = np.split(made.astype(np.float32), [walks[0][0].summaries["cycle"].shape[1]], axis=1)
    return Source("transferred", {"cycle": cycle, "affective": affective}, np.repeat(EMOTIONS, count), [])


def train_stock(sources: Sequence[Source]) -> Stock:
    clips = [source for source in sources if source.actions]
    walks = []
    for source in sources:
        steady = source.summaries["facts"][:, -1] > 0.2 if source.actions else has_gait(source.summaries)
        walks.append((source, np.where(steady & np.isin(source.styles, EMOTIONS), source.styles, "")))
    made = _transferred(walks)
    summaries, labels, weights = _gather([*walks, (made, made.styles)])
    cycles = whole_cycles(summaries).reshape(len(labels), PHASES, -1)
    balanced = np.random.default_rng(0).choice(len(labels), 600, p=weights / weights.sum())
    lstm = fit_lstms(cycles, np.searchsorted(EMOTIONS, labels), [balanced])
    emotion = fit_forest(emotion_features(summaries, deep_features(lstm, cycles)[0]), labels, weights, trees=60)
    summaries, labels, weights = _gather([(source, source.styles) for source in clips])
    style = fit_forest(style_features(summaries), labels, weights, trees=60)
    summaries, labels, weights = _gather(
        [(source, np.array([min(each) if len(each) == 1 else "" for each in source.actions])) for source in clips]
    )
    action = fit_forest(action_features(summaries), labels, weights, trees=60)
    arrays = {name: value.numpy() for name, value in lstm.state_dict().items()}
    return Stock(arrays | {"graph": lstm.to_onnx(PHASES)}, emotion, style, action)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=STOCK)
    args = parser.parse_args()
    stock = train_stock(read_sources(args.corpus))
    write_records(
        args.output,
        {"lstm": stock.lstm} | {kind: vars(getattr(stock, kind)) for kind in ("emotion", "style", "action")},
    )


if __name__ == "__main__":
    main()
