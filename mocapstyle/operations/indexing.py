"""Bring an index up to date with the disk. When nothing has changed, neither NumPy nor a model is loaded."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mocapstyle.errors import MocapError
from mocapstyle.models.device import choose_device
from mocapstyle.models.weights import release_stamp
from mocapstyle.operations.context import Context
from mocapstyle.results import IndexReport, Skipped
from mocapstyle.store.catalog import read_folders, read_settings, set_setting
from mocapstyle.store.files import file_digest
from mocapstyle.store.lock import writer_lock
from mocapstyle.store.plan import Known, Plan, make_plan, read_known, resolve
from mocapstyle.store.record import record_plan
from mocapstyle.store.settled import listing_digest, note_settled, settled_report
from mocapstyle.store.walk import Walk, walk

if TYPE_CHECKING:
    from mocapstyle.store.ingest import Writer


@contextmanager
def changing(context: Context, job: str, create: bool = False) -> Iterator[None]:
    """Hold the writer's lock, and afterwards bring what is derived up to date."""
    try:
        if create and not context.catalog.exists():
            context.catalog.create()
            context.warn(f"Created an index at {context.folder}")
        with context.catalog.reading():
            pass  # says so if there is no index, or a newer one
        with writer_lock(context.folder, job):
            yield
            finish(context)
    except OSError as error:
        raise MocapError(
            f"cannot write to the index at {context.folder}: {error.strerror or error}; what was finished is kept, so "
            "put this right and run the command again"
        ) from error


def open_writer(context: Context) -> "Writer":
    """A writer with the model that the index should have. Stored poses are first embedded with it, if need be."""
    from mocapstyle.models.embed import Embedder
    from mocapstyle.store.encoders import encoder_model
    from mocapstyle.store.ingest import Writer
    from mocapstyle.store.upkeep import switch_model

    with context.catalog.reading() as db:
        encoder = str(read_settings(db).get("wanted", ""))
    model = encoder_model(context.layout, encoder)
    if context.embedder is None or context.embedder.model != model:
        context.embedder = Embedder(model)
    writer = Writer(context.catalog, context.embedder, lambda: choose_device(context.device), context.progress)
    switch_model(writer, encoder)
    return writer


def _state(settings: dict[str, int | str]) -> str:
    return f"{settings['generation']} {settings.get('wanted', '')} {release_stamp()}"


def derived_checksums(settings: dict[str, int | str]) -> dict[str, str]:
    return json.loads(str(settings.get("derived", "{}")))


def _is_finished(context: Context, settings: dict[str, int | str]) -> bool:
    return settings.get("finished") == _state(settings) and all(
        (context.folder / "derived" / name).exists() for name in derived_checksums(settings)
    )


def finish(context: Context) -> None:
    with context.catalog.reading() as db:
        settings = read_settings(db)
    if _is_finished(context, settings):
        return
    from mocapstyle.operations.view import View
    from mocapstyle.store.snapshot import Snapshot
    from mocapstyle.store.upkeep import reclaim, sweep

    context.drop_view()
    writer = open_writer(context)
    reclaim(writer)
    view, earlier, checksums = (
        View(Snapshot(context.catalog, writer.embedder), writing=True),
        derived_checksums(settings),
        {},
    )
    files = list(view.files())
    for done, file in enumerate(files):
        context.progress("Preparing search", done, len(files))
        if not (checksum := file.path.exists() and earlier.get(file.path.name)):
            file.write(file.path, file.build())
        checksums[file.path.name] = checksum or file_digest(file.path)
    with context.catalog.writing() as db:
        set_setting(db, "derived", json.dumps(checksums))
        set_setting(db, "derivation", view.derivation)
    sweep(context.catalog, [file.path for file in files])
    with context.catalog.writing() as db:
        set_setting(db, "finished", _state(read_settings(db)))
    context.progress("Preparing search", 1, 1)


def _plan(context: Context, paths: Sequence[str], look: Walk) -> tuple[Plan, IndexReport]:
    known = Known()
    if context.catalog.exists() or not paths:
        with context.catalog.reading() as db:
            known = read_known(db)
    plan = make_plan(known, paths, context.corrections(), look)
    again = {job.file.path for job in plan.read}
    moved = sum(len(job.clips) for job in plan.moved if job.file.path not in again)
    skipped = [Skipped(*pair) for pair in plan.skipped.items()]
    return plan, IndexReport(0, moved, plan.unchanged, len(plan.gone), skipped, offline=plan.offline)


def update(context: Context, paths: Sequence[str], look: Walk = walk) -> IndexReport:
    """For the holder of the writer's lock."""
    plan, report = _plan(context, paths, look)
    with context.catalog.writing() as db:
        record_plan(db, plan)
    if plan.read:
        open_writer(context).ingest(plan.read, context.corrections(), context.workers, report)
    report.skipped.sort(key=lambda each: each.path)
    return report


def _warn_of_idle_corrections(context: Context) -> None:
    with context.catalog.reading() as db:
        query = "SELECT 1 FROM clips WHERE rig = ?1 UNION ALL SELECT 1 FROM skipped WHERE rig = ?1"
        idle = [rig for rig in context.corrections() if not db.execute(query, (rig,)).fetchone()]
    for rig in idle:
        context.warn(
            f"no indexed file is on the rig [{rig}] of {context.layout.corrections}; `inspect` shows a file's id"
        )


def index(context: Context, paths: Sequence[Path | str], model: Path | str | None, dry_run: bool) -> IndexReport:
    resolved, look = [resolve(path) for path in paths], cache(walk)  # on a share, listing is most of a refresh
    if context.device != "auto":
        choose_device(context.device)
    if dry_run or not context.catalog.exists():
        plan, report = _plan(context, resolved, look)  # a wrong path is refused before an index is made for it
        if dry_run:
            report.added = sum(not job.clips for job in plan.read)
            report.updated += sum(len(job.clips) for job in plan.read)
            report.changes = {job.file.path: "update" if job.clips else "add" for job in plan.read + plan.moved}
            report.changes |= {clip.path: "remove" for clip in plan.gone if clip.path not in report.changes}
            return report
        del plan
    settings: dict[str, int | str] = {}
    folders = []
    if context.catalog.exists():
        with context.catalog.reading() as db:
            settings, folders = read_settings(db), read_folders(db)
    is_whole = all(Path(path).is_dir() for path in resolved) if resolved else all(folder.whole for folder in folders)
    digest = (
        listing_digest(sorted(resolved or [folder.path for folder in folders]), context.corrections(), look)
        if is_whole
        else None
    )
    if (
        digest
        and model is None
        and settings
        and _is_finished(context, settings)
        and (known := settled_report(settings, digest))
    ):
        return known
    with changing(context, "index", create=True):
        if model is not None:
            from mocapstyle.store.encoders import adopt_encoder

            encoder = adopt_encoder(context.layout, model)
            with context.catalog.writing() as db:
                set_setting(db, "wanted", encoder)
        report = update(context, resolved, look)
        look.cache_clear()
        finish(context)
        _warn_of_idle_corrections(context)
        if digest:
            with context.catalog.writing() as db:
                note_settled(db, digest, report)
        return report
