"""Cut a range from a recording and edit it, ready for a writer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocapstyle.editing.isolate import nodes_without, only_nodes
from mocapstyle.editing.mirror import mirror
from mocapstyle.editing.retarget.character import Target
from mocapstyle.editing.retarget.source import Source
from mocapstyle.editing.retarget.steps import retarget
from mocapstyle.editing.sampling import as_in_file, upright
from mocapstyle.editing.travel import in_place, loop, with_next_frame
from mocapstyle.errors import MocapError
from mocapstyle.export.ranges import cut_take
from mocapstyle.export.recording import Recording
from mocapstyle.export.writing import Origin, takes_to_bytes
from mocapstyle.formats.baked import BakedTake, as_baked, bake, check_size
from mocapstyle.formats.take import Take
from mocapstyle.loading import explained

MIN_LOOP_FRAMES = 3


@dataclass(frozen=True)
class Edits:
    """They are made in this order."""

    mirror: bool = False
    onto: Target | None = None
    loop: bool = False
    in_place: bool = False


class Converted(NamedTuple):
    take: Take  # in the axes and unit of its rig's file, which it states
    origin: Origin
    joint: int  # a node of the body, which tells it from any other on the rig


def convert_range(recording: Recording, frames: range, edits: Edits) -> Converted:
    if edits == Edits():
        take = cut_take(recording.take, frames)
    else:
        pieces = [_edited(recording, piece, edits) for piece in _pieces(recording, frames, edits)]
        take = pieces[0].with_frames(np.concatenate([piece.local for piece in pieces]))
    take = replace(take, name=recording.take.name or recording.path.stem, fps=recording.fps)
    if onto := edits.onto:
        origin = Origin(onto.path, is_character=True)
        return Converted(replace(take, up=onto.up, unit=onto.unit), origin, onto.body.joints["head"])
    joint = recording.character.joints["head"] if recording.is_humanoid else 0
    return Converted(replace(take, up=recording.up, unit=recording.unit), Origin(recording.path), joint)


def without_others(converted: Converted, recording: Recording) -> Converted:
    """Without the other characters of the recording, on whose own rig `converted` must be."""
    others = [node for other in recording.others for node in other.joints.values()]
    nodes = nodes_without(converted.take.skeleton, recording.character.joints.values(), others)
    return Converted(only_nodes(as_baked(converted.take), nodes), converted.origin, nodes.index(converted.joint))


def converted_to_bytes(converted: Sequence[Converted], suffix: str) -> bytes:
    origin = converted[0].origin
    with explained(origin.path):
        return takes_to_bytes([each.take for each in converted], suffix, origin)


def _pieces(recording: Recording, frames: range, edits: Edits) -> list[range]:
    """A calibration pose is edited apart from the motion, which jumps away from it. It is no part of a loop.

    A cycle comes round to its first pose in the frame after its last, so a loop has that frame too. It may lie
    beyond the take.
    """
    if edits.onto:
        check_size(len(frames), edits.onto.body.skeleton)
    start = recording.lead_in if recording.lead_in in frames else frames.start
    if edits.loop and frames.stop - start < MIN_LOOP_FRAMES:
        raise MocapError(f"a loop needs at least {MIN_LOOP_FRAMES} frames of motion; choose more with --frames")
    edges = (start, frames.stop + 1) if edits.loop else (frames.start, start, frames.stop)
    return [range(*edge) for edge in pairwise(edges) if range(*edge)]


def _edited(recording: Recording, frames: range, edits: Edits) -> BakedTake:
    body = recording.body
    up = recording.up
    recorded = range(frames.start, min(frames.stop, recording.take.frames))
    take = upright(replace(bake(recording.take, recorded), fps=recording.fps), up)
    if recorded != frames:
        take = with_next_frame(take, body)
    if edits.onto:
        repairs = recording.repairs
        if edits.mirror:
            take = mirror(take, body)
            repairs = repairs._replace(tilt=body.reflection @ repairs.tilt @ body.reflection)
        mended = replace(body, samples=recording.repairs.applied(body.samples, body))
        source = Source(mended, repairs.applied(take.world, body), take.fps)
        body = edits.onto.body
        up = edits.onto.up
        local = retarget(source, body, is_calibration=frames.stop <= recording.lead_in)
        take = replace(take, skeleton=body.skeleton).with_frames(local)
    elif edits.mirror:
        take = mirror(take, body)
    if edits.loop:
        take = loop(take, body)
    if edits.in_place:
        take = in_place(take, body)
    return as_in_file(take, up)
