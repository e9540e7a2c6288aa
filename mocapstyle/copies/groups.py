"""Links between copies, and the groups that they form."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mocapstyle.copies.overlap import Overlap


class Link(NamedTuple):
    """Between two places in a list of clips. If `mirrored`, it is the mirror image of `one` that overlaps `other`."""

    one: int
    other: int
    mirrored: bool
    overlap: Overlap


def group_links(links: Sequence[Link]) -> list[list[Link]]:
    """For each recording, a link from its lowest place to every copy, that place itself included and first."""
    neighbours: dict[int, list[Link]] = defaultdict(list)
    for link in links:
        neighbours[link.one].append(link)
        neighbours[link.other].append(reverse(link))
    groups = []
    seen = set()
    for start in sorted(neighbours):
        if start in seen:
            continue
        seen.add(start)
        group = [Link(start, start, False, Overlap(0, 0, 0, True, True))]
        for so_far in group:  # which grows, breadth first
            for link in neighbours[so_far.other]:
                if link.other not in seen:
                    seen.add(link.other)
                    group.append(chain(so_far, link))
        groups.append(group)
    return groups


def reverse(link: Link) -> Link:
    return Link(link.other, link.one, link.mirrored, link.overlap._replace(shift=-link.overlap.shift))


def chain(first: Link, second: Link) -> Link:
    """From where the first link begins to where the second ends."""
    overlap = second.overlap._replace(
        shift=first.overlap.shift + second.overlap.shift,
        is_same_pose=first.overlap.is_same_pose and second.overlap.is_same_pose,
    )
    return Link(first.one, second.other, first.mirrored != second.mirrored, overlap)
