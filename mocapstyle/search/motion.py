"""Search by motion: FAISS shortlists, then time alignment on the stored poses ranks and finds the ranges."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstyle.choices import BodyPart
from mocapstyle.images.frames import PART, motion_to_frames
from mocapstyle.images.statistics import doing_summaries
from mocapstyle.models.embed import Summaries, window_gist
from mocapstyle.models.scaling import gist
from mocapstyle.motion.vectors import norm
from mocapstyle.search.align import make_aligner
from mocapstyle.search.example import Example
from mocapstyle.search.parts import frame_mask, window_values
from mocapstyle.search.shortlist import Shortlister, likely_starts
from mocapstyle.store.catalog import Clip
from mocapstyle.store.snapshot import Snapshot

SHORTLIST = 12  # clips aligned, beyond twice the number asked for; the better half of them are scored
BRIEF_EXTRA = 120  # more for a query shorter than a window, which is also quick to align
STILL_FRAMES = 3  # a query this short is a pose
LONG_TAKE = 450  # frames by which a clip outlasts the query before only parts of it are aligned
CLOSE_COST = 0.4
GIST_FLOOR, GIST_POWER = 0.3, 1.8
COST_SCALE = 3.0  # the cost at which the score has fallen to 1/e
_MEAN_POSE = np.arange(PART["pose"].stop)  # the part of a window's vector that a brief cut of it still shares


class Found(NamedTuple):
    score: float
    row: int  # in the snapshot's clips
    start: int  # canonical frames
    end: int
    mirrored: bool = False


class _Aligned(NamedTuple):
    cost: float
    row: int
    start: int
    end: int
    frames: np.ndarray
    probe: "_Probe"


def _gist(summaries: Summaries) -> np.ndarray:
    return np.concatenate([0.8 * gist(summaries), summaries["course"]], dtype=np.float32)


class _Probe:
    """One example, compared with one clip after another."""

    def __init__(self, snapshot: Snapshot, example: Example, body: BodyPart | None) -> None:
        self.snapshot, self.example = snapshot, example
        mask = frame_mask(body, len(example.motion) <= STILL_FRAMES)
        self.aligner = make_aligner(example.motion, mask)
        self.values = None if mask is None else window_values(mask)
        self.gist = _gist(example.vectors.summaries)

    def _stretches(self, clip: Clip, count: int) -> list[tuple[int, int]]:
        """The parts of a clip to align: all of it, or `count` likely places in a long take; never the query itself."""
        length, model = len(self.example.motion), self.snapshot.model
        cut = self.example.cut if clip.id in self.example.own else None
        stretches = [(0, clip.length)]
        if clip.length > 2 * length + LONG_TAKE:
            values, windows = slice(None) if self.values is None else self.values, self.snapshot.clip_windows(clip)
            starts = likely_starts(self.example.vectors.windows[:, values], windows[:, values], count + bool(cut))
            hop, margin, stretches = (clip.length - model.window) / (len(windows) - 1), model.window + length // 2, []
            for start in sorted(round(start * hop) for start in starts):
                low, high = max(start - margin, 0), min(start + length + margin, clip.length)
                stretches.append((stretches.pop()[0] if stretches and stretches[-1][1] >= low else low, high))
        if cut:
            sides = [side for low, high in stretches for side in ((low, min(high, cut[0])), (max(low, cut[1]), high))]
            return [(low, high) for low, high in sides if high - low >= max(length // 2, 1)]
        return stretches

    def align(self, row: int, count: int, thorough: bool) -> list[_Aligned]:
        clip, aligned = self.snapshot.clips[row], []
        for low, high in self._stretches(clip, 2 * count + 1 if thorough else count):
            frames = motion_to_frames(self.snapshot.motion(clip, slice(low, high)))
            for cost, start, end in self.aligner.matches(frames, count):
                aligned.append(_Aligned(cost, row, low + start, low + end, frames[start:end], self))
        return sorted(aligned, key=lambda each: each.cost)[: 2 * count]

    def score(self, match: _Aligned) -> Found:
        """Alignment looks at one moment at a time; the gist adds whether the whole is the same kind of action."""
        apart = 1.0 if self.values is not None else float(norm(self.gist - _gist(self._summarise(match))))
        score = math.exp(-match.cost * (GIST_FLOOR + apart) ** GIST_POWER / COST_SCALE)
        return Found(score, match.row, match.start, match.end, self.example.mirrored)

    def _summarise(self, match: _Aligned) -> Summaries:
        """The whole clip's summaries will do, unless it is far longer than the match or this may be a cut of it."""
        clip = self.snapshot.clips[match.row]
        is_cut = match.cost < CLOSE_COST and match.end - match.start < 0.9 * clip.length
        if not is_cut and clip.length <= 2 * len(self.example.motion) + LONG_TAKE // 2:
            return self.snapshot.vectors(clip).summaries
        windows = self.snapshot.clip_windows(clip)
        first = min(match.start * len(windows) // clip.length, len(windows) - 1)
        own = windows[first : max(match.end * len(windows) // clip.length, first + 1)]
        return doing_summaries(match.frames) | {"motion": window_gist(own, self.snapshot.model)}


def _distinct(found: list[Found], count: int) -> list[Found]:
    kept: list[Found] = []
    for each in sorted(found, key=lambda each: (-each.score, each.mirrored, each.start)):
        if all(min(each.end, other.end) - max(each.start, other.start) < (each.end - each.start) / 2 for other in kept):
            kept.append(each)
    return kept[:count]


def search_motion(
    shortlister: Shortlister,
    like: Sequence[Sequence[Example]],
    unlike: Sequence[Sequence[Example]],
    allowed: np.ndarray,
    k: int,
    per_clip: int,
    body: BodyPart | None,
) -> list[list[Found]]:
    """The ranges of each shortlisted clip, best first. Each example comes as its variants: itself, and its mirror."""
    snapshot = shortlister.snapshot
    wanted, unwanted = (
        [[_Probe(snapshot, each, body) for each in variants] for variants in side] for side in (like, unlike)
    )
    # Windows are a poor guide to a query shorter than they are, and none to what is not wanted.
    is_brief = any(len(variants[0].motion) < 0.75 * snapshot.model.window for variants in like)
    count = (SHORTLIST + 2 * k) * (3 if unlike else 1) + BRIEF_EXTRA * is_brief
    is_cut_short = allowed.sum() > count
    ranks: dict[int, int] = {}
    for probe in (probe for variants in wanted for probe in variants):
        for values in (probe.values, *[_MEAN_POSE] * (is_brief and probe.values is None)):
            for rank, row in enumerate(
                shortlister.best(probe.example.vectors.windows, allowed, count, values).tolist()
            ):
                ranks[row] = min(rank if is_cut_short else 0, ranks.get(row, rank))

    def align(variants: list[_Probe], row: int) -> list[_Aligned]:
        return [each for probe in variants for each in probe.align(row, per_clip, ranks[row] < max(k // 2, 3))]

    def ranges(aligned: list[_Aligned]) -> list[Found]:
        return _distinct([each.probe.score(each) for each in aligned], per_clip)

    def least_cost(row: int) -> float:
        return sum(min((each.cost for each in aligned), default=1e9) for aligned in alignments[row])

    alignments, results = {row: [align(variants, row) for variants in wanted] for row in sorted(ranks)}, []
    for row in sorted(alignments, key=least_cost)[: None if unlike else SHORTLIST // 2 + k]:
        if each := sorted(filter(None, map(ranges, alignments[row])), reverse=True):
            # A clip scores its mean likeness to the examples, less its likeness to what is not wanted.
            against = max((found.score for variants in unwanted for found in ranges(align(variants, row))), default=0.0)
            factor = sum(found[0].score for found in each) / len(wanted) / max(each[0][0].score, 1e-30) * (1 - against)
            results.append([found._replace(score=found.score * factor) for found in each[0]])
    return results
