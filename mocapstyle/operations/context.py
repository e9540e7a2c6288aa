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
    from mocapstyle.models.embed import Embedder
    from mocapstyle.operations.view import View


@dataclass
class Context:
    folder: Path
    device: str
    workers: int | None  # that read files; None leaves it to the job
    progress: Progress
    warn: Callable[[str], None]
    embedder: "Embedder | None" = None  # the last one used, whose network may be loaded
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

    def view(self, required: bool = True) -> "View":
        """The index as last committed. It is kept for as long as nothing new is."""
        settings: dict[str, int | str] = {"generation": -1}
        if required or self.catalog.exists():
            with self.catalog.reading() as db:
                settings = read_settings(db)
        from mocapstyle.operations.view import View
        from mocapstyle.store.snapshot import Snapshot

        with self._lock:
            view = self._view
            if (
                view is None
                or view.tagging_id != tagging_id()
                or any(view.snapshot.settings.get(name) != settings.get(name) for name in ("generation", "derivation"))
            ):
                view = self._view = View(Snapshot(self.catalog, self.embedder))
                self.embedder = view.snapshot.embedder
            view.label_revision = int(settings.get("label_revision", 0))
            return view

    def drop_view(self) -> None:
        """Let go of its files, as Windows cannot delete one that is mapped."""
        self._view = None
