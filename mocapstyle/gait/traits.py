"""What an animator would say of a walk, as numbers."""

import numpy as np

from mocapstyle.gait import affective as body
from mocapstyle.gait.typical import whole_cycles
from mocapstyle.motion.vectors import angle, unit

# What to say when each trait is below, and above, the usual.
WORDS = {
    "pace": ("slow steps", "quick steps"),
    "stride": ("short stride", "long stride"),
    "speed": ("little ground covered", "much ground covered"),
    "head": ("head held high", "head bowed"),
    "stoop": ("chest lifted", "back stooped"),
    "arm swing": ("arms hardly swing", "big arm swing"),
    "forearm swing": ("forearms still", "forearms pumping"),
    "arm speed": ("slow arms", "fast arms"),
    "elbows": ("arms hang straight", "elbows bent"),
    "spread": ("arms close to the body", "arms held wide"),
    "carry": ("arms carried back", "arms carried forward"),
    "hands": ("hands low", "hands high"),
    "knees": ("legs straight", "knees bent"),
    "lift": ("feet drag", "knees lifted"),
    "stance": ("narrow stance", "wide stance"),
    "twist": ("shoulders still", "shoulders swing"),
    "sway": ("little sway", "body sways"),
    "nod": ("head steady", "head bobs"),
}


def gait_traits(summaries: dict[str, np.ndarray]) -> np.ndarray:
    """(clips, traits) in the order of WORDS. The cycle is symmetric, so the left side speaks for both."""
    cycles, features = whole_cycles(summaries), summaries["affective"]
    bones = unit(cycles - cycles[:, :, body.PARENTS])
    pace, stride = (
        1 / np.maximum(features[:, body.NAMES.index("cycle seconds")], 0.1),
        features[:, body.NAMES.index("stride length")],
    )
    upper, fore, thigh = (bones[:, :, joint] for joint in (body.L_ELBOW, body.L_HAND, body.L_KNEE))
    swings = [np.ptp(np.arctan2(bone[..., 2], -bone[..., 1]), axis=1) for bone in (upper, fore)]
    trunk = unit(cycles[:, :, body.NECK])
    traits = {
        "pace": pace,
        "stride": stride,
        "speed": pace * stride,
        "head": bones[:, :, body.HEAD, 2].mean(axis=1),
        "stoop": trunk[..., 2].mean(axis=1),
        "arm swing": swings[0],
        "forearm swing": swings[1],
        "arm speed": pace * (swings[0] + swings[1]),
        "elbows": angle(upper, fore).mean(axis=1),
        "spread": upper[..., 0].mean(axis=1),
        "carry": upper[..., 2].mean(axis=1),
        "hands": (upper[..., 1] + fore[..., 1]).max(axis=1),
        "knees": angle(thigh, bones[:, :, body.L_FOOT]).mean(axis=1),
        "lift": thigh[..., 2].max(axis=1),
        "stance": cycles[:, :, body.L_FOOT, 0].mean(axis=1),
        "twist": np.ptp(bones[:, :, body.L_SHOULDER, 2] - bones[:, :, body.L_HIP, 2], axis=1),
        "sway": np.ptp(trunk[..., 0], axis=1),
        "nod": np.ptp(bones[:, :, body.HEAD, 2], axis=1),
    }
    return np.stack([traits[name] for name in WORDS], axis=1)


def trait_vectors(summaries: dict[str, np.ndarray]) -> np.ndarray:
    """Gait vectors of length 1 that owe nothing to training data: their cosine falls as the traits differ."""
    return unit(np.pad(gait_traits(summaries), ((0, 0), (0, 1)), constant_values=1))
