"""What the operations of one `Library` share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mocapstyle.models.weights import tagging_id
from mocapstyle.progress import Progress
from mocapstyle.rig.corrections import Corrections, read_corrections
from mocapstyle.store.catalog import Catalog, read_settings
from mocapstyle.store.layout import Layout

if TYPE_CHECKING:
    from mocapstyle.operations.view import View


@dataclass
class Context:
    folder: Path
    device: str
    workers: int
    progress: Progress
    warn: Callable[[str], None]
    _view: "View | None" = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def catalog(self) -> Catalog:
        return Catalog(self.folder)

    @property
    def layout(self) -> Layout:
        return Layout(self.folder)

    def corrections(self) -> Corrections:
        return read_corrections(self.layout.corrections)

    def view(self, required: bool = True, afresh: bool = False) -> "View":
        """The index as last committed. It is kept for as long as nothing new is."""
        generation = -1
        if required or self.catalog.exists():
            with self.catalog.reading() as db:
                generation = int(read_settings(db)["generation"])
        from mocapstyle.operations.view import View
        from mocapstyle.store.snapshot import Snapshot

        with self._lock:
            if (
                afresh
                or self._view is None
                or (self._view.snapshot.generation, self._view.tagging_id) != (generation, tagging_id())
            ):
                self._view = View(Snapshot(self.catalog, self._view.snapshot.embedder if self._view else None))
            return self._view
