"""Find the files of an index that are damaged or missing."""

from pathlib import Path
from typing import NamedTuple

from mocapstyle.errors import DamagedIndexError
from mocapstyle.progress import Progress
from mocapstyle.store.catalog import Catalog, DamagedCatalogError, is_intact
from mocapstyle.store.clips import Clip, Shard, read_shard_clips, read_shards
from mocapstyle.store.encoders import is_whole
from mocapstyle.store.files import file_digest
from mocapstyle.store.hdf5 import SlotFile, is_sound
from mocapstyle.store.layout import Layout
from mocapstyle.store.state import read_state


class Damage(NamedTuple):
    poses: dict[int, Path]  # by the id of the shard
    vectors: list[Path]
    derived: list[Path]
    models: list[Path]

    @property
    def files(self) -> list[Path]:
        return [*self.poses.values(), *self.vectors, *self.derived, *self.models]


def is_catalog_sound(catalog: Catalog) -> bool:
    try:
        with catalog.reading() as db:
            return is_intact(db)
    except DamagedCatalogError:
        return False


def _holds(path: Path, shard: Shard, clips: list[Clip]) -> bool:
    """Whether a file of poses is sound, and has the frames that the catalog expects in each slot."""
    try:
        file = SlotFile(path)
        file.whole()
    except DamagedIndexError:
        return False
    lengths = dict(enumerate(end - start for start, end in zip(file.bounds, file.bounds[1:], strict=False)))
    return file.bounds[-1] == shard.frames and all(lengths.get(clip.slot) == clip.length for clip in clips)


def find_damage(catalog: Catalog, progress: Progress) -> Damage:
    layout = Layout(catalog.folder)
    with catalog.reading() as db:
        state = read_state(db)
        shards = {shard: read_shard_clips(db, shard.id) for shard in read_shards(db)}
    damage = Damage({}, [], [], [])
    for done, (shard, clips) in enumerate(shards.items(), start=1):
        if not _holds(layout.poses(shard.name), shard, clips):
            damage.poses[shard.id] = layout.poses(shard.name)
        if not is_sound(layout.vectors(shard.name, state.vectors)):
            damage.vectors.append(layout.vectors(shard.name, state.vectors))
        progress("Checking", done, len(shards))
    derived = layout.derived_checksums(state.derivation)
    damage.derived.extend(path for path, digest in derived.items() if not path.exists() or file_digest(path) != digest)
    damage.models.extend(layout.model(each) for each in sorted(state.encoders) if not is_whole(layout, each))
    return damage
