"""Keep an index's folder in step with its catalog: switch models, reclaim space, delete what nothing refers to."""

from contextlib import suppress

from mocapstyle.parallel import groups
from mocapstyle.store.catalog import Catalog
from mocapstyle.store.clips import Shard, read_shards
from mocapstyle.store.ingest import BATCH_FILES, BATCH_FRAMES, Writer
from mocapstyle.store.layout import Layout
from mocapstyle.store.shards import is_of_format_1
from mocapstyle.store.state import new_generation, read_state, update_state

MAX_SMALL_SHARDS = 8
SMALL_SHARD = 0.25  # of a batch
MAX_WASTE = 0.25  # of a shard's frames


def embed_missing(writer: Writer) -> None:
    """Give every shard vectors from the writer's model, skipping those that have them."""
    with writer.catalog.reading() as db:
        shards = read_shards(db)
    if lacking := [shard for shard in shards if not writer.layout.vectors(shard.name, writer.model.id).exists()]:
        writer.embed_again(lacking)


def switch_model(writer: Writer, encoder: str) -> None:
    """Embed every shard with the writer's model, then switch in one commit."""
    with writer.catalog.reading() as db:
        if read_state(db).vectors == writer.model.id:
            return
    embed_missing(writer)
    with writer.catalog.writing() as db:
        update_state(db, encoder=encoder, vectors=writer.model.id)
        new_generation(db)


def _share_of_batch(shard: Shard) -> float:
    return max(shard.used_frames / BATCH_FRAMES, shard.clips / BATCH_FILES)


def reclaim(writer: Writer) -> None:
    """Rewrite the shards that are mostly replaced clips or in an earlier format, and join small ones if many."""
    with writer.catalog.reading() as db:
        shards = read_shards(db)
    due = {shard for shard in shards if shard.used_frames < (1 - MAX_WASTE) * shard.frames}
    due |= {shard for shard in shards if is_of_format_1(shard.name)}
    small = {shard for shard in shards if _share_of_batch(shard) < SMALL_SHARD}
    if len(small) > MAX_SMALL_SHARDS:
        due |= small
    for group in groups(sorted(due), 1, _share_of_batch):
        writer.merge(group)


def sweep(catalog: Catalog) -> None:
    """Delete the files that the catalog no longer refers to. One that Windows holds open goes next time."""
    layout = Layout(catalog.folder)
    with catalog.reading() as db:
        state = read_state(db)
        names = [shard.name for shard in read_shards(db)]
    needed = {
        *layout.derived_checksums(state.derivation),
        *map(layout.poses, names),
        *map(layout.model, state.encoders),
    }
    needed |= {layout.vectors(name, state.vectors) for name in names}
    for path in layout.files():
        if path not in needed:
            with suppress(OSError):
                path.unlink()
