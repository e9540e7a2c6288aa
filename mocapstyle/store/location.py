"""Where an index lives."""

import os
from pathlib import Path

DEFAULT = Path("indexes", "default")
CATALOG = "catalog.sqlite"
BACKUPS = "backups"


def find_index(given: Path | str | None = None) -> Path:
    """The given folder, else MOCAPSTYLE_INDEX, else the nearest `indexes/default`, else a new one here."""
    if given := given or os.environ.get("MOCAPSTYLE_INDEX"):
        return Path(given).expanduser().resolve()
    here = Path.cwd()
    return next((folder / DEFAULT for folder in (here, *here.parents) if (folder / DEFAULT).is_dir()), here / DEFAULT)


def list_backups(index: Path) -> list[Path]:
    """The backups of an index's catalog, the newest first."""
    return sorted((index / BACKUPS).glob("catalog_*_*_*.sqlite"), reverse=True)
