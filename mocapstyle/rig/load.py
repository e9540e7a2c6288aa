"""From a file to the canonical motion of each character in it."""

from dataclasses import dataclass
from pathlib import Path

from mocapstyle.errors import FormatError, MocapError
from mocapstyle.formats.bvh.header import Header
from mocapstyle.formats.bvh.limits import MAX_SECONDS
from mocapstyle.formats.bvh.read import read_bvh
from mocapstyle.formats.bvh.take import Take
from mocapstyle.motion.motion import Motion
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.rig.body import find_bodies
from mocapstyle.rig.canonicalise import body_to_motion
from mocapstyle.rig.corrections import Correction, Corrections
from mocapstyle.rig.tree import Tree
from mocapstyle.rig.up import find_up


@dataclass(frozen=True, eq=False)
class Character:
    motion: Motion
    timing: Timing
    joints: dict[str, int]  # canonical name to node of the take
    up: str
    notes: tuple[str, ...]


def read_take(path: Path, corrections: Corrections) -> Take:
    """Read a file, keeping only the rows that resampling will use."""

    def step(header: Header) -> int:
        fps = corrections.get(header.skeleton.rig, Correction()).fps or header.fps
        return int(fps // FPS if fps % FPS == 0 else max(1, fps // (1.5 * FPS)))

    return read_bvh(path, step)


def take_to_characters(take: Take, corrections: Corrections) -> list[Character]:
    correction = corrections.get(take.skeleton.rig, Correction())
    fps = correction.fps or take.fps
    if take.frames > MAX_SECONDS * fps:
        raise FormatError(f"at {fps:g} fps the take is longer than the limit of {MAX_SECONDS // 3600} hours")
    tree = Tree(take)
    characters = []
    for body in find_bodies(tree, correction.joints):
        up, clear = (correction.up, True) if correction.up else find_up(tree, body)
        motion, timing = body_to_motion(tree, body, up, fps)
        notes = (
            take.notes
            + body.notes
            + (() if clear else (f"the up axis is probably {up}; check it with inspect --plot",))
        )
        characters.append(Character(motion, timing, body.joints, up, notes))
    return characters


def load_characters(path: Path | str, corrections: Corrections | None = None) -> list[Character]:
    """As the two above, for one file that the user named: any error gives its path and a remedy."""
    path = require_file(path)
    try:
        return take_to_characters(read_take(path, corrections or {}), corrections or {})
    except MocapError as error:
        raise explain(path, error) from None


def require_file(path: Path | str) -> Path:
    path = Path(path).expanduser()
    if not path.is_file():
        raise MocapError(f"{path}: {'not a file' if path.exists() else 'no such file'}; give the path of a BVH file")
    return path.resolve()


def explain(path: Path, error: MocapError) -> MocapError:
    remedy = "export it again or choose another file" if isinstance(error, FormatError) else "see `mocapstyle inspect`"
    error.args = (f"{path}: {error}; {remedy}",)
    return error
