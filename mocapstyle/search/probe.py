"""One example of a search by motion: which clips to try, where in them, and how well it matches there."""

import math
from collections.abc import Iterator
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from mocapstyle.choices import BodyPart
from mocapstyle.images.statistics import split_doing
from mocapstyle.models.embed import Summaries, stack_summaries, window_gist
from mocapstyle.models.scaling import gist
from mocapstyle.motion.vectors import norm
from mocapstyle.parallel import groups
from mocapstyle.search.align import Match, make_aligner
from mocapstyle.search.example import Example, Found
from mocapstyle.search.parts import frame_mask, window_values
from mocapstyle.search.shortlist import Pool, Shortlister
from mocapstyle.search.sketch import Sketch, likely_starts
from mocapstyle.store.windows import POSE_HOP, pose_vectors

POOL = 2.5  # clips whose windows are compared, for each that is aligned
BRIEF_EXTRA = 30  # more clips for an example shorter than a window, which is also quick to align
STILL_FRAMES = 3  # an example this short is a pose
LONG_TAKE = 225  # frames by which a clip outlasts twice the example before only parts of it are aligned
BATCH_FRAMES = 50_000  # aligned in one call
CLOSE_COST = 0.4
GIST_FLOOR, GIST_POWER = 0.3, 1.8
COST_SCALE = 3.0  # the cost at which the score has fallen to 1/e


class _Stretch(NamedTuple):
    row: int
    low: int
    high: int

    @property
    def length(self) -> int:
        return self.high - self.low


def _gist(summaries: Summaries) -> np.ndarray:
    return np.concatenate([0.8 * gist(summaries), summaries["course"]], axis=-1)


class Probe:
    def __init__(self, shortlister: Shortlister, example: Example, body: BodyPart | None) -> None:
        self.sketch = Sketch(example)
        self.shortlister, self.snapshot, self.example, self.body = shortlister, shortlister.snapshot, example, body
        mask = frame_mask(body, len(example.motion) <= STILL_FRAMES)
        self.aligner = make_aligner(example.motion, mask)
        self.values = None if mask is None else window_values(mask)
        self._misfits: dict[int, np.ndarray] = {}
        self._poses: Pool | None = None

    def shortlist(self, allowed: np.ndarray, count: int) -> list[int]:
        """The clips worth aligning, the likeliest first."""
        if not allowed.any():
            return []
        motion, search = self.example.motion, self.shortlister.search
        is_brief = len(motion) < max(self.snapshot.model.window, POSE_HOP)
        count += BRIEF_EXTRA * is_brief
        if self.body:
            return self.shortlister.scan(self.sketch, allowed, count, self.values)
        if not is_brief:
            if np.count_nonzero(allowed) <= count:
                return np.flatnonzero(allowed).tolist()
            return self._compare(search("windows", self.sketch.hand_made, allowed, int(POOL * count)).rows)[:count]
        # Single poses find where it was cut from, and windows what else moves as it does.
        # Its frames are an odd number apart, so that wherever the cut began, one of them is an indexed pose.
        apart = (max((len(motion) - 1) // (POSE_HOP - 1), 1) - 1) | 1
        poses = pose_vectors(motion, np.arange(0, len(motion), apart)[:POSE_HOP])
        self._poses = search("poses", poses, allowed, count)
        moving = search("windows", self.sketch.hand_made, allowed, count).rows if self.values is None else []
        in_turn = dict.fromkeys(chain.from_iterable(zip_longest(self._poses.rows, moving)))
        return [row for row in in_turn if row is not None][:count]

    def _compare(self, rows: list[int]) -> list[int]:
        """The clips in order of how well their windows match."""
        windows = [self.snapshot.clip_windows(self.snapshot.clips[row]) for row in rows]
        bounds = np.cumsum([0, *map(len, windows)])
        apart, misfit = self.sketch.compare(np.concatenate(windows), bounds, self.values)
        self._misfits |= {row: misfit[slice(*own)] for row, own in zip(rows, pairwise(bounds.tolist()), strict=True)}
        return [rows[place] for place in np.argsort(apart, kind="stable").tolist()]

    def _starts(self, row: int, count: int) -> list[int]:
        """The frames of a long take near which the example is likeliest to begin."""
        places: list[int] = []
        for number in self._poses.found_in(row) if self._poses else ():
            if all(abs(POSE_HOP * number - each) > 2 * POSE_HOP for each in places):
                places.append(POSE_HOP * number)
            if len(places) == count:
                return places
        if row not in self._misfits:
            self._compare([row])
        misfit = self._misfits[row]
        hop = (self.snapshot.clips[row].length - self.snapshot.model.window) / max(len(misfit) - 1, 1)
        return places + [round(each * hop) for each in likely_starts(misfit, self.sketch.span, count)]

    def _is_long(self, length: int) -> bool:
        return length > 2 * len(self.example.motion) + LONG_TAKE

    def _stretches(self, row: int, count: int) -> list[_Stretch]:
        """The parts of a clip to align: all of it, or `count` likely places in a long take; never the query itself."""
        clip, length = self.snapshot.clips[row], len(self.example.motion)
        cut = self.example.cut if clip.id in self.example.own else None
        spans = [(0, clip.length)]
        if self._is_long(clip.length):
            margin, spans = max(self.snapshot.model.window, 2 * POSE_HOP) + length // 2, []
            for start in sorted(self._starts(row, count + bool(cut))):
                low, high = max(start - margin, 0), min(start + length + margin, clip.length)
                spans.append((spans.pop()[0] if spans and spans[-1][1] >= low else low, high))
        if cut:
            sides = [side for low, high in spans for side in ((low, min(high, cut[0])), (max(low, cut[1]), high))]
            spans = [(low, high) for low, high in sides if high - low >= max(length // 2, 1)]
        return [_Stretch(row, *span) for span in spans]

    def _matches(self, stretches: list[_Stretch], count: int) -> Iterator[tuple[_Stretch, list[Match]]]:
        """In batches, two at a time, of which the first is aligned on another thread."""
        size = min(0.55 * sum(each.length for each in stretches), BATCH_FRAMES)
        for pair in groups(groups(stretches, size, lambda each: each.length), 2, lambda batch: 1):
            started = []
            for batch in pair:
                motions = [self.snapshot.packed(self.snapshot.clips[row], slice(low, high)) for row, low, high in batch]
                started.append((batch, self.aligner.matches(motions, count, here=batch is pair[-1])))
            for batch, finish in reversed(started):
                yield from zip(batch, finish(), strict=True)

    def find(self, tries: dict[int, int], count: int) -> list[Found]:
        """Up to `count` matches in each stretch of these clips, given how many stretches of a long take to try.

        Alignment looks at one moment at a time; the gist adds whether the whole is the same kind of action.
        """
        matches, summaries = [], []
        stretches = [stretch for row in tries for stretch in self._stretches(row, tries[row])]
        for stretch, own in self._matches(stretches, count):
            matches += [(stretch, match) for match in own]
            summaries += [self._summarise(stretch, match) for match in own if self.values is None]
        gists = _gist(stack_summaries([self.sketch.summaries, *summaries])) if summaries else None
        apart = [1.0] * len(matches) if gists is None else norm(gists[1:] - gists[0]).tolist()
        return [
            Found(
                math.exp(-cost * (GIST_FLOOR + far) ** GIST_POWER / COST_SCALE),
                row,
                low + start,
                low + end,
                self.example.mirrored,
            )
            for ((row, low, _), (cost, start, end, _)), far in zip(matches, apart, strict=True)
        ]

    def _summarise(self, stretch: _Stretch, match: Match) -> Summaries:
        """The whole clip's summaries will do, unless it is far longer than the match or this may be a cut of it."""
        clip = self.snapshot.clips[stretch.row]
        is_cut = match.cost < CLOSE_COST and match.end - match.start < 0.9 * clip.length
        if not is_cut and not self._is_long(clip.length):
            return self.snapshot.vectors(clip).summaries
        windows = self.snapshot.clip_windows(clip)
        first = min((stretch.low + match.start) * len(windows) // clip.length, len(windows) - 1)
        own = windows[first : max((stretch.low + match.end) * len(windows) // clip.length, first + 1)]
        return split_doing(match.doing) | {"motion": window_gist(own, self.snapshot.model)}
