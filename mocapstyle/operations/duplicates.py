"""`dupes`."""

from functools import lru_cache, partial
from pathlib import Path

from mocapstyle.copies.cleanest import count_blemishes
from mocapstyle.copies.groups import group_links
from mocapstyle.copies.links import find_links
from mocapstyle.copies.relations import RELATIONS, Comparer, Copy
from mocapstyle.errors import FileError
from mocapstyle.formats import read_takes
from mocapstyle.formats.take import Take, every_frame
from mocapstyle.operations.context import Context
from mocapstyle.operations.view import View
from mocapstyle.results import DuplicateGroup
from mocapstyle.store.clips import Clip
from mocapstyle.store.problems import read_problems
from mocapstyle.store.sources import is_unchanged


def _describe(copies: list[Copy]) -> DuplicateGroup:
    relations = [copy.relation for copy in copies]
    return DuplicateGroup(
        paths=[copy.clip.path for copy in copies],
        relation=max(relations, key=RELATIONS.index),
        relations=relations,
        differences=list(map(str, copies)),
        takes=[copy.clip.take for copy in copies],
        characters=[copy.clip.character for copy in copies],
    )


def duplicates(context: Context, view: View) -> list[DuplicateGroup]:
    @lru_cache(maxsize=2)
    def takes_in(path: str) -> dict[str, Take]:
        return {take.name: take for take in read_takes(Path(path), every_frame)}

    def take_of(clip: Clip) -> Take | None:
        try:
            return takes_in(clip.path).get(clip.take) if is_unchanged(clip) else None
        except (FileError, OSError):
            return None

    snapshot = view.snapshot
    clips = sorted(snapshot.clips, key=lambda clip: (clip.shard, clip.slot))
    comparer = Comparer(snapshot.motion, take_of)
    linked = group_links(find_links(clips, snapshot.packed, context.progress, partial(comparer.is_unedited, clips)))
    with context.catalog.reading() as db:
        problems = read_problems(db)
    groups = []
    for done, links in enumerate(linked, start=1):
        blemishes = count_blemishes(clips, links, problems, snapshot.motion)
        groups.append(_describe(comparer.order(clips, links, blemishes)))
        context.progress("Describing copies", done, len(linked))
    return sorted(groups, key=lambda group: group.paths)
