"""The names of the files in an index folder."""

from dataclasses import dataclass
from pathlib import Path

import xxhash

from mocapstyle.rig.corrections import FILE_NAME


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def corrections(self) -> Path:
        return self.folder / FILE_NAME

    def poses(self, shard: int) -> Path:
        return self.folder.joinpath("shards", f"{shard:06}.h5")

    def vectors(self, shard: int, model: str) -> Path:
        return self.folder.joinpath("shards", f"{shard:06}.{model}.h5")

    def model(self, digest: str) -> Path:
        return self.folder / "models" / f"{digest}.safetensors"

    def derived(self, name: str, shard: int, source: object) -> Path:
        """`name` is such as `windows.faiss`, `shard` the first that it covers, and `source` all that decides it."""
        return self.folder / "derived" / f"{shard:06}.{xxhash.xxh3_64_hexdigest(repr(source).encode())}.{name}"

    def files(self) -> list[Path]:
        """Everything that mocapstyle wrote besides the catalog, and may therefore delete."""
        patterns = {
            "shards": ["[0-9]" * 6 + "*.h5"],
            "derived": ["[0-9]" * 6 + "*.*.*.*"],
            "models": ["[0-9a-f]" * 16 + ".safetensors"],
        }
        part = "[0-9a-f]" * 32 + ".part"
        return [
            path
            for name, own in patterns.items()
            for pattern in (*own, part)
            for path in (self.folder / name).glob(pattern)
        ]
