"""`check`, and its repair."""

from pathlib import Path

from mocapstyle.operations.context import Context
from mocapstyle.operations.indexing import index_files
from mocapstyle.operations.writing import changing, locked, open_writer, warn_of_newer_backup
from mocapstyle.results import CheckReport, Skipped
from mocapstyle.store.backups import restore
from mocapstyle.store.clips import drop_shards, read_clips
from mocapstyle.store.damage import Damage, find_damage, is_catalog_sound
from mocapstyle.store.state import new_generation, update_state


def _describe(files: list[Path]) -> list[Skipped]:
    return [Skipped(str(path), "damaged" if path.exists() else "missing") for path in files]


def _discard(context: Context, damage: Damage) -> None:
    """Leave the index as if the damaged files had never been made."""
    with context.catalog.writing() as db:
        if damage.models:
            context.warn(
                "the index's trained model is damaged, so the shipped one takes over; `index --model` sets another"
            )
            update_state(db, encoder="", wanted_encoder="")
        drop_shards(db, damage.poses)
        new_generation(db)
    context.drop_view()
    for path in damage.files:
        path.unlink(missing_ok=True)


def _repair(context: Context) -> CheckReport:
    from mocapstyle.store.upkeep import embed_missing

    damage = find_damage(context.catalog, context.progress)
    problems = _describe(damage.files)
    if problems:
        _discard(context, damage)
    embed_missing(open_writer(context))
    with context.catalog.reading() as db:
        sources = sorted({clip.path for clip in read_clips(db) if not clip.missing and not clip.shard})
    if within_reach := [path for path in sources if Path(path).is_file()]:
        index_files(context, within_reach)
    return CheckReport(problems, True, sorted(set(sources) - set(within_reach)))


def check(context: Context, repair: bool) -> CheckReport:
    problems = [] if is_catalog_sound(context.catalog) else _describe([context.catalog.path])
    if problems and not repair:
        return CheckReport(problems)
    if problems:
        with locked(context, "check --repair"):
            context.warn(f"Restored the catalog from {restore(context.catalog)}")
    warn_of_newer_backup(context)
    if not repair:
        return CheckReport(_describe(find_damage(context.catalog, context.progress).files))
    with changing(context, "check --repair"):
        report = _repair(context)
    return CheckReport(problems + report.problems, True, report.lost)
