"""Tags over time, for long takes."""

from collections.abc import Callable
from itertools import groupby

import numpy as np

from mocapstyle.features.declare import Summaries
from mocapstyle.features.summaries import stack_summaries
from mocapstyle.images.forms import window_columns
from mocapstyle.models.embed import Embedder
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.results import Span
from mocapstyle.tagging.predict import Predictions

STRETCH = 3 * FPS  # frames that are tagged together
HOP = FPS


def timeline(
    motion: Motion, timing: Timing, embedder: Embedder, predict: Callable[[Summaries], Predictions]
) -> list[Span]:
    """Tag three seconds around each second, and join neighbours that agree."""
    columns = window_columns(len(motion), STRETCH, HOP)
    drafts = ((None, [embedder.draft(motion[each[0] : each[-1] + 1])]) for each in columns)
    summaries = stack_summaries([vectors[0].summaries for _, vectors in embedder.stream(drafts)])
    middles = columns[:, STRETCH // 2]
    edges = [0, *((middles[:-1] + middles[1:]) // 2).tolist(), len(motion)]
    spans = []
    for kind, guesses in predict(summaries).guesses.items():
        best = np.where(guesses.sure, guesses.best, -1)
        for index in range(1, len(best) - 1):
            if best[index - 1] == best[index + 1]:  # one second of something else is a flicker
                best[index] = best[index - 1]
        for label, run in groupby(range(len(best)), best.__getitem__):
            rows = list(run)
            start, end = timing.to_source(edges[rows[0]], edges[rows[-1] + 1])
            confidence = round(float(guesses.confidence[rows].mean()), 3)
            name = guesses.classes[label] if label >= 0 else None
            spans.append(Span(kind, name, start, end, confidence, guesses.source_of(label)))
    return spans
