"""What an index knows of itself: which encoder it uses, and whether what is derived from it is up to date."""

import secrets
import sqlite3
from dataclasses import astuple, dataclass, fields, replace


@dataclass(frozen=True)
class State:
    """The default is that of a folder with no index."""

    # Both are random, not counted, so that a catalog restored from a backup is never taken for a later one.
    generation: str = ""  # changes with the clips, and with what taggers are to learn from
    label_revision: str = ""  # changes with every label
    encoder: str = ""  # the digest of the trained model in use; empty for the shipped one
    wanted_encoder: str = ""  # the one to switch to, once every shard has its vectors
    vectors: str = ""  # the id of the model that made the stored vectors
    derivation: str = ""  # the derived files that the last writer made, and its choices for them, as JSON
    finished: str = ""  # the `readiness` for which all derived files were made
    settled: str = ""  # the listing of the folders that the catalog matches, and the report on it, as JSON

    def readiness(self, release: str) -> str:
        """All that decides the derived files, given the stamp of this release."""
        return f"{self.generation} {self.wanted_encoder} {release}"

    @property
    def encoders(self) -> set[str]:
        """The trained models of which the index keeps a copy."""
        return {self.encoder, self.wanted_encoder} - {""}


_COLUMNS = ", ".join(field.name for field in fields(State))


def read_state(db: sqlite3.Connection) -> State:
    return State(*db.execute(f"SELECT {_COLUMNS} FROM state").fetchone())


def update_state(db: sqlite3.Connection, **changes: str) -> None:
    values = astuple(replace(read_state(db), **changes))
    db.execute(f"UPDATE state SET ({_COLUMNS}) = ({', '.join('?' * len(values))})", values)


def new_generation(db: sqlite3.Connection) -> None:
    """Note that what is derived from the catalog is out of date."""
    update_state(db, generation=secrets.token_hex(8))


def new_label_revision(db: sqlite3.Connection) -> None:
    update_state(db, label_revision=secrets.token_hex(8))
