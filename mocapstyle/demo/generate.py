"""Write a small synthetic library."""

import csv
from itertools import product
from pathlib import Path

import numpy as np

from mocapstyle.demo.moves import ACTIONS, PERFORMERS, STYLES, animate
from mocapstyle.export.rigs import Rig, perform
from mocapstyle.formats.bvh.take import BvhTake
from mocapstyle.formats.bvh.write import write_bvh

RIGS = {
    "classic": Rig("Hips Chest Neck Head {}Shoulder {}Elbow {}Wrist {}Hip {}Knee {}Ankle {}Toe", scale=39.37, fps=60),
    "game": Rig(
        "rig:Hips rig:Spine rig:Neck rig:Head rig:{}Arm rig:{}ForeArm rig:{}Hand "
        "rig:{}UpLeg rig:{}Leg rig:{}Foot rig:{}ToeBase",
        order="ZYX",
    ),
    "studio": Rig(
        "pelvis spine neck head upper_arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} toe.{}",
        sides=("L", "R"),
        scale=1.0,
        order="XYZ",
        z_up=True,
        fps=24,
    ),
}


def make_take(
    action: str = "walk",
    style: str = "neutral",
    performer: str = "ada",
    rig: Rig = RIGS["game"],
    seconds: float = 3.0,
    take: int = 0,
) -> BvhTake:
    """Each number `take` gives another performance."""
    times = np.arange(max(round(seconds * rig.fps), 1)) / rig.fps
    return perform(*animate(action, style, performer, times, take), rig)


def write_library(folder: Path) -> list[Path]:
    """Every action in every style by every performer, on varying rigs, with a `labels.csv`."""
    folder.mkdir(parents=True, exist_ok=True)
    rigs = list(RIGS.values())
    rows = []
    for (a, action), (s, style), (p, performer) in product(
        enumerate(ACTIONS), enumerate(STYLES), enumerate(PERFORMERS)
    ):
        name = f"synthetic_{style}_{action}_{performer}.bvh"
        write_bvh(make_take(action, style, performer, rigs[(a + s + p) % len(rigs)]), folder / name)
        rows.append((name, style, action, performer))
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("file", "style", "action", "performer"), *rows])
    return [folder / row[0] for row in rows]
