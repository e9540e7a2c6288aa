"""A note that an index matches a listing of its folders, so that the next refresh need not compare clip by clip."""

import json
import sqlite3
from collections.abc import Sequence

import xxhash

from mocapstyle.results import IndexReport, Skipped
from mocapstyle.rig.corrections import Corrections, reader_stamp
from mocapstyle.store.catalog import read_settings, set_setting
from mocapstyle.store.walk import Listing, Walk


def listing_digest(folders: Sequence[str], corrections: Corrections, walk: Walk) -> str | None:
    """Of all that decides what `index` would do with these folders; None if it cannot all be seen."""
    listing = Listing()
    for folder in folders:
        listing.add(walk(folder))
    if listing.unreadable or not listing.files:
        return None
    files = "".join([f"{path}\0{size} {time}\0" for path, size, time in listing.files])
    return xxhash.xxh3_128_hexdigest(
        f"{folders} {reader_stamp('', {})} {corrections} {files}".encode(errors="backslashreplace")
    )


def note_settled(db: sqlite3.Connection, digest: str, report: IndexReport) -> None:
    remembered = {reason for (reason,) in db.execute("SELECT DISTINCT reason FROM skipped")}
    if not report.offline and all(each.reason in remembered for each in report.skipped):
        clips, skipped = (
            report.added + report.updated + report.unchanged,
            [(each.path, each.reason) for each in report.skipped],
        )
        set_setting(db, "settled", json.dumps([digest, read_settings(db)["generation"], clips, skipped]))


def settled_report(settings: dict[str, int | str], digest: str) -> IndexReport | None:
    noted, generation, clips, skipped = json.loads(str(settings.get("settled", "[0, 0, 0, 0]")))
    if (noted, generation) != (digest, settings["generation"]):
        return None
    return IndexReport(unchanged=clips, skipped=[Skipped(*each) for each in skipped])
