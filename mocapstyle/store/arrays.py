"""Dataclasses of arrays and plain values as safetensors, which unlike pickles hold data only."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mocapstyle.errors import DamagedIndexError
from mocapstyle.store.files import publish

Records = dict[str, dict[str, Any]]  # by name, each record's fields


def write_records(path: Path, records: Mapping[str, Mapping[str, Any]]) -> None:
    arrays: dict[str, np.ndarray] = {}
    plain = {}
    for number, (name, fields) in enumerate(records.items()):
        plain[name] = {field: value for field, value in fields.items() if not isinstance(value, np.ndarray)}
        arrays |= {
            f"{number}/{field}": np.ascontiguousarray(value)
            for field, value in fields.items()
            if field not in plain[name]
        }
    publish(path, save(arrays | {"0/": np.zeros(1)}, {"records": json.dumps(plain)}))


def read_records(path: Path) -> Records:
    try:
        with safe_open(path, "np") as file:
            records: Records = json.loads(file.metadata()["records"])
            names = list(records)
            for key in file.keys():  # noqa: SIM118
                number, field = key.split("/")
                if field:
                    records[names[int(number)]][field] = file.get_tensor(key)
            return records
    except (SafetensorError, OSError, ValueError, LookupError, TypeError) as error:
        raise DamagedIndexError(path) from error
