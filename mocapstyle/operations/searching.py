"""Turn a search request into hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mocapstyle.choices import BodyPart, By
from mocapstyle.errors import MocapError, UsageError
from mocapstyle.operations.context import Context
from mocapstyle.operations.view import View
from mocapstyle.results import Hit
from mocapstyle.rig.load import load_characters
from mocapstyle.search.example import Example, Frames, check_frames
from mocapstyle.search.motion import Found, search_motion
from mocapstyle.search.whole import search_whole
from mocapstyle.store.catalog import Clip
from mocapstyle.store.labels import labels_by_clip
from mocapstyle.store.plan import resolve
from mocapstyle.store.snapshot import Snapshot
from mocapstyle.tagging.predict import tags_of


@dataclass(frozen=True)
class Request:
    like: Sequence[Path | str]
    unlike: Sequence[Path | str]
    frames: Frames | None
    character: int
    by: By
    k: int
    per_clip: int
    mirror: bool
    body: BodyPart | None

    def check(self) -> None:
        if not self.like:
            raise UsageError("give an example with --like FILE")
        if self.k < 1 or self.per_clip < 1:
            raise UsageError("-k and --per-clip must be at least 1")
        if self.frames and len(self.like) != 1:
            raise UsageError("--frames needs exactly one --like, to cut them from")
        if self.body and self.by is not By.MOTION:
            raise UsageError("--body goes with --by motion only")


def _same_file(snapshot: Snapshot, path: str) -> list[Clip]:
    """The clips indexed from this very file, if need be under another spelling of its path."""
    return snapshot.clips_at(path) or [
        clip
        for clip in snapshot.copies_of(path)
        if not clip.missing and Path(clip.path).exists() and Path(clip.path).samefile(path)
    ]


def load_example(
    context: Context, snapshot: Snapshot, file: Path | str, frames: Frames | None = None, character: int = 0
) -> Example:
    path, corrections = resolve(file), context.corrections()
    clips = snapshot.current(path, corrections)
    characters = [] if clips else load_characters(path, corrections)
    if not 0 <= character < len(clips or characters):
        raise MocapError(f"{path} has no character {character}; choose from 0 to {len(clips or characters) - 1}")
    if clips:
        motion, timing = snapshot.motion(clips[character]), clips[character].timing
    else:
        motion, timing = characters[character].motion, characters[character].timing
        for note in characters[character].notes:
            context.warn(f"{path}: {note}")
    own = tuple(clip.id for clip in _same_file(snapshot, path) if clip.character == character)
    if frames is None:
        return Example(motion, snapshot.embedder, snapshot.vectors(clips[character]) if clips else None, own)
    cut = timing.from_source(*check_frames(frames, timing, path))
    return Example(motion[slice(*cut)], snapshot.embedder, None, own, cut)


def search(context: Context, view: View, request: Request) -> list[Hit]:
    snapshot = view.snapshot
    like = [load_example(context, snapshot, path, request.frames, request.character) for path in request.like]
    unlike = [load_example(context, snapshot, path) for path in request.unlike]
    if not snapshot.clips:
        raise MocapError(f"the index at {context.folder} has no clips; add some with `mocapstyle index FOLDER`")
    allowed = np.ones(len(snapshot.clips), bool)
    for example in (*like, *unlike):
        if example.cut is None or request.by is not By.MOTION:
            allowed[[snapshot.rows[clip] for clip in example.own]] = False
    wanted, unwanted = (
        [[each, each.mirror()] if request.mirror else [each] for each in side] for side in (like, unlike)
    )
    if request.by is By.MOTION:
        found = search_motion(view.shortlister, wanted, unwanted, allowed, request.k, request.per_clip, request.body)
    else:
        embed = partial(view.embed, request.by)
        found = search_whole(snapshot, view.clip_index(request.by), embed, wanted, unwanted, allowed, request.k)

    def rank(each: Found) -> tuple[float, str, int]:
        return -each.score, snapshot.clips[each.row].path, each.start

    best = sorted(found, key=lambda ranges: rank(ranges[0]))[: request.k]
    return _hits(context, view, sorted((each for ranges in best for each in ranges), key=rank))


def _hits(context: Context, view: View, found: Sequence[Found]) -> list[Hit]:
    clips = [view.snapshot.clips[each.row] for each in found]
    with context.catalog.reading() as db:
        labels = labels_by_clip(db, [clip.id for clip in clips])
    hits = []
    for each, clip in zip(found, clips, strict=True):
        tags = tags_of(view.predictions, each.row, labels.get(clip.id, []))
        start, end = clip.timing.to_source(each.start, each.end)
        hits.append(
            Hit(
                clip.path,
                round(each.score, 4),
                start,
                end,
                clip.fps,
                each.mirrored,
                tags,
                clip.character,
                bool(clip.offline),
                clip.id,
            )
        )
    return hits
