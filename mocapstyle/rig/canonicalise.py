"""Put a mapped body on the canonical skeleton. Only directions carry over, never lengths."""

from itertools import pairwise

import numpy as np

from mocapstyle.compiled import compiled
from mocapstyle.motion.kinematics import locate
from mocapstyle.motion.motion import Motion, directions_to_motion
from mocapstyle.motion.points import between, length, point
from mocapstyle.motion.resample import sample
from mocapstyle.motion.skeleton import JOINT, LEG_LENGTH, NAMES, PARENTS, joints
from mocapstyle.motion.timing import FPS, Timing
from mocapstyle.motion.vectors import angle, cross, dot, median, norm, unit
from mocapstyle.rig.body import SIDES, Body
from mocapstyle.rig.tree import Tree
from mocapstyle.rig.up import leg_length, upright_matrix

_HINGES = joints("elbow", "knee"), joints("wrist", "ankle")
_CHUNK = 4096  # rows posed at once

# A place on the source skeleton: a node, and whether to go one bone's length beyond it.
Place = tuple[int, bool]


def _recipe(tree: Tree, body: Body) -> list[tuple[Place, Place, int, float]]:
    """Each source bone, a canonical bone in which its direction has a say, and how much."""
    recipe: list[tuple[Place, Place, int, float]] = []
    at = body.joints

    def add(joint: str, start: int, end: int | None, weight: float = 1.0) -> None:
        recipe.append(((start, False), (start, True) if end is None else (end, False), JOINT[joint], weight))

    # The spine's bones count equally, so that their lengths have no say; but one that sticks out sideways is rigging.
    bones = np.array([tree.direction(start, end) for start, end in pairwise(body.trunk)])
    astray = np.degrees(angle(bones, unit(median(bones)))).mean(axis=1)
    shares = np.clip((38 - astray) / 16, 0.01, 1)
    lower = np.clip(shares.sum() / 2 - (shares.cumsum() - shares), 0, shares)
    for index, (start, end) in enumerate(pairwise(body.trunk)):
        add("spine", start, end, lower[index])
        add("neck", start, end, shares[index] - lower[index])
    for start, end in pairwise(tree.path(at["neck"], at["head"])):
        add("head", start, end)
    if at["neck"] == at["head"]:
        add("head", at["head"], at.get("crown"))
    add("crown", at["head"], at.get("crown"))
    # Hips and shoulders keep only the line across them: how a rig reaches them from its spine is its maker's habit.
    for joint in ("hip", "shoulder"):
        junction = tree.junction(at[f"left_{joint}"], at[f"right_{joint}"])
        for side, sign in zip(SIDES, (1, -1), strict=True):
            for start, end in pairwise(tree.path(junction, at[f"{side}_{joint}"])):
                add(f"left_{joint}", start, end, sign)
                add(f"right_{joint}", start, end, -sign)
    for index in joints("elbow", "wrist", "hand", "knee", "ankle", "toe"):
        if NAMES[index] in at or NAMES[index].endswith("hand"):
            add(NAMES[index], at[NAMES[PARENTS[index]]], at.get(NAMES[index]))
    return recipe


def _pose(tree: Tree, body: Body, up: str) -> tuple[np.ndarray, np.ndarray]:
    """Bone directions (rows, joints, 3) and the pelvis's path in metres (rows, 3), Y up, for the take's rows."""
    starts, ends, targets, weights = zip(*_recipe(tree, body), strict=True)
    hips = [(body.joints[f"{side}_hip"], False) for side in SIDES]
    places = {place: number for number, place in enumerate(dict.fromkeys([*hips, *starts, *ends]))}
    bones = np.array([[places[place] for place in starts], [places[place] for place in ends], targets])
    nodes = np.array([node for node, _ in places])
    # A head or hand with nothing beyond it still turns: its tip is taken to continue its own bone.
    points = tree.skeleton.offsets[nodes] * np.array([beyond for _, beyond in places])[:, None]
    scale = LEG_LENGTH / leg_length(tree, body)
    directions, root = [], []
    rows = np.arange(len(tree.take.values))
    for start in range(0, len(rows), _CHUNK):
        posed = locate(tree.take, tree.offsets, rows[start : start + _CHUNK], nodes, points)
        posed = posed if up == "+Y" else posed @ upright_matrix(up).T
        directions.append(_blend(posed, bones, np.array(weights, np.float64), len(NAMES)))
        root.append((posed[:, 0] + posed[:, 1]) * (scale / 2))
    return _fill_in(np.concatenate(directions)), np.concatenate(root)


@compiled(fastmath=True)
def _blend(posed: np.ndarray, bones: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """(rows, count, 3) unit directions. `bones` is (3, n): where each starts and ends, and the direction it adds to."""
    out = np.zeros((len(posed), count, 3), np.float32)
    for row in range(len(posed)):
        for n in range(len(weights)):
            bone = between(posed, row, bones[0, n], bones[1, n])
            share = weights[n] / (length(bone) + 1e-12)
            for axis in range(3):
                out[row, bones[2, n], axis] += share * bone[axis]
        for joint in range(count):
            share = 1 / (length(point(out, row, joint)) + 1e-12)
            for axis in range(3):
                out[row, joint, axis] *= share
    return out


def _fill_in(directions: np.ndarray) -> np.ndarray:
    """A foot that the rig lacks stands square to its shin; a head or hand continues the bone before it."""
    for joint in joints("head", "crown", "hand", "toe"):
        if not directions[:, joint].any():
            before = directions[:, PARENTS[joint]]
            square = cross(before, directions[:, JOINT["left_hip"]])
            directions[:, joint] = unit(square + 0.4 * before) if joint in joints("toe") else before
    return directions


def _calibration_rows(directions: np.ndarray) -> int:
    """How many leading rows hold a straight-limbed pose from which the body then jumps into the motion."""
    first = directions[0]
    if len(directions) < 2 or dot(first[_HINGES[0]], first[_HINGES[1]]).min() < 0.9:
        return 0
    steps = norm(np.diff(directions[: 20 * FPS], axis=0)).mean(axis=1)
    held = int(np.argmax(steps > 0.003))
    return held + 1 if steps[held] > 0.08 + 3 * steps[held + 1 : held + 4].max(initial=0) else 0


def body_to_motion(tree: Tree, body: Body, up: str, fps: float) -> tuple[Motion, Timing]:
    directions, root = _pose(tree, body, up)
    skip = _calibration_rows(directions)
    directions, root = directions[skip:], root[skip:]
    times = tree.take.numbers[skip:] * (FPS / fps)
    first = int(np.ceil(times[0] - 1e-6))
    wanted = np.arange(first, max(int(times[-1] + 1e-6), first) + 1)
    if len(wanted) != len(times) or np.abs(wanted - times).max() > 1e-6:
        rows = np.interp(wanted, times, np.arange(len(times)))
        directions, root = unit(sample(directions, rows)), sample(root, rows)
    return directions_to_motion(directions, root), Timing(fps, tree.take.frames, first, len(wanted))
