"""What an index knows of itself: which encoder it uses, and whether what is derived from it is up to date."""

import json
import secrets
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any


@dataclass(frozen=True)
class Derivation:
    """What the last writer derived, and from what."""

    model: str = ""
    generation: str = ""
    sections: list[tuple[list[int], bool]] = field(default_factory=list)  # see `windows.Section`
    lessons: dict[str, str] = field(default_factory=dict)  # by kind, the digest of a tagger's examples
    checksums: dict[str, str] = field(default_factory=dict)  # by the name of each derived file


@dataclass(frozen=True)
class State:
    """The default is that of a folder with no index."""

    # Both are random, not counted, so that a catalog restored from a backup is never taken for a later one.
    generation: str = ""  # changes with the clips, and with what taggers are to learn from
    label_revision: str = ""  # changes with every label
    encoder: str = ""  # the digest of the trained model in use; empty for the shipped one
    wanted_encoder: str = ""  # the one to switch to, once every shard has its vectors
    vectors: str = ""  # the id of the model that made the stored vectors
    finished: str = ""  # the `readiness` for which all derived files were made
    settled: str = ""  # see `settled.py`
    derivation: Derivation = field(default_factory=Derivation)

    def readiness(self, release: str) -> str:
        """All that decides the derived files, given the stamp of this release."""
        return f"{self.generation} {self.wanted_encoder} {release}"

    @property
    def encoders(self) -> set[str]:
        """The trained models of which the index keeps a copy."""
        return {self.encoder, self.wanted_encoder} - {""}


_COLUMNS = ", ".join(each.name for each in fields(State))


def read_state(db: sqlite3.Connection) -> State:
    *texts, derivation = db.execute(f"SELECT {_COLUMNS} FROM state").fetchone()
    with suppress(TypeError, ValueError):  # another release may note other things, and all can be derived again
        return replace(State(*texts), derivation=Derivation(**json.loads(derivation)))
    return State(*texts)


def update_state(db: sqlite3.Connection, **changes: Any) -> None:
    """`changes` are fields of State."""
    state = replace(read_state(db), **changes)
    values = list((vars(state) | {"derivation": json.dumps(vars(state.derivation))}).values())
    db.execute(f"UPDATE state SET ({_COLUMNS}) = ({', '.join('?' * len(values))})", values)


def new_generation(db: sqlite3.Connection) -> None:
    """Note that what is derived from the catalog is out of date."""
    update_state(db, generation=secrets.token_hex(8))


def new_label_revision(db: sqlite3.Connection) -> None:
    update_state(db, label_revision=secrets.token_hex(8))
