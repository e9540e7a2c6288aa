"""A Blender asset library: an action for each clip, with its tags, a catalog and a preview."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from PIL import Image, ImageDraw

from mocapstyle.errors import MocapError
from mocapstyle.export.page import SKELETON
from mocapstyle.formats.bvh.read import read_bvh
from mocapstyle.formats.bvh.write import write_bvh
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.skeleton import PARENTS
from mocapstyle.motion.vectors import norm, turn
from mocapstyle.parallel import groups
from mocapstyle.progress import Progress
from mocapstyle.results import TaggedClip
from mocapstyle.store.files import publish, publishing

CATALOGS = "blender_assets.cats.txt"
CLIPS_PER_FILE = 200
_NAMESPACE = uuid.UUID("7b0e6f0c-3a5d-4c1e-9a55-6d6f63617073")
_SCRIPT = Path(__file__).with_name("inside_blender.py")
_COLOURS = {1: "#58b0ff", 0: "#e8eaee", -1: "#ff9a4d"}


@dataclass(frozen=True)
class Asset:
    clip: TaggedClip
    folders: list[str]
    motion: Callable[[], Motion]

    @property
    def catalog(self) -> str:
        return "/".join(["Mocap", *(re.sub(r"[:\\\s]+", " ", folder).strip() or "-" for folder in self.folders)])


def find_blender(given: Path | str | None) -> str:
    named = given or os.environ.get("MOCAPSTYLE_BLENDER")
    usual = ["blender", "/Applications/Blender.app/Contents/MacOS/Blender"]
    usual += sorted(
        map(str, Path(os.environ.get("PROGRAMFILES", "/")).glob("Blender Foundation/*/blender.exe")), reverse=True
    )
    if not (found := next(filter(None, map(shutil.which, [str(named)] if named else usual)), None)):
        raise MocapError(f"cannot find {named or 'Blender'}; give the program's path with --blender-path")
    return found


def merge_catalogs(path: Path, catalogs: Sequence[str]) -> dict[str, str]:
    """Add the catalogs that the file lacks, keeping every line that it has. Returns each one's id."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    text = [line.decode("utf-8-sig", errors="replace").strip() for line in lines]
    entries = (line.split(":") for line in text if not line.startswith("#"))
    ids = {entry[1]: entry[0] for entry in entries if len(entry) >= 2}
    lines = lines if any(line.startswith("VERSION") for line in text) else [b"VERSION 1", *lines]
    for catalog in sorted(set(catalogs) - set(ids)):
        ids[catalog] = str(uuid.uuid5(_NAMESPACE, catalog))
        lines.append(f"{ids[catalog]}:{catalog}:{catalog.replace('/', '-')[-60:]}".encode())
    publish(path, b"\n".join(lines) + b"\n")
    return ids


def _preview(motion: Motion) -> Image.Image:
    """The pose that strays furthest from the clip's mean, which shows best what happens in it."""
    pose = turn(motion.pose[norm(motion.pose - motion.pose.mean(axis=0)).sum(axis=1).argmax()], np.array(0.7))
    points = 128 + (pose[:, :2] - (pose[:, :2].min(axis=0) + pose[:, :2].max(axis=0)) / 2) * np.array([120, -120])
    image = Image.new("RGBA", (256, 256), "#20242c")
    pen = ImageDraw.Draw(image)
    for joint in np.argsort(pose[:, 2]):
        pen.line(
            [*points[joint], *points[PARENTS[joint]]],
            _COLOURS[SKELETON["sides"][joint]],
            18 if joint == SKELETON["crown"] else 7,
        )
    return image.resize((128, 128), Image.Resampling.LANCZOS)


def _job(asset: Asset, catalog: str, stem: Path) -> dict[str, Any]:
    clip = asset.clip
    write_bvh(
        read_bvh(clip.path), stem.with_suffix(".bvh")
    )  # written afresh, as Blender's reader is stricter than ours
    tags = [*(tag.label for tag in clip.tags.values()), *clip.keywords, *(span.label for span in clip.ranges)]
    stem.with_suffix(".rgba").write_bytes(_preview(asset.motion()).transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes())
    return {
        "bvh": str(stem.with_suffix(".bvh")),
        "preview": str(stem.with_suffix(".rgba")),
        "name": Path(clip.path).stem + f" ({clip.character})" * bool(clip.character),
        "tags": list(dict.fromkeys(filter(None, tags))),
        "catalog": catalog,
        "description": f"{clip.frames} frames at {clip.fps:g} fps, from {clip.path}",
    }


def _run(program: str, job: Path) -> dict[str, str]:
    """Returns the reason for each BVH file that Blender could not import."""
    is_python = Path(program).name.lower().startswith("python")  # with Blender as the module `bpy`
    launch = ["-P"] if is_python else ["--background", "--factory-startup", "--python-exit-code", "1", "--python"]
    result = subprocess.run(
        [program, *launch, _SCRIPT, "--", job], capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    if not job.with_suffix(".done").exists():
        last = (result.stderr or result.stdout).decode(errors="replace").strip().splitlines()[-1:]
        raise MocapError(f"Blender failed ({''.join(last) or result.returncode}); use Blender 4.2 or newer")
    return json.loads(job.with_suffix(".done").read_text(encoding="utf-8"))


def write_assets(
    program: str, assets: Sequence[Asset], folder: Path, owner: str, progress: Progress, warn: Callable[[str], None]
) -> int:
    """Replace the .blend files that `owner` wrote in `folder` before, and leave all others alone."""
    prefix, written, count, done = f"mocapstyle-{xxhash.xxh32_hexdigest(owner.encode())}", set(), 0, 0
    ids = merge_catalogs(folder / CATALOGS, [asset.catalog for asset in assets])
    for number, batch in enumerate(groups(assets, CLIPS_PER_FILE, lambda asset: 1), start=1):
        with tempfile.TemporaryDirectory() as scratch:
            jobs, sources = [], {}
            for place, asset in enumerate(batch):
                try:
                    jobs.append(_job(asset, ids[asset.catalog], Path(scratch, str(place))))
                    sources[jobs[-1]["bvh"]] = asset.clip.path
                except (OSError, MocapError) as error:
                    warn(f"skipped {asset.clip.path}: {getattr(error, 'strerror', error)}")
            if jobs:
                job, blend = Path(scratch, "job.json"), Path(scratch, "assets.blend")
                job.write_text(json.dumps({"clips": jobs, "output": str(blend)}), encoding="utf-8")
                failures = _run(program, job)
                for bvh, reason in failures.items():
                    warn(f"skipped {sources[bvh]}: Blender could not import it ({reason})")
                written.add(target := folder / f"{prefix}-{number:03}.blend")
                with publishing(target) as part:
                    shutil.copyfile(blend, part)
                count += len(jobs) - len(failures)
        done += len(batch)
        progress("Exporting", done, len(assets))
    if count == len(assets):  # otherwise an older file may hold the only action of a clip that is offline
        for stale in set(folder.glob(f"{prefix}-[0-9][0-9][0-9].blend")) - written:
            stale.unlink()
    return count
