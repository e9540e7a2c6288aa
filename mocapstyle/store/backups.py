"""Rolling copies of the catalog, taken after every change, from which a damaged one is restored.

A copy is named after the last change of labels in it. It is deleted only if the catalog's own history has that change,
so a catalog that was made anew, or put back to an earlier day, never pushes out labels that it lacks.
"""

import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.store.catalog import Catalog, DamagedCatalogError, is_intact, reading_file
from mocapstyle.store.files import publishing, unused_path
from mocapstyle.store.layout import Layout
from mocapstyle.store.location import list_backups

KEPT_LATEST = 2
KEPT_DAYS = 7  # the last copy of each of this many days on which the index was changed
_NO_CHANGE = "none"


def _day(backup: Path) -> str:
    return backup.stem.split("_")[1]


def _token(backup: Path) -> str:
    return backup.stem.rpartition("_")[2]


def _tokens(db: sqlite3.Connection) -> list[str]:
    return [_NO_CHANGE, *(token for (token,) in db.execute("SELECT token FROM changes ORDER BY id"))]


def back_up(catalog: Catalog) -> None:
    with catalog.reading() as db:
        tokens = _tokens(db)
        moment = datetime.now(UTC).strftime("%Y-%m-%d_%H%M%S.%f")
        content = db.serialize()
    with publishing(Layout(catalog.folder).backups / f"catalog_{moment}_{tokens[-1]}.sqlite") as part:
        part.write_bytes(content)
        with closing(sqlite3.connect(part)) as copy:
            if not is_intact(copy):  # or it would push out the sound ones
                raise DamagedCatalogError(catalog.path)
    own = [backup for backup in list_backups(catalog.folder) if _token(backup) in set(tokens)]
    kept = own[:KEPT_LATEST] + [next(backups) for _, backups in groupby(own, _day)][:KEPT_DAYS]
    for backup in set(own) - set(kept):
        with suppress(OSError):
            backup.unlink()


def newer_backup(catalog: Catalog) -> Path | None:
    """The latest backup that has a change of labels which the catalog has not."""
    with catalog.reading() as db:
        tokens = set(_tokens(db))
    return next((backup for backup in list_backups(catalog.folder) if _token(backup) not in tokens), None)


def _is_usable(backup: Path) -> bool:
    try:
        with reading_file(backup):
            return True
    except MocapError:
        return False


def restore(catalog: Catalog) -> Path:
    """Put the newest sound backup in the catalog's place, and return it. The damaged file is kept beside it."""
    backup = next(filter(_is_usable, list_backups(catalog.folder)), None)
    if backup is None:
        raise MocapError(
            f"{catalog.path} is damaged, and has no sound backup; move it aside, index your folders again, and "
            "`import` an export of your tags"
        )
    catalog.disconnect()
    if catalog.path.exists():
        shutil.copyfile(catalog.path, unused_path(catalog.path.with_name("catalog-damaged.sqlite")))
    catalog.path.with_name(f"{catalog.path.name}-journal").unlink(missing_ok=True)  # it belongs to the damaged file
    with publishing(catalog.path) as part:
        shutil.copyfile(backup, part)
    return backup
