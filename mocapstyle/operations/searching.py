"""Turn a search request into hits."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mocapstyle.choices import BodyPart, By, Why
from mocapstyle.copies.groups import group_links
from mocapstyle.copies.links import find_links
from mocapstyle.errors import MissingModelError, MocapError, UsageError
from mocapstyle.loading import clip_name, warn_of_first_take
from mocapstyle.models.meaning import shipped_meaning
from mocapstyle.motion.timing import Frames, check_frames
from mocapstyle.operations.context import Context
from mocapstyle.operations.loading import load_named
from mocapstyle.operations.view import View
from mocapstyle.results import Hit
from mocapstyle.search.example import Example, Found
from mocapstyle.search.phrase import Phrase, embed_phrase
from mocapstyle.search.query import Selection, Term, everything, filters_of, phrase_of, select
from mocapstyle.search.searcher import Question
from mocapstyle.search.transitions import WORD_POOL, find_transitions, word_fitness
from mocapstyle.search.words import Wanted, literal_matches
from mocapstyle.store.clips import Clip, choose_clips
from mocapstyle.store.labels import labels_by_clip
from mocapstyle.store.paths import key, resolve
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.store.sources import is_unchanged
from mocapstyle.tagging.predict import tags_of

SCORE_DIGITS = 4


@dataclass(frozen=True)
class Request:
    terms: Sequence[Term]
    like: Sequence[Path | str]
    unlike: Sequence[Path | str]
    frames: Frames | None
    take: str | None
    character: int | None
    by: By
    k: int
    per_clip: int
    mirror: bool
    body: BodyPart | None
    fold: bool = False
    exact: bool = False
    follows: Path | str | None = None
    precedes: Path | str | None = None

    def check(self) -> None:
        neighbours = [path for path in (self.follows, self.precedes) if path]
        if neighbours and self.like:
            raise UsageError("--follows and --precedes combine with words, but not with --like")
        if not self.like and (
            self.unlike or (self.take and not neighbours) or self.mirror or self.body or self.by is not By.MOTION
        ):
            raise UsageError("--by, --unlike, --take, --mirror and --body need an example; give one with --like FILE")
        if self.k < 1 or self.per_clip < 1:
            raise UsageError("-k and --per-clip must be at least 1")
        if self.frames and len(self.like) + len(neighbours) != 1:
            raise UsageError("--frames needs exactly one --like, --follows or --precedes, to cut them from")
        if self.body and self.by is not By.MOTION:
            raise UsageError("--body goes with --by motion only")


def _same_file(snapshot: Snapshot, path: str) -> list[Clip]:
    """The clips indexed from this very file, if need be under another spelling of its path."""
    return snapshot.clips_at(path) or [
        clip
        for clip in snapshot.copies_of(path)
        if clip.id in snapshot.rows and is_unchanged(clip) and Path(clip.path).samefile(path)
    ]


def load_example(
    context: Context,
    snapshot: Snapshot,
    file: Path | str,
    frames: Frames | None = None,
    take: str | None = None,
    character: int | None = None,
) -> Example:
    """From the index if that has the file as it is now. None stands for the first take, or character."""
    path = str(file) if key(str(file)) in snapshot.by_path else resolve(file)  # it may be another system's
    held = snapshot.current(path, context.corrections())
    chosen = choose_clips(held, take or held[0].take, character) if held else []
    if chosen:
        chosen = [min(chosen, key=lambda clip: clip.character)]
        if not take:
            warn_of_first_take(context.warn, file, (clip.take for clip in held))
        motion = snapshot.motion(chosen[0])
        timing = chosen[0].timing
        used_take = chosen[0].take
        stored = None if frames else snapshot.vectors(chosen[0])
    else:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: shipped_meaning().motion_session)  # it loads while the file is read
            loaded = load_named(context, path, take, character)
        motion = loaded.motion
        timing = loaded.timing
        used_take = loaded.take
        stored = None
        chosen = choose_clips(_same_file(snapshot, path), loaded.take, loaded.character)
    own = tuple(clip.id for clip in chosen)
    if frames is None:
        return Example(motion, snapshot.embedder, stored, own)
    cut = timing.from_source(*check_frames(frames, timing, clip_name(path, used_take)))
    return Example(motion[slice(*cut)], snapshot.embedder, None, own, cut)


def _by_example(
    view: View, request: Request, like: list[Example], unlike: list[Example], allowed: np.ndarray
) -> list[list[Found]]:
    """The ranges of each clip found among the `allowed` (clips,). An example is never found itself."""
    for example in (*like, *unlike):
        if example.cut is None or request.by is not By.MOTION:
            allowed[[view.snapshot.rows[clip] for clip in example.own]] = False

    def variants(examples: list[Example]) -> list[list[Example]]:
        return [[each, each.mirror()] if request.mirror else [each] for each in examples]

    question = Question(variants(like), variants(unlike), allowed, request.k, request.per_clip, request.body)
    return view.searchers.search(request.by, question)


def _embed_words(context: Context, request: Request) -> Phrase | None:
    """The plain words of a request, if they are to be searched for by their meaning, and can be."""
    text = phrase_of(request.terms)
    if request.like or request.exact or not text:
        return None
    try:
        return embed_phrase(text, context.sentence_encoder(), shipped_meaning())
    except MissingModelError as error:
        context.warn(f"only tags and names were searched: {error}")
        return None


def _by_words(view: View, request: Request, selection: Selection, phrase: Phrase | None) -> list[list[Found]]:
    if phrase is None:
        return literal_matches(view.snapshot, selection, request.k)
    allowed = select(view.table(), filters_of(request.terms)).scores > 0
    return view.searchers.words.search(phrase, selection, allowed, Wanted(request.k, request.per_clip))


def search(context: Context, view: View, request: Request) -> list[Hit]:
    snapshot = view.snapshot
    like = [
        load_example(context, snapshot, path, request.frames, request.take, request.character) for path in request.like
    ]
    follows, precedes = (
        load_example(context, snapshot, path, request.frames, request.take, request.character) if path else None
        for path in (request.follows, request.precedes)
    )
    unlike = [load_example(context, snapshot, path) for path in request.unlike]
    if not snapshot.clips:
        raise MocapError(f"the index at {context.folder} has no clips; add some with `mocapstyle index FOLDER`")
    with ThreadPoolExecutor(1) as pool:  # the text's networks load while the tags are read
        embedding = pool.submit(copy_context().run, _embed_words, context, request)
        selection = select(view.table(), request.terms) if request.terms else everything(len(snapshot.clips))
    phrase = embedding.result()

    def rank(each: Found) -> tuple[float, str, int]:
        return -each.score, snapshot.clips[each.row].path, each.start

    asked = request.k
    while True:  # folding leaves fewer than were asked for, so ask for more
        if like:
            found = _by_example(view, replace(request, k=asked), like, unlike, selection.scores > 0)
        elif follows or precedes:
            named = _by_words(view, replace(request, k=WORD_POOL + asked), selection, phrase) if phrase else None
            found = find_transitions(snapshot, follows, precedes, word_fitness(selection.scores, named), asked)
        else:
            found = _by_words(view, replace(request, k=asked), selection, phrase)
        found = sorted(found, key=lambda ranges: rank(ranges[0]))[:asked]
        folded = _fold(snapshot, [ranges[0].row for ranges in found]) if request.fold else {}
        hidden = {row for rows in folded.values() for row in rows}
        if len(found) - len(hidden) >= request.k or len(found) < asked:
            break
        asked *= 2
    best = [ranges for ranges in found if ranges[0].row not in hidden][: request.k]
    ordered = sorted((each for ranges in best for each in ranges), key=rank)
    hits = hits_of(view, ordered)
    for place, each in enumerate(ordered):
        if each.row in folded:
            hits[place] = replace(hits[place], duplicates=tuple(snapshot.clips[row].path for row in folded[each.row]))
        is_whole = (each.start, each.end) == (0, snapshot.clips[each.row].length)
        if is_whole and each.why in (Why.TAG, Why.NAME) and each.row in selection.ranges:
            start, end = selection.ranges[each.row]
            hits[place] = replace(hits[place], start=start, end=end)
    if phrase and (hits[0].weak if hits else not phrase.is_understood):
        context.warn(f"Nothing fits {phrase_of(request.terms)!r} well" + "; these are only the nearest" * bool(hits))
    return hits


def _fold(snapshot: Snapshot, rows: list[int]) -> dict[int, list[int]]:
    """For the best of each group of copies among the rows, the others."""
    clips = [snapshot.clips[row] for row in rows]
    groups = (sorted(link.other for link in group) for group in group_links(find_links(clips, snapshot.packed)))
    return {rows[best]: [rows[place] for place in others] for best, *others in groups}


def hits_of(view: View, found: Sequence[Found]) -> list[Hit]:
    clips = [view.snapshot.clips[each.row] for each in found]
    with view.snapshot.catalog.reading() as db:
        labels = labels_by_clip(db, [clip.id for clip in clips])
    return [
        Hit(
            clip.path,
            round(each.score, SCORE_DIGITS),
            *clip.timing.to_source(each.start, each.end),
            fps=clip.fps,
            mirrored=each.mirrored,
            tags=tags_of(view.taggers.predictions, each.row, labels.get(clip.id, [])),
            character=clip.character,
            offline=bool(clip.offline),
            id=clip.id,
            take=clip.take,
            digest=clip.digest,
            why=each.why.value,
            weak=each.weak,
        )
        for each, clip in zip(found, clips, strict=True)
    ]
