"""From four limbs to a whole body: left and right, the trunk, the head, hands and feet."""

from dataclasses import dataclass

import numpy as np

from mocapstyle.errors import CorrectionError, NotHumanoidError
from mocapstyle.motion.skeleton import NAMES
from mocapstyle.motion.vectors import cross, dot, unit
from mocapstyle.rig.animals import why_not_human
from mocapstyle.rig.hints import side, suggests
from mocapstyle.rig.limbs import Figure, Limb, Pair, find_figures, pair_up
from mocapstyle.rig.tree import Tree

SIDES = ("left", "right")
ARM, LEG = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
LIMB_JOINTS = tuple(f"{each}_{joint}" for each in SIDES for joint in ARM + LEG)


@dataclass(frozen=True)
class Body:
    joints: dict[str, int]  # canonical name to node; crown, hands, toes and spine may be missing
    trunk: list[int]  # the points from the pelvis to the neck
    notes: tuple[str, ...]


def find_bodies(tree: Tree, corrected: dict[str, str]) -> list[Body]:
    """Each character in the take. `corrected` maps canonical names to names in the file, and has the last word."""
    fixed = {joint: _point_named(tree, name) for joint, name in corrected.items()}
    if all(joint in fixed for joint in LIMB_JOINTS):
        return [_complete(tree, _given_figure(tree, fixed), fixed, ())]
    bodies, refusal = [], NotHumanoidError(_why_no_figure(tree))
    for figure in find_figures(tree):
        figure, notes = _left_first(tree, figure)
        top = tree.junction(figure.legs.junction, figure.arms.junction)
        own = {joint: point for joint, point in fixed.items() if top in tree.lineage[point]}
        try:
            if own:
                figure = _given_figure(tree, _limb_joints(figure) | own)
            body = _complete(tree, figure, own, notes)
            if not own and (reason := why_not_human(tree, figure, body.joints["head"])):
                raise NotHumanoidError(reason)
            bodies.append(body)
        except NotHumanoidError as error:
            refusal = error
    if not bodies:
        raise refusal
    return bodies


def _why_no_figure(tree: Tree) -> str:
    count = sum(map(bool, tree.skeleton.names))
    if count < 10:
        return f"it has only {count} joint{'s' if count > 1 else ''}, too few for two arms, two legs and a head"
    return f"its {count} joints do not form two legs, two arms and a head on one trunk"


def _point_named(tree: Tree, name: str) -> int:
    for node in range(len(tree.point)):
        if tree.skeleton.label(node) == name:
            return tree.point[node]
    raise CorrectionError(
        f"the correction for rig {tree.skeleton.rig} names {name!r}, which is not a joint of this file"
    )


def _limb_joints(figure: Figure) -> dict[str, int]:
    return {
        f"{each}_{joint}": point
        for pair, names in ((figure.arms, ARM), (figure.legs, LEG))
        for each, limb in zip(SIDES, (pair.one, pair.other), strict=True)
        for joint, point in zip(names, limb[:3], strict=True)
    }


def _given_figure(tree: Tree, joints: dict[str, int]) -> Figure:
    def limb(each: str, names: tuple[str, ...]) -> Limb:
        a, b, c = (joints[f"{each}_{name}"] for name in names)
        if (
            a not in tree.lineage[b][:-1]
            or b not in tree.lineage[c][:-1]
            or not tree.distance(a, b) * tree.distance(b, c)
        ):
            raise CorrectionError(
                f"in the correction for rig {tree.skeleton.rig}, the {each} {', '.join(names)} are not one chain"
            )
        return Limb(a, b, c, tree.distance(a, b), tree.distance(b, c))

    legs, arms = (pair_up(tree, limb("left", names), limb("right", names)) for names in (LEG, ARM))
    points = [joints[joint] for joint in LIMB_JOINTS]
    if len(set(points)) < len(points) or len({tree.lineage[point][0] for point in joints.values()}) > 1:
        raise CorrectionError(f"the correction for rig {tree.skeleton.rig} must name different joints of one skeleton")
    return Figure(legs, arms, 0.0)


def _swapped(pair: Pair) -> Pair:
    return pair._replace(one=pair.other, other=pair.one)


def _left_first(tree: Tree, figure: Figure) -> tuple[Figure, tuple[str, ...]]:
    """Order each pair left, right. Knees bend backwards and feet point forwards, which gives the front."""
    legs, arms = figure.legs, figure.arms
    across = tree.direction(legs.other.start, legs.one.start)
    if dot(across, tree.direction(arms.other.start, arms.one.start)).mean() < 0:
        arms = _swapped(arms)
    shape = 0.0
    for leg in (legs.one, legs.other):
        thigh, shin = tree.direction(leg.start, leg.middle), tree.direction(leg.middle, leg.end)
        hinges = 2 * cross(thigh, shin)
        if (toe := _toe(tree, leg)) is not None:
            hinges -= cross(shin, tree.direction(leg.end, toe))
        shape += dot(hinges, across).mean() / 2
    names = tree.skeleton.names
    named = sum(side(names[pair.one.middle]) - side(names[pair.other.middle]) for pair in (legs, arms)) / 4
    notes: tuple[str, ...] = ()
    if abs(shape) < 0.05 and not named:
        notes = ("neither the pose nor the names show which way the figure faces; check left and right",)
    elif shape * named < 0 and abs(shape) > 0.25:
        notes = ("the joints named left are on the figure's right (a mirrored export?); the pose was followed",)
    if shape + 0.25 * named + 0.01 * across[:, 0].mean() < 0:
        legs, arms = _swapped(legs), _swapped(arms)
    return Figure(legs, arms, figure.cost), notes


def _toe(tree: Tree, leg: Limb) -> int | None:
    point = leg.end
    while tree.children[point] and tree.distance(leg.end, point) < 0.08 * leg.lower:
        point = tree.longest_child(point)
    if point == leg.end:
        return None
    # An End Site straight below the ankle marks the sole and says nothing about where the foot points.
    below = dot(tree.direction(leg.middle, leg.end), tree.direction(leg.end, point)).mean() > 0.9
    return None if below and tree.is_end(point) else point


def _knuckle(tree: Tree, wrist: int) -> int | None:
    """The start of a middle finger: of the chains with most joints, the one most central among all."""
    children = tree.children[wrist]
    if len(children) < 2:
        return next(iter(children), None)
    directions = tree.directions[0, children]
    central = dict(zip(children, (directions @ directions.sum(axis=0)).round(3).tolist(), strict=True))
    return max(children, key=lambda child: (min(tree.depth[child], 2), central[child], tree.reach[child]))


def _crown(tree: Tree, head: int) -> int | None:
    """The child that marks the top of the head, and not an eye, a jaw or hair."""
    children, bones = tree.children[head], tree.skeleton.offsets
    aligned = dict(zip(children, (unit(bones[children]) @ unit(bones[head])).tolist(), strict=True))
    if len(children) == 1:
        return children[0] if aligned[children[0]] > 0.5 or tree.bend[children[0]] < 45 else None
    children = [child for child in children if aligned[child] > 0.9 and tree.depth[child] < 2]
    return children[0] if len(children) == 1 else None


def _head_chain(tree: Tree, figure: Figure) -> list[int]:
    """The points from the one after the shoulders' junction to the head."""
    legs, arms = figure.legs, figure.arms
    limbs = {point for limb in (*legs[:2], *arms[:2]) for point in tree.lineage[limb.start]}
    up = unit(tree.direction(legs.one.start, arms.one.start) + tree.direction(legs.other.start, arms.other.start))
    hips = tree.posed[:, [legs.one.start, legs.other.start]].mean(axis=1)
    across = tree.direction(arms.other.start, arms.one.start)

    def height(point: int) -> float:
        offset = tree.posed[:, point] - hips
        return float(
            (dot(offset, up) - np.abs(dot(tree.posed[:, point] - tree.posed[:, arms.junction], across))).mean()
        )

    def best_height(point: int) -> float:
        return max(height(point), height(tree.longest_child(point))) if tree.children[point] else height(point)

    # The neck may also leave the spine one joint away from the shoulders.
    near = {arms.junction, *tree.path(arms.junction, legs.junction)[:2]}
    near |= {point for arm in arms[:2] for point in tree.path(arms.junction, arm.start)[:-1]}
    branches = [
        child for point in sorted(near) for child in tree.children[point] if child not in limbs and tree.rigid[child]
    ]
    if not branches:
        raise NotHumanoidError(_why_no_figure(tree))
    chain = [max(branches, key=best_height) if len(branches) > 1 else branches[0]]
    while len(tree.children[chain[-1]]) == 1 and not tree.is_end(tree.children[chain[-1]][0]) and len(chain) < 8:
        chain.append(tree.children[chain[-1]][0])
    if len(chain) == 1 and (above := [child for child in tree.children[chain[0]] if tree.children[child]]):
        # Collars, hair or a necklace may hang from the neck: go on if one branch clearly continues it.
        onward = min(above, key=lambda child: tree.bend[child])
        if tree.bend[onward] < 35 and (len(tree.children[onward]) > 1 or suggests(tree.words[onward], "head")):
            chain.append(onward)
    for index, point in enumerate(chain):
        if suggests(tree.words[point], "head"):
            return chain[: index + 1]
    return chain[:-1] if len(chain) > 2 and _is_skull_top(tree, chain[-1], chain[-2]) else chain


def _is_skull_top(tree: Tree, point: int, below: int) -> bool:
    """Whether this last joint only marks the top of the head: a long way up, and never turned."""
    columns = tree.skeleton.columns
    turns = np.ptp(tree.take.values[tree.rows, columns[point] : columns[point + 1]], axis=0).max(initial=0) > 0.5
    return not turns and len(tree.children[point]) < 2 and tree.length[point] > 1.25 * tree.length[below]


def _trunk(tree: Tree, pelvis: int, neck: int) -> list[int]:
    """The spine's points, less those that double back or all but coincide."""
    path = tree.path(pelvis, neck)
    spans = [tree.distance(pelvis, point) for point in path]
    kept = [0]
    for index in range(1, len(path) - 1):
        if spans[kept[-1]] + 0.03 * spans[-1] < spans[index] < 0.97 * spans[-1]:
            kept.append(index)
    return [*(path[index] for index in kept), neck]


def _complete(tree: Tree, figure: Figure, fixed: dict[str, int], notes: tuple[str, ...]) -> Body:
    chest = figure.arms.junction
    chain = _head_chain(tree, figure) if "head" not in fixed else tree.path(chest, fixed["head"])[1:] or [chest]
    neck, head = chain[0], fixed.get("head", chain[-1])
    if len(chain) == 1 and tree.distance(chest, head) < 0.5 * tree.distance(chest, figure.legs.junction):
        neck = chest
    collar = tree.path(chest, figure.arms.one.start)[:2][-1]
    if len(chain) > 2 and dot(tree.directions[:, neck], tree.directions[:, collar]).min() > 0.9999:
        neck = chain[1]  # the first point is still the chest, where the collars start too
    found: dict[str, int | None] = {
        "pelvis": figure.legs.junction,
        "neck": neck,
        "head": head,
        "crown": _crown(tree, head),
    }
    for each, arm, leg in zip(
        SIDES, (figure.arms.one, figure.arms.other), (figure.legs.one, figure.legs.other), strict=True
    ):
        found |= {f"{each}_hand": _knuckle(tree, arm.end), f"{each}_toe": _toe(tree, leg)}
    joints = {name: point for name, point in found.items() if point is not None} | _limb_joints(figure) | fixed
    if joints["pelvis"] == joints["neck"]:
        raise NotHumanoidError("it has no trunk between its hips and its neck")
    trunk = _trunk(tree, joints["pelvis"], joints["neck"])
    if "spine" in fixed:
        trunk = [trunk[0], fixed["spine"], trunk[-1]]
    if len(trunk) > 2:
        joints["spine"] = trunk[len(trunk) // 2]
    return Body({name: joints[name] for name in NAMES if name in joints}, trunk, notes)
