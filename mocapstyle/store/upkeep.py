"""Keep an index's folder in step with its catalog: switch models, reclaim space, delete what nothing refers to."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mocapstyle.parallel import groups
from mocapstyle.store.catalog import Catalog, advance, read_settings, set_setting
from mocapstyle.store.ingest import BATCH_FILES, BATCH_FRAMES, Writer
from mocapstyle.store.layout import Layout

MAX_SMALL_SHARDS = 8
MAX_WASTE = 0.25  # of a shard's frames


def switch_model(writer: Writer, encoder: str) -> None:
    """Embed every shard with the writer's model, skipping those already done, then switch in one commit."""
    with writer.catalog.reading() as db:
        if read_settings(db).get("vectors") == writer.model.id:
            return
        shards = [row[0] for row in db.execute("SELECT id FROM shards ORDER BY id")]
    if shards := [shard for shard in shards if not writer.shards.layout.vectors(shard, writer.model.id).exists()]:
        writer.embed_again(shards)
    with writer.catalog.writing() as db:
        set_setting(db, "encoder", encoder)
        set_setting(db, "vectors", writer.model.id)
        advance(db)


def reclaim(writer: Writer) -> None:
    """Rewrite the shards that are mostly replaced clips, and join small ones when there are many."""
    with writer.catalog.reading() as db:
        query = "SELECT shards.id, shards.frames, total(length), count(length) FROM shards"
        shards = db.execute(query + " LEFT JOIN clips ON shard = shards.id GROUP BY shards.id").fetchall()
    fill = {shard: max(used / BATCH_FRAMES, clips / BATCH_FILES) for shard, _, used, clips in shards}
    wasteful = {shard for shard, frames, used, _ in shards if used < (1 - MAX_WASTE) * frames}
    small = {shard for shard in fill if fill[shard] < 0.25}
    for group in groups(sorted(wasteful | small if len(small) > MAX_SMALL_SHARDS else wasteful), 1, fill.__getitem__):
        writer.merge(group)


def sweep(catalog: Catalog, derived: Iterable[Path]) -> None:
    """Delete the files that the catalog no longer refers to. One that Windows holds open goes next time."""
    layout = Layout(catalog.folder)
    with catalog.reading() as db:
        settings = read_settings(db)
        shards = [row[0] for row in db.execute("SELECT id FROM shards")]
    encoders = [str(settings.get(name, "")) for name in ("encoder", "wanted")]
    needed = {*derived, *map(layout.poses, shards), *map(layout.model, encoders)}
    needed |= {layout.vectors(shard, str(settings["vectors"])) for shard in shards}
    for path in layout.files():
        if path not in needed:
            with suppress(OSError):
                path.unlink()
