"""A note that an index matches a listing of its folders, so that the next refresh need not compare clip by clip."""

import json
import sqlite3
from collections.abc import Sequence

import xxhash

from mocapstyle.results import IndexReport, Skipped
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.folders import read_refusals
from mocapstyle.store.state import State, read_state, update_state
from mocapstyle.store.walk import Listing, Walk


def listing_digest(folders: Sequence[str], corrections: Corrections, walk: Walk) -> str | None:
    """Of all that decides what `index` would do with these folders; None if it cannot all be seen."""
    listing = Listing()
    for folder in folders:
        listing.add(walk(folder))
    if listing.unreadable or not listing.files:
        return None
    files = "".join([f"{path}\0{size} {stamp}\0" for path, size, stamp in listing.files])
    everything = f"{folders} {reader_stamp('', {})} {corrections} {files}"
    return xxhash.xxh3_128_hexdigest(everything.encode(errors="backslashreplace"))


def note_settled(db: sqlite3.Connection, digest: str, report: IndexReport) -> None:
    """Unless the next run may go otherwise: a folder is offline, or a file was skipped for a reason that may pass."""
    remembered = {refusal.reason for refusal in read_refusals(db)}
    if not report.offline and all(each.reason in remembered for each in report.skipped):
        clips = report.added + report.updated + report.unchanged
        skipped = [(each.path, each.reason) for each in report.skipped]
        update_state(db, settled=json.dumps([digest, read_state(db).generation, clips, skipped]))


def settled_report(state: State, digest: str) -> IndexReport | None:
    """What `index` would report, if neither the folders nor the index have changed since the note was made."""
    if not state.settled:
        return None
    noted, generation, clips, skipped = json.loads(state.settled)
    if (noted, generation) != (digest, state.generation):
        return None
    return IndexReport(unchanged=clips, skipped=[Skipped(*each) for each in skipped])
