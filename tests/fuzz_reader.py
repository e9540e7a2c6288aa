"""Fuzz the reader and the rig mapper: `pip install atheris`, then `python -m tests.fuzz_reader -max_total_time=300`."""

# ruff: noqa: E402
import io
import os
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

if __name__ == "__main__":
    import atheris

    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=tempfile.mkdtemp())

# Numba cannot read instrumented bytecode, so the modules with compiled loops are left as they are.
COMPILED = [f"mocapstyle.{name}" for name in ("formats.bvh.scan", "formats.bvh.take", "motion.kinematics")]
with atheris.instrument_imports(include=["mocapstyle"], exclude=COMPILED) if __name__ == "__main__" else nullcontext():
    from mocapstyle.formats.bvh.read import stream_to_take
    from mocapstyle.rig.characters import take_to_characters

import numpy as np

from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.errors import MocapError
from mocapstyle.features.summaries import hand_made
from mocapstyle.formats.bvh.write import take_to_text

SEEDS = [take_to_text(make_take(rig=rig, seconds=0.1)).encode() for rig in RIGS.values()]


def read_anything(data):
    try:
        characters = take_to_characters(stream_to_take(io.BytesIO(data)), {})
    except MocapError:
        return "refused"
    for character in characters:
        assert all(
            np.isfinite(values).all()
            for values in (character.motion.pose, character.motion.root, *hand_made(character.motion).values())
        )
    return "motion"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, folder], read_anything)
        atheris.Fuzz()
