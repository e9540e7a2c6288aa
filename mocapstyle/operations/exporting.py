"""Write tags, ranges, pages and asset libraries out of an index."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mocapstyle.errors import MocapError, UsageError
from mocapstyle.export.page import hits_to_page
from mocapstyle.export.ranges import cut_range, range_name
from mocapstyle.export.tags import SIDECAR, clips_to_csv, clips_to_json, is_export
from mocapstyle.operations.context import Context
from mocapstyle.operations.tagging import Subject, describe, tag
from mocapstyle.operations.view import View
from mocapstyle.results import Hit, TaggedClip
from mocapstyle.store.files import publish, unused_path
from mocapstyle.store.labels import labels_by_clip
from mocapstyle.tagging.predict import Predictions


def all_tags(context: Context, view: View) -> list[TaggedClip]:
    """Every clip, and after them the labelled ones whose files are gone."""
    with context.catalog.reading() as db:
        labels = labels_by_clip(db)
    gone = [
        Subject(clip.path, clip.character, clip.timing, clip, None, Predictions({}, {}), 0)
        for clip in view.snapshot.stored
        if clip.missing
    ]
    kept = [
        replace(describe(each, labels.get(each.clip.id, [])), facts={}, notes=["the file is gone"])
        for each in gone
        if each.clip
    ]
    return tag(context, view, []) + kept


def export_tags(context: Context, view: View, kind: str, path: Path | None) -> str:
    text = {"csv": clips_to_csv, "json": clips_to_json}[kind](all_tags(context, view))
    if path:
        if path.exists() and not is_export(path):
            raise MocapError(f"{path} exists and is not an earlier export; name another file")
        publish(path, text.encode("utf-8-sig" if kind == "csv" else "utf-8"))  # Excel needs the mark to read UTF-8
    return text


def export_sidecars(context: Context, view: View) -> int:
    by_file: dict[str, list[TaggedClip]] = {}
    for clip in tag(context, view, []):
        by_file.setdefault(clip.path, []).append(clip)
    written = 0
    for path, clips in by_file.items():
        try:
            Path(path + SIDECAR).write_text(clips_to_json(clips), encoding="utf-8")
            written += 1
        except OSError as error:
            context.warn(f"skipped {path}: {error.strerror}")
    return written


def save_ranges(context: Context, hits: Sequence[Hit], folder: Path) -> list[Path]:
    saved = []
    for hit in hits:
        try:
            data = cut_range(hit.path, "", hit.start, hit.end, context.corrections())
        except (OSError, MocapError) as error:
            context.warn(f"skipped {hit.path}: {getattr(error, 'strerror', error)}")
            continue
        saved.append(unused_path(folder / range_name(hit.path, "", hit.start, hit.end)))
        saved[-1].write_bytes(data)
    if hits and not saved:
        raise MocapError("none of the hits' files could be read; run `mocapstyle index`")
    return saved


def save_page(view: View, hits: Sequence[Hit], path: Path, title: str) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: a page's name ends in .html")
    clips = [view.snapshot.by_id[hit.id] for hit in hits]
    cuts = [
        view.snapshot.motion(clip, slice(*clip.timing.from_source(hit.start, hit.end)))
        for hit, clip in zip(hits, clips, strict=True)
    ]
    publish(path, hits_to_page(hits, cuts, title).encode())


def export_blender(context: Context, view: View, folder: Path, blender: Path | str | None) -> int:
    from mocapstyle.export.blender import Asset, find_blender, write_assets

    program, assets = find_blender(blender), []
    for tagged in tag(context, view, []):
        clip = view.snapshot.clips_at(tagged.path)[tagged.character]
        root = Path(clip.path).parents[clip.relative.count("/")].name
        assets.append(Asset(tagged, [root, *clip.relative.split("/")[:-1]], partial(view.snapshot.motion, clip)))
    return write_assets(program, assets, folder, str(context.folder), context.progress, context.warn)
