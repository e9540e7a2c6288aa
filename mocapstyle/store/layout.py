"""The names of the files in an index folder."""

from dataclasses import dataclass
from pathlib import Path

import xxhash

from mocapstyle.rig.corrections import FILE_NAME
from mocapstyle.store.location import BACKUPS
from mocapstyle.store.state import Derivation

_HEX = "[0-9a-f]"
_NUMBER = "[0-9]" * 6


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def corrections(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def backups(self) -> Path:
        return self.folder / BACKUPS

    def poses(self, shard_name: str) -> Path:
        return self.folder.joinpath("shards", f"{shard_name}.h5")

    def vectors(self, shard_name: str, model: str) -> Path:
        return self.folder.joinpath("shards", f"{shard_name}.{model}.h5")

    def model(self, digest: str) -> Path:
        return self.folder / "models" / f"{digest}.safetensors"

    def derived(self, name: str, shard: int, source: object) -> Path:
        """`name` is such as `windows.faiss`, `shard` the first that it covers, and `source` all that decides it."""
        return self.folder / "derived" / f"{shard:06}.{xxhash.xxh3_64_hexdigest(repr(source).encode())}.{name}"

    def derived_checksums(self, derivation: Derivation) -> dict[Path, str]:
        return {self.folder / "derived" / name: checksum for name, checksum in derivation.checksums.items()}

    def files(self) -> list[Path]:
        """Everything that mocapstyle wrote and can write again, and may therefore delete."""
        patterns = {
            "shards": [f"{_HEX * 32}*.h5", f"{_NUMBER}.h5", f"{_NUMBER}.*.h5"],
            "derived": [f"{_NUMBER}*.*.*.*"],
            "models": [f"{_HEX * 16}.safetensors"],
        }
        unfinished = f"{_HEX * 32}.part"
        return [
            path
            for name, own in patterns.items()
            for pattern in (*own, unfinished)
            for path in (self.folder / name).glob(pattern)
        ]
