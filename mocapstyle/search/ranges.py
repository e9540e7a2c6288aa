"""The last step of a search by motion: choose where in a clip to align the example, and score the ranges that match."""

import numpy as np

from mocapstyle.copies.overlap import move_as_one
from mocapstyle.features.declare import Summaries
from mocapstyle.features.frames import motion_to_frames
from mocapstyle.features.matching import WINDOW_FRAMES
from mocapstyle.features.summaries import action_summaries
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.vectors import norm
from mocapstyle.search.align import Match
from mocapstyle.search.example import Found
from mocapstyle.search.motion_query import MotionQuery
from mocapstyle.search.rerank import likely_starts
from mocapstyle.search.scores import UNKNOWN_DISTANCE, in_context, match_score, overall_vector
from mocapstyle.store.clips import Clip
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.windows import POSE_HOP

Stretch = tuple[int, int]  # canonical frames of a clip, the end excluded
SPARE_PLACES = 2  # tried in a long take, beyond the number of ranges asked for
HINT_SPACING = 2 * POSE_HOP  # frames within which two retrieved poses point to the same place
MAX_COPY_WARP = 6  # frames by which a copy's match may be longer or shorter than the example


def align_clip(snapshot: Snapshot, query: MotionQuery, row: int, count: int, hints: list[int]) -> list[Found]:
    """Up to `count` scored ranges from each stretch of one clip that is worth aligning.

    That is the whole clip or, in a long take, a few likely places. `hints` are the numbers of the clip's
    indexed poses that were retrieved, the nearest first.
    """
    clip = snapshot.clips[row]
    found = []
    for low, high in _stretches(snapshot, query, row, count + SPARE_PLACES, hints):
        stretch = snapshot.motion(clip, slice(low, high))
        for match in query.aligner.matches(stretch, count):
            distance = UNKNOWN_DISTANCE
            if query.focus.is_everything and _is_same_recording(query.example.motion, stretch, match):
                distance = 0.0
            elif query.focus.is_everything:
                summaries = _match_summaries(snapshot, query, clip, stretch, low, match)
                distance = float(norm(overall_vector(summaries) - query.overall))
            score = float(match_score(match.cost, distance))
            found.append(Found(score, row, low + match.start, low + match.end, query.example.mirrored))
    return found


def _is_same_recording(example: Motion, stretch: Motion, match: Match) -> bool:
    """Whether a match is a copy of the example. On another rig, its posture can make it look like another action.

    It asks for less than `dupes` does, as whatever the limbs differ by is still in the cost of the match.
    """
    if abs(match.end - match.start - len(example)) > MAX_COPY_WARP:
        return False
    shifts = {match.start, match.end - len(example)}  # the copy may have been trimmed at either end
    return any(move_as_one(example, stretch, shift) for shift in shifts)


def _stretches(snapshot: Snapshot, query: MotionQuery, row: int, places: int, hints: list[int]) -> list[Stretch]:
    """The parts of a clip to align. If the example was cut from this clip, its own frames are left out."""
    clip = snapshot.clips[row]
    cut = query.example.cut if clip.id in query.example.own else None
    stretches = [(0, clip.length)]
    if query.is_long(clip.length):
        places += bool(cut)  # the likeliest will be the example itself
        starts = _hinted_starts(hints, places)
        if len(starts) < places:
            starts += likely_starts(snapshot, query, row, places)
        margin = WINDOW_FRAMES + query.length // 2
        around = [(max(start - margin, 0), min(start + query.length + margin, clip.length)) for start in starts]
        stretches = _merged(around)
    return _without(stretches, cut, shortest=max(query.length // 2, 1)) if cut else stretches


def _hinted_starts(hints: list[int], count: int) -> list[int]:
    """The frames of up to `count` of the retrieved poses, passing over those that are close to a nearer one."""
    starts: list[int] = []
    for frame in (POSE_HOP * number for number in hints):
        if len(starts) < count and all(abs(frame - start) > HINT_SPACING for start in starts):
            starts.append(frame)
    return starts


def _merged(stretches: list[Stretch]) -> list[Stretch]:
    """In order, with those that touch or overlap made one."""
    merged: list[Stretch] = []
    for low, high in sorted(stretches):
        if merged and low <= merged[-1][1]:
            merged[-1] = (merged[-1][0], high)
        else:
            merged.append((low, high))
    return merged


def _without(stretches: list[Stretch], cut: Stretch, shortest: int) -> list[Stretch]:
    """What is left of the stretches on either side of `cut`, where that has at least `shortest` frames."""
    pieces = []
    for low, high in stretches:
        pieces += [(low, min(high, cut[0])), (max(low, cut[1]), high)]
    return [(low, high) for low, high in pieces if high - low >= shortest]


def _match_summaries(
    snapshot: Snapshot, query: MotionQuery, clip: Clip, stretch: Motion, low: int, match: Match
) -> Summaries:
    """The `action`, `course` and `meaning` of a match in `stretch`, which begins at the clip's frame `low`.

    The whole clip's stored summaries will do, unless it is far longer than the example.
    """
    stored = snapshot.vectors(clip)
    if not query.is_long(clip.length):
        return stored.summaries
    frames = motion_to_frames(stretch, np.arange(match.start, match.end))
    meaning = in_context(stored.spans.between(low + match.start, low + match.end), stored.summaries)
    return action_summaries(frames) | {"meaning": meaning}
