"""The Python interface. Methods import what they need when called, so that each command starts quickly."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mocapstyle.choices import BodyPart, By, Form, TrainingOptions
from mocapstyle.errors import DamagedIndexError
from mocapstyle.models.device import check_name, cores
from mocapstyle.operations.context import Context
from mocapstyle.progress import Progress, silent
from mocapstyle.results import Evaluation, Hit, IndexReport, Info, Inspection, TaggedClip, TeachReport
from mocapstyle.store.location import find_index

if TYPE_CHECKING:
    from mocapstyle.operations.view import View

T = TypeVar("T")
PathLike = Path | str
Paths = PathLike | Iterable[PathLike] | None
Frames = tuple[int | None, int | None]


def _listed(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def _path(path: PathLike) -> Path:
    return Path(path).expanduser()


class Library:
    """An index of motion clips. Making the object touches nothing; `index` and `teach` create the index.

    `path` defaults to MOCAPSTYLE_INDEX, else the nearest `indexes/default`. `progress(stage, done, total)` and
    `warn(message)` hear about long jobs and passed-over files. Faults that a user can mend raise `MocapError`.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        device: str = "auto",
        workers: int | None = None,
        progress: Progress = silent,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.path = find_index(path)
        self._context = Context(self.path, check_name(device), workers or cores(), progress, warn)

    def _read(self, read: Callable[["View"], T], required: bool = True) -> T:
        """A writer may delete the files of the generation being read; the next one is then tried."""
        while True:
            view = self._context.view(required)
            try:
                return read(view)
            except DamagedIndexError:
                if self._context.view(required) is view:
                    raise

    def index(self, paths: Paths = None, *, model: PathLike | None = None, dry_run: bool = False) -> IndexReport:
        """Add files and folders, or refresh the known ones. `model` is a file from `train`, or "default"."""
        from mocapstyle.operations.indexing import index

        return index(self._context, _listed(paths), model, dry_run)

    def search(
        self,
        *,
        like: Paths = None,
        frames: Frames | None = None,
        by: str = "motion",
        k: int = 10,
        per_clip: int = 1,
        mirror: bool = False,
        body: str | None = None,
        unlike: Paths = None,
        character: int = 0,
    ) -> list[Hit]:
        """The `k` best clips, with up to `per_clip` ranges of each, best first."""
        from mocapstyle.operations.searching import Request, search

        request = Request(
            _listed(like),
            _listed(unlike),
            frames,
            character,
            By(by),
            k,
            per_clip,
            mirror,
            BodyPart(body) if body else None,
        )
        request.check()
        return self._read(lambda view: search(self._context, view, request))

    def tag(self, paths: Paths = None, *, timeline: bool = False) -> list[TaggedClip]:
        """The tags of these files and folders, which need not be indexed; with no paths, of every indexed clip."""
        from mocapstyle.operations.tagging import tag

        listed = _listed(paths)
        return self._read(lambda view: tag(self._context, view, listed, timeline), required=not listed)

    def teach(
        self, labels: PathLike | None = None, *, kinds: Sequence[str] | str = (), pattern: str | None = None
    ) -> TeachReport:
        """Store the labels in a CSV file, or those that `pattern` finds in the indexed paths, and fit taggers.

        With neither, the taggers are fitted to the tags that users have already set.
        """
        from mocapstyle.operations.teaching import teach

        kinds = kinds.split(",") if isinstance(kinds, str) else kinds or ()
        return teach(self._context, _path(labels) if labels else None, pattern, kinds)

    def train(self, labels: PathLike, kind: str, output: PathLike, options: TrainingOptions | None = None) -> Path:
        """Train the ResNet-50 on one column of a CSV file, or of a folder's `labels.csv`, for `index(model=...)`."""
        from mocapstyle.operations.training import train

        return train(self._context, _path(labels), kind, _path(output), options or TrainingOptions())

    def evaluate(
        self,
        labels: PathLike,
        kind: str,
        output: PathLike,
        *,
        split: str = "clip",
        network: TrainingOptions | None = None,
    ) -> Evaluation:
        """Score `teach`, or with `network` score `train`, on held-out clips, and draw pictures in the folder `output`."""
        from mocapstyle.operations.evaluation import evaluate

        return evaluate(self._context, _path(labels), kind, _path(output), split, network)

    def inspect(self, path: PathLike, *, plot: PathLike | None = None) -> Inspection:
        """How a file is read and mapped. `plot` names a picture of its source and canonical poses."""
        from mocapstyle.operations.inspection import inspect

        return inspect(self._context, path, _path(plot) if plot else None)

    def image(
        self,
        path: PathLike,
        output: PathLike,
        *,
        form: str = "quaternion",
        frames: Frames | None = None,
        raw: bool = False,
    ) -> None:
        """Draw a clip as the network sees it."""
        from mocapstyle.operations.inspection import image

        image(self._context, path, _path(output), Form(form), frames, raw)

    def info(self) -> Info:
        from mocapstyle.operations.summary import info

        return info(self._context)
