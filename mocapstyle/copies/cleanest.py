"""Compare the copies of one recording by what `lint` found in them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from mocapstyle.choices import ProblemKind
from mocapstyle.copies.groups import Link
from mocapstyle.editing.lint.severity import severity
from mocapstyle.features.facts import stays_in_place
from mocapstyle.motion.motion import Motion
from mocapstyle.results import Problem
from mocapstyle.store.clips import Clip

# The same faults measure a little differently at another rate or on another rig. A copy is worse only beyond this.
MARGIN_SHARE = 0.5
MARGIN = 0.5  # in severity


def count_blemishes(
    clips: Sequence[Clip],
    group: Sequence[Link],
    problems: Mapping[int, Sequence[Problem]],
    motion_of: Callable[[Clip], Motion],
) -> dict[int, int]:
    """By a copy's place in `clips`, in how many kinds of problem it is clearly worse than another copy.

    Only the stretch that all of the `group` share counts, so that a copy gains nothing by being cut short. Nor does
    it by being on the spot, where its feet cannot be said to slide, or by a lower rate, which blurs
    faults away. `problems` go by the clips' ids.
    """
    start = max(-link.overlap.shift for link in group)
    end = min(clips[link.other].length - link.overlap.shift for link in group)
    totals: dict[int, dict[str, float]] = {link.other: defaultdict(float) for link in group}
    for link in group:
        clip = clips[link.other]
        for problem in problems.get(clip.id, ()):
            first, last = clip.timing.from_source(problem.start, problem.end)
            if first < end + link.overlap.shift and last > start + link.overlap.shift:
                totals[link.other][problem.kind] += severity(problem)
    kinds = {kind for own in totals.values() for kind in own}
    if ProblemKind.SLIDE in kinds and len({stays_in_place(motion_of(clips[place])) for place in totals}) > 1:
        kinds.remove(ProblemKind.SLIDE)

    def blemishes(place: int) -> int:
        rivals = [own for other, own in totals.items() if clips[other].fps >= clips[place].fps]
        limits = {kind: (1 + MARGIN_SHARE) * min(own[kind] for own in rivals) + MARGIN for kind in kinds}
        return sum(totals[place][kind] > limit for kind, limit in limits.items())

    return {place: blemishes(place) for place in totals}
