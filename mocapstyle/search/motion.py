"""Search by motion: FAISS shortlists, then time alignment on the stored poses ranks and finds the ranges."""

from collections.abc import Sequence

import numpy as np

from mocapstyle.choices import BodyPart
from mocapstyle.search.example import Example, Found
from mocapstyle.search.probe import Probe
from mocapstyle.search.shortlist import Shortlister

SHORTLIST = 14  # clips aligned, beyond the number asked for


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
    wanted, unwanted = (
        [[Probe(shortlister, each, body) for each in variants] for variants in side] for side in (like, unlike)
    )
    count = (SHORTLIST + k) * (4 if unlike else 1)  # windows are no guide to what is not wanted
    thorough = max(k // 2, 3) if np.count_nonzero(allowed) > count else count
    tries: dict[int, int] = {}  # the likeliest clips are tried in more places
    for probe in (probe for variants in wanted for probe in variants):
        for rank, row in enumerate(probe.shortlist(allowed, count)):
            tries[row] = max(2 * per_clip + 1 if rank < thorough else per_clip, tries.get(row, 0))
    tries = dict(sorted(tries.items()))

    def ranges(variants: list[Probe]) -> dict[int, list[Found]]:
        found: dict[int, list[Found]] = {row: [] for row in tries}
        for each in (each for probe in variants for each in probe.find(tries, per_clip)):
            found[each.row].append(each)
        return {row: _distinct(own, per_clip) for row, own in found.items()}

    liked, disliked, results = list(map(ranges, wanted)), list(map(ranges, unwanted)), []
    for row in tries:
        if each := sorted((own[row] for own in liked if own[row]), reverse=True):
            # A clip scores its mean likeness to the examples, less its likeness to what is not wanted.
            against = max((found.score for own in disliked for found in own[row]), default=0.0)
            factor = sum(found[0].score for found in each) / len(wanted) / max(each[0][0].score, 1e-30) * (1 - against)
            results.append([found._replace(score=found.score * factor) for found in each[0]])
    return results
