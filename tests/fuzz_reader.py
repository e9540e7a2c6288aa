"""Fuzz a reader and the rig mapper: `pip install atheris`, then `python -m tests.fuzz_reader glb -max_total_time=300`.

The first argument is one of the keys of SEEDS.
"""

# ruff: noqa: E402
import json
import os
import sys
import tempfile
import warnings
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    import atheris

    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=tempfile.mkdtemp())

# Numba cannot read instrumented bytecode, so the modules with compiled loops are left as they are.
COMPILED = [
    f"mocapstyle.{name}" for name in ("formats.bvh.scan", "formats.bvh.take", "motion.kinematics", "motion.rotations")
]
with atheris.instrument_imports(include=["mocapstyle"], exclude=COMPILED) if __name__ == "__main__" else nullcontext():
    from mocapstyle.formats import READERS, companions
    from mocapstyle.loading import load_clips

    for reader in READERS.values():
        import_module(f"mocapstyle.formats.{reader}")

import numpy as np

from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.errors import FileError
from mocapstyle.formats.bvh.write import take_to_text
from tests.formats.test_acclaim import AMC, ASF
from tests.formats.writers import Gltf

_WALK = make_take(seconds=0.1)
_JOINTS = list(range(len(_WALK.skeleton.names)))
GLTF = Gltf.of_takes({"a": _WALK}).skin(_JOINTS, _JOINTS)
GLTF.document["skins"][0]["inverseBindMatrices"] = GLTF.accessor(np.tile(np.eye(4), (len(_JOINTS), 1, 1)))
GLTF.document["extensions"] = {"VRM": {"humanoid": {"humanBones": [{"bone": "head", "node": 4}]}}}
GLTF.animation("b").curve(0, "scale", [0, 0.1], np.ones((6, 3)), "CUBICSPLINE")
SEEDS = {
    "bvh": [take_to_text(make_take(rig=rig, seconds=0.1)).encode() for rig in RIGS.values()],
    "glb": [GLTF.binary(), GLTF.embedded()],
    "amc": [AMC.encode()],
    "asf": [ASF.encode()],
}


def read_anything(kind, data):
    """Returns "motion" or "refused". Any other exception, a warning or a value that is not finite is a fault."""
    path = Path("fuzzed.amc" if kind == "asf" else f"fuzzed.{kind}").resolve()
    if kind in ("amc", "asf"):
        Path("fuzzed.amc").write_text(AMC)
        Path("fuzzed.asf").write_text(ASF)
    Path(f"fuzzed.{kind}").write_bytes(data)
    companions(path)
    try:
        with warnings.catch_warnings(action="error"):
            clips = load_clips(path, {})
    except FileError:
        return "refused"
    for clip in clips:
        assert all(np.isfinite(values).all() for values in (clip.motion.pose, clip.motion.heading, clip.motion.root))
    return "motion"


def _places(value):
    """Every (container, key) in some JSON."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(inner)


def with_json_edits(edits):
    """The glTF seed with values replaced, since few changes of bytes leave JSON whole. An edit is a share of the way
    through the document, and a new value."""
    document = json.loads(GLTF.embedded())
    for share, value in edits:
        places = list(_places(document))
        container, key = places[int(share * (len(places) - 1))]
        container[key] = json.loads(json.dumps(value))
    return json.dumps(document).encode()


if __name__ == "__main__":
    kind = sys.argv.pop(1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("seeds").mkdir()
        for number, seed in enumerate(SEEDS[kind]):
            Path("seeds", str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "seeds"], lambda data: read_anything(kind, data))
        atheris.Fuzz()
