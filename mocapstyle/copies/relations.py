"""Put the copies of one recording in order, the best first, and say how each differs from that one."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mocapstyle.copies.differences import IN_PLACE, Difference, find_differences
from mocapstyle.copies.exact import exact_difference
from mocapstyle.copies.groups import Link, chain, reverse
from mocapstyle.copies.skeletons import has_same_joints, has_same_proportions
from mocapstyle.formats.take import Take
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS
from mocapstyle.store.clips import Clip

RELATIONS = ("identical", "unchecked", "trimmed", "resampled", "in-place", "edited", "mirrored", "retargeted")
MAX_TRIED_FIRST = 8  # copies that are tried for the first place
SAME_LENGTH = 4  # frames within which two copies count as equally full
ANOTHER_RIG = Difference("another rig")


class Copy(NamedTuple):
    clip: Clip
    relation: str  # to the first copy, as one of RELATIONS
    differences: list[Difference]  # their frames are source frames of the first copy

    def __str__(self) -> str:
        return "; ".join(map(_words, self.differences))


def _words(difference: Difference) -> str:
    is_repeated = difference.times > 1
    text = f"{difference.times} {difference.what.removeprefix('a ')}s" if is_repeated else difference.what
    if difference.joint:
        text += f" of {difference.joint}"
    if difference.frames:
        text += f" {'within' if is_repeated else 'at'} frames {difference.frames.start}:{difference.frames.stop}"
    return text + " (in the first)" * (difference.culprit == 0)


class Comparer(NamedTuple):
    motion_of: Callable[[Clip], Motion]
    take_of: Callable[[Clip], Take | None]  # None if its file is out of reach, or has changed

    def _rig_difference(self, first: Clip, other: Clip) -> Difference | None:
        """By the joints in their files. The rigs' ids depend on the format too, so they decide only without those."""
        ours = self.take_of(first)
        theirs = self.take_of(other)
        if ours is None or theirs is None:
            return None if other.rig == first.rig else ANOTHER_RIG
        if not has_same_joints(ours, theirs):
            return ANOTHER_RIG
        return None if has_same_proportions(ours, theirs) else Difference("other proportions")

    def _differences(self, first: Clip, other: Clip, link: Link, is_retargeted: bool) -> list[Difference]:
        ours = self.motion_of(first).mirrored() if link.mirrored else self.motion_of(first)
        found = find_differences(ours, self.motion_of(other), link.overlap.shift)
        if is_retargeted:  # then the poses differ anyway, and with the proportions the travel does
            found = [each for each in found if each.what == IN_PLACE or (each.frames and each.culprit is not None)]
        return [
            each._replace(frames=each.frames and range(*first.timing.to_source(each.frames.start, each.frames.stop)))
            for each in found
        ]

    def relate(self, first: Clip, other: Clip, link: Link) -> Copy:
        if other.content == first.content:
            return Copy(other, "identical", [])
        rig_difference = self._rig_difference(first, other)
        find = partial(self._differences, first, other, link, is_retargeted=rig_difference is not None)
        if link.mirrored:
            return Copy(other, "mirrored", [Difference("left and right exchanged"), *find()])
        if rig_difference:
            return Copy(other, "retargeted", [rig_difference, *find()])
        exact = self._relate_files(first, other, link) if other.fps == first.fps else None
        if exact and exact.relation in ("identical", "trimmed"):
            return exact
        if found := find():  # which say better what kind of edit it is
            return Copy(other, "in-place" if [each.what for each in found] == [IN_PLACE] else "edited", found)
        return exact or Copy(other, "resampled", [Difference(f"{other.fps:g} fps, not {first.fps:g}")])

    def is_unedited(self, clips: Sequence[Clip], link: Link) -> bool:
        """Whether the files show no edit either, such as a turn of the head, which is not in the poses."""
        return self.relate(clips[link.one], clips[link.other], link).relation not in ("edited", "retargeted")

    def _relate_files(self, first: Clip, other: Clip, link: Link) -> Copy:
        """Of two with the same joints and rate, by every joint and frame of their files."""
        ours = self.take_of(first)
        theirs = self.take_of(other)
        if ours is None or theirs is None:
            return Copy(other, "unchecked", [Difference("alike at 30 fps, but a file is out of reach or has changed")])
        shift = round((link.overlap.shift + other.first - first.first) * first.fps / FPS)
        if difference := exact_difference(ours, theirs, shift):
            return Copy(other, "edited", [difference])
        if shift or other.frames != first.frames:
            shared = range(max(-shift, 0), min(first.frames, other.frames - shift))
            return Copy(other, "trimmed", [Difference(f"{other.frames} frames, not {first.frames}; the same", shared)])
        return Copy(other, "identical", [])

    def order(self, clips: Sequence[Clip], group: Sequence[Link], blemishes: Mapping[int, int]) -> list[Copy]:
        """`group` is one from `group_links`, and `blemishes` are from `count_blemishes`. The first copy is the fullest
        of the cleanest that have no fault of their own."""

        def merit(link: Link) -> tuple[int, int, float, int, str]:
            clip = clips[link.other]
            return blemishes[link.other], -(clip.length // SAME_LENGTH), -clip.fps, len(clip.path), clip.path

        links = sorted(group, key=merit)
        cleanest = [link for link in links if blemishes[link.other] == blemishes[links[0].other]]
        orders = []
        for top in cleanest[:MAX_TRIED_FIRST]:
            others = (chain(reverse(top), link) for link in links if link is not top)
            copies = [self.relate(clips[top.other], clips[link.other], link) for link in others]
            faults = sum(each.culprit == 0 for copy in copies for each in copy.differences)
            orders.append((faults, [Copy(clips[top.other], "identical", []), *copies]))
            if not faults:
                break
        return min(orders, key=lambda order: order[0])[1]
